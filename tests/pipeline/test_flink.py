import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions

from pipeline.flink import FlinkJob


class RestApi(BaseHTTPRequestHandler):
    """Flink's two calls, for listing jobs and cancelling one."""

    def do_GET(self):
        self.answer(200 if self.path == "/v1/jobs/overview" else 404, {"jobs": self.server.jobs})

    def do_PATCH(self):
        self.server.cancelled.append(self.path)
        self.answer(202, {})

    def answer(self, status, body):
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def flink():
    with HTTPServer(("127.0.0.1", 0), RestApi) as server:
        server.jobs, server.cancelled = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_only_our_job_is_cancelled_though_others_were_given_its_name(flink):
    runners = []
    for jid in "abc":
        options = PipelineOptions([f"--flink_master=127.0.0.1:{flink.server_port}", "--job_name=news"])
        pipeline = beam.Pipeline(FlinkJob(options), options)
        flink.jobs.append({"jid": jid, "name": pipeline.options.get_all_options()["job_name"]})
        runners.append(pipeline.runner)
    runners[1].cancel()
    assert flink.cancelled == ["/v1/jobs/b?mode=cancel"]
    assert all(job["name"].startswith("news-") for job in flink.jobs)


def test_a_job_behind_the_users_job_server_is_not_taken_for_cancelled():
    with pytest.raises(LookupError):
        FlinkJob(PipelineOptions(["--job_endpoint=127.0.0.1:1"])).cancel()
