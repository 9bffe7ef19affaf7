"""Beam's Flink runner, with what it leaves undone: sharing a job server, and cancelling a job on the cluster."""

import json
import logging
import uuid
from typing import Any
from urllib.request import Request, urlopen

from apache_beam.options.pipeline_options import FlinkRunnerOptions, GoogleCloudOptions, PipelineOptions
from apache_beam.runners.portability.flink_runner import MAGIC_HOST_NAMES, FlinkRunner

_PATIENCE_SECONDS = 10
_job_servers: dict[tuple[str, ...], Any] = {}  # by the user's options


class FlinkJob(FlinkRunner):
    """Runs one job. Beam's own runner would start Java again for each, and keep them all until the program exits."""

    def __init__(self, options: PipelineOptions) -> None:
        super().__init__()
        self._flags = tuple(options._flags)
        self._master = self.add_http_scheme(options.view_as(FlinkRunnerOptions).flink_master).rstrip("/")
        # Beam does not tell Flink's id for the job, so a name that no other job has must find it.
        naming = options.view_as(GoogleCloudOptions)
        self._name = naming.job_name = f"{naming.job_name or 'nerlib'}-{uuid.uuid4().hex[:12]}"

    def default_job_server(self, options: PipelineOptions) -> Any:
        # Beam warns of each start and stop, and the stop comes as the program exits.
        logging.getLogger("apache_beam.utils.subprocess_server").setLevel(logging.ERROR)
        return _job_servers.setdefault(self._flags, super().default_job_server(options))

    def cancel(self) -> None:
        """Asks Flink itself, since the job server's own cancelling only stops waiting for the job."""
        if self._master not in MAGIC_HOST_NAMES:
            (job,) = (each for each in self._ask("GET", "overview")["jobs"] if each["name"] == self._name)
            self._ask("PATCH", f"{job['jid']}?mode=cancel")
        elif self._flags not in _job_servers:  # A Flink embedded in our own ends with this program.
            raise LookupError("only the job server knows where the job runs")

    def _ask(self, method: str, path: str) -> Any:
        with urlopen(Request(f"{self._master}/v1/jobs/{path}", method=method), timeout=_PATIENCE_SECONDS) as answer:
            return json.load(answer)
