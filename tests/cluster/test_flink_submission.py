"""The Python side of `--runner FlinkRunner`. No Flink runs here: Prism stands in for Beam's job server."""

import signal

import pytest

from tests.cluster.harness import finish, free_port, read_parts, wait_until
from tests.cluster.test_training import DATA, DEV, OPTIONS, on_threads

_JAVA = """#!/bin/sh
echo started >> "$0.log"
while [ "$1" != --job-port ]; do shift; done
exec "{prism}" --job_port="$2" --serve_http=false
"""


@pytest.fixture
def flink_options(beam_programs, tmp_path):
    java = tmp_path / "java"
    java.write_text(_JAVA.format(prism=beam_programs / "prism"))
    java.chmod(0o755)
    return [
        *("--runner", "FlinkRunner", "--environment_type", "LOOPBACK"),
        *("--job_server_java_launcher", java, "--flink_job_server_jar", java),
    ]


def test_training_starts_one_job_server_for_all_its_jobs(installed, flink_options, tmp_path):
    model = tmp_path / "m.nerlib"
    printed = installed.nerlib("train", DATA, "--dev", DEV, "--output", model, *OPTIONS, *flink_options)
    assert (tmp_path / "java.log").read_text() == "started\n"
    assert "service at" not in printed
    assert model.read_bytes() == on_threads(installed, tmp_path)


@pytest.mark.parametrize("embedded", [True, False])
def test_stopping_says_if_the_job_may_still_run(installed, flink_options, write_corpus, tmp_path, embedded):
    inbox, output = write_corpus(tmp_path / "in" / "a.txt", 10).parent, tmp_path / "out"
    master = "[local]" if embedded else f"127.0.0.1:{free_port()}"
    with installed.start("tag", inbox, "--output", output, "--watch", *flink_options, "--flink_master", master) as job:
        wait_until(lambda: read_parts(output), job)
        job.send_signal(signal.SIGTERM)
        assert ("may still be running" in finish(job, 0)) != embedded
