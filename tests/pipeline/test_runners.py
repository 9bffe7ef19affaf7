import errno
import os
import signal
import threading
import time
import zipfile
from contextlib import nullcontext
from importlib.metadata import version
from pathlib import Path

import apache_beam as beam
import pytest

from nerlib.errors import NerlibError
from pipeline.beam_options import split_positionals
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
        ({"beam_arguments": ["--direct_num_workers=4"]}, "give --workers"),
        ({"beam_arguments": ["--dry_run"]}, "give --runner too"),
        ({"beam_arguments": ["--engine-option", "a=1"]}, "give --runner too"),
        ({"name": "flink", "beam_arguments": ["--checkpointing_interval=1"]}, "--engine-option NAME=VALUE"),
        ({"name": "dataflow", "beam_arguments": ["--shared-disk"]}, "mount no disk"),
        ({"name": "portable"}, "needs --job_endpoint"),
        ({"name": "dataflow", "beam_arguments": ["--project=p"]}, "needs --region and --temp_location"),
        ({"name": "dataflow", "beam_arguments": ["--project=p", "--region=r", "--temp_location=tmp"]}, "gs://BUCKET"),
    ],
)
def test_mistyped_options_are_refused(arguments, message):
    with pytest.raises(NerlibError, match=message):
        Runner(**arguments)


def test_positionals_and_options_come_in_any_order():
    arguments = "in --project in --no_auth b --shared-disk c --region=r --engine-option a=1 --typo d"
    positionals, options = split_positionals(arguments.split())
    assert positionals == ["in", "b", "c", "d"]
    assert " ".join(options) == "--project in --no_auth --shared-disk --region=r --engine-option a=1 --typo"


@pytest.mark.parametrize(
    ("name", "arguments", "sees_local_paths"),
    [
        ("DirectRunner", [], True),
        ("PrismRunner", [], True),
        ("PrismRunner", ["--environment_type=DOCKER"], False),
        ("FlinkRunner", [], True),
        ("FlinkRunner", ["--flink_master=127.0.0.1:8081"], False),
        ("FlinkRunner", ["--flink_master=127.0.0.1:8081", "--shared-disk"], True),
    ],
)
def test_a_local_path_is_refused_where_workers_cannot_see_it(name, arguments, sees_local_paths):
    runner = Runner(name, None, arguments)
    runner.require_shared("s3://bucket/a.txt", "the input")
    with (
        nullcontext() if sees_local_paths else pytest.raises(NerlibError, match=r"a\.txt: the input is on this machine")
    ):
        runner.require_shared("a.txt", "the input")


def test_a_file_is_staged_under_a_name_that_follows_its_contents(tmp_path):
    runner, words = Runner("FlinkRunner"), tmp_path / "words.txt"
    staged = []
    for text in ("甲", "甲", "乙"):
        words.write_text(text, "utf-8")
        staged.append(Path(runner.stage(str(words), str(tmp_path / "out"))))
    assert staged[0] == staged[1]
    assert [path.read_text("utf-8") for path in staged] == ["甲", "甲", "乙"]
    assert all(path.name.startswith("_") and path.name.endswith("words.txt") for path in staged)


def test_flink_gets_the_package_and_the_options(tmp_path, monkeypatch):
    monkeypatch.setattr("pipeline.staging.cache_folder", lambda: tmp_path)
    arguments = ["--flink_master=127.0.0.1:8081", "--engine-option=checkpointing_interval=5", "--dry_run"]
    with Runner("FlinkRunner", 3, arguments).pipeline(streaming=True) as pipeline:
        _ = pipeline | beam.Create([0])
    options = pipeline.options.get_all_options(retain_unknown_options=True)
    assert (options["parallelism"], options["streaming"], options["checkpointing_interval"]) == (3, True, "5")
    with zipfile.ZipFile(*options["extra_packages"]) as wheel:
        assert {"pipeline/runners.py", "nerlib/models/default.nerlib"} <= set(wheel.namelist())
        assert "Requires-Dist: jieba==0.42.1" in wheel.read(f"nerlib-{version('nerlib')}.dist-info/METADATA").decode()
