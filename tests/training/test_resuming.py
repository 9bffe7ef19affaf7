import io
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pytest

import nerlib
from nerlib.training import checkpoint
from nerlib.training.progress import Progress
from nerlib.training.stored import digest, read_value, write_value


@pytest.fixture(autouse=True)
def _save_every_iteration(monkeypatch):
    monkeypatch.setattr(checkpoint, "_SOONEST_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)


def train(data, output, stop_at=None, **options):
    """Returns the lines that it reports. It is interrupted at the iteration line with the number `stop_at`."""
    lines = []

    def report(line):
        lines.append(line)
        if len(iterations(lines)) == stop_at:
            raise KeyboardInterrupt

    if stop_at is None:
        nerlib.train(data, output, report=report, template="textbook", **options)
    else:
        with pytest.raises(KeyboardInterrupt):
            nerlib.train(data, output, report=report, template="textbook", **options)
    return lines


def iterations(lines):
    return [line for line in lines if line.startswith("iteration ")]


@pytest.mark.parametrize(
    ("options", "stop_at"),
    [
        ({"l1": 0.1, "max_iterations": 25}, 18),
        ({"l2": 0.1, "max_iterations": 12, "patience": 12}, 9),
        ({"max_iterations": 6}, 4),
        ({"max_iterations": 6, "patience": 6}, 4),
        ({"max_iterations": 6, "patience": 6}, 10),  # while the held-out texts are put back
    ],
)
def test_an_interrupted_run_ends_with_the_same_model(invent, tmp_path, options, stop_at):
    whole = train(invent(80), tmp_path / "whole", **options)
    train(invent(80), tmp_path / "resumed", stop_at, **options)
    assert not (tmp_path / "resumed").exists()
    rest = train(invent(80), tmp_path / "resumed", workers=1, **options)
    assert iterations(rest) == iterations(whole)[stop_at - 1 :]
    assert (tmp_path / "resumed").read_bytes() == (tmp_path / "whole").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "whole"]


def test_a_killed_process_resumes(invent, write_records, tmp_path):
    data = write_records("data", invent(200))
    script = (
        "import os, sys, nerlib, nerlib.training.checkpoint as c; c._SOONEST_SECONDS = c._WORK_PER_SAVE = 0;"
        "nerlib.train(*sys.argv[1:], template='textbook', l2=0.1,"
        " report=lambda line: line.startswith('iteration 5') and os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", script, data, tmp_path / "killed"]).returncode == -9
    assert iterations(train(data, tmp_path / "killed", l2=0.1))[0].startswith("iteration 5 ")
    train(data, tmp_path / "whole", l2=0.1)
    assert (tmp_path / "killed").read_bytes() == (tmp_path / "whole").read_bytes()


@pytest.mark.parametrize("change", ["option", "label", "dev", "damage"])
def test_a_checkpoint_of_anything_else_is_not_resumed(invent, tmp_path, change):
    data, options = invent(30), {"max_iterations": 4}
    train(data, tmp_path / "m", 3, **options)
    options |= {"option": {"seed": 1}, "dev": {"dev": invent(5)}}.get(change, {})
    if change == "label":
        data[7]["entities"].pop()
    if change == "damage":
        (tmp_path / "m.checkpoint").write_bytes((tmp_path / "m.checkpoint").read_bytes()[:-1] + b"\1")
    lines = train(data, tmp_path / "m", **options)
    assert any(line.endswith("starting afresh") for line in lines)
    assert len(iterations(lines)) == 4


def stored(value):
    file = io.BytesIO()
    write_value(file, value)
    return file.getvalue()


def test_values_come_back_as_they_were():
    arrays = [np.eye(3, dtype=bool), np.zeros((0, 2), np.int32), np.arange(6.0)[::2], pa.array(["甲", "乙"])[1:]]
    value = {"tree": (None, ["array", "0"], 0.1, Progress(3, ["line"])), "arrays": arrays}
    again = read_value(io.BytesIO(stored(value)), "file")
    assert again["tree"] == value["tree"]
    assert [each.tolist() for each in again["arrays"]] == [each.tolist() for each in arrays]
    assert digest(again) == digest(value) != digest({**value, "arrays": arrays[::-1]})


def test_a_file_that_is_cut_short_is_refused():
    content = stored([np.arange(100), pa.array(["甲"])])
    for size in range(0, len(content), 97):
        with pytest.raises(nerlib.NerlibError, match=r"^file: "):
            read_value(io.BytesIO(content[:size]), "file")


def test_only_our_own_classes_are_made():
    with pytest.raises(nerlib.NerlibError, match="it names sys:version_info"):
        read_value(io.BytesIO(stored(sys.version_info)), "file")
