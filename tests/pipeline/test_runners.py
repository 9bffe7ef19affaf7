import errno
import os
import signal
import threading
import time

import apache_beam as beam
import pytest

from nerlib.errors import NerlibError
from pipeline.cancelling import cancellable
from pipeline.runners import Runner


def run(runner, function):
    with runner.pipeline() as pipeline:
        _ = pipeline | beam.Create([0, 1]) | beam.Map(function)


def work_until_cancelled():
    with cancellable() as check:
        for _ in range(3000):
            check()
            time.sleep(0.01)
    os.environ["NEVER_CANCELLED"] = "1"


def test_local_workers_are_threads_that_run_at_once_and_quietly(monkeypatch, caplog):
    monkeypatch.setattr(threading, "meeting", threading.Barrier(2, timeout=30), raising=False)
    run(Runner(workers=2), lambda _: threading.meeting.wait())
    assert not threading.meeting.broken
    assert not caplog.records


def test_a_workers_error_is_one_line(caplog):
    def fail(_):
        raise NerlibError("a.txt: broken")

    with pytest.raises(NerlibError, match=r"^a\.txt: broken$"):
        run(Runner(), fail)
    assert not caplog.records


@pytest.mark.parametrize("failing", [0, 1])
def test_one_failure_stops_the_other_threads(failing):
    def work(number):
        if number != failing:
            work_until_cancelled()
        with cancellable():
            raise OSError(errno.ENOSPC, "No space left on device", "part")

    with pytest.raises(OSError, match="No space left") as caught:
        run(Runner(workers=2), work)
    assert caught.value.filename == "part"
    assert "NEVER_CANCELLED" not in os.environ


def test_ctrl_c_stops_the_threads():
    def work(number):
        if number == 0:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        work_until_cancelled()

    with pytest.raises(KeyboardInterrupt):
        run(Runner(workers=2), work)
    assert "NEVER_CANCELLED" not in os.environ


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"name": "Flunk"}, "choose from DirectRunner"),
        ({"workers": 0}, "1 or more"),
        ({"beam_arguments": ["--temp-location=x"]}, "did you mean --temp_location"),
        ({"beam_arguments": ["--tokns"]}, "--tokns is not an option"),
        ({"beam_arguments": ["--num_workers", "many"]}, "--num_workers: invalid int value"),
        ({"beam_arguments": ["--project"]}, "expected one argument"),
    ],
)
def test_mistyped_options_are_refused(arguments, message):
    with pytest.raises(NerlibError, match=message):
        Runner(**arguments)
