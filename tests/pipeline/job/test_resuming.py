import errno
import gzip
import json
import random
import subprocess
import sys
import time

import apache_beam as beam
import pytest

import nerlib
from pipeline import files, tagger_spec
from pipeline.job.folder import Folder
from pipeline.job.transform import _Worker


@pytest.fixture
def mixed(corpus, lines, small_parts):
    """A file that is split, one that is streamed and some that are packed, with a bad record in each."""
    data = ("\n".join(lines * 10) + "\n").encode()
    (corpus / "large.txt").write_bytes(data + b"\xff\n" + data)
    (corpus / "stream.txt.gz").write_bytes(gzip.compress(data + b"\xff\n" + data))
    for number in range(3):
        (corpus / f"tiny{number}.txt").write_text(lines[number], encoding="utf-8")


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def times(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("*.parquet")}


@pytest.fixture
def undisturbed(cli, corpus, tmp_path):
    def run():
        assert cli("tag", corpus, "--output", tmp_path / "undisturbed", "--workers", 1).exit_code == 0
        return contents(tmp_path / "undisturbed")

    return run


def test_only_what_is_missing_is_done(tag, mixed, corpus, out, rows_of, undisturbed):
    tag("--workers", 3)
    assert contents(out) == undisturbed()
    assert "nothing was left to do" in tag()
    before = times(out)
    lost = next(name for name in before if name.endswith("-00001.parquet"))
    (out / lost).unlink()
    (corpus / "new.txt").write_text("新")
    tag()
    assert len(dict(times(out).items() - before.items())) == 2
    manifest = json.loads((out / "_manifest.json").read_text())
    assert (manifest["totals"]["rows"], manifest["totals"]["rejects"], len(manifest["inputs"])) == (1004, 2, 6)
    assert len(rows_of(out)) == 1004


def test_a_changed_file_is_named_and_redone_on_request(tag, mixed, corpus, out, rows_of):
    tag()
    before, plan = times(out), contents(out / "_plan")
    (corpus / "tiny1.txt").write_text("改\n了")
    assert "tiny1.txt changed" in tag(status=1)
    (corpus / "tiny2.txt").rename(corpus / ".aside")
    assert "tiny2.txt is gone" in tag("--redo-changed", status=1)
    assert times(out) == before
    (corpus / ".aside").rename(corpus / "tiny2.txt")
    tag("--redo-changed")
    assert len({name.split("-")[1] for name, _ in before.items() - times(out).items()}) == 1
    assert plan.items() < contents(out / "_plan").items()
    assert [row["text"] for row in rows_of(out)[1001:-1]] == ["改", "了"]


def test_a_file_that_failed_can_be_removed(tag, corpus, out, rows_of):
    (corpus / "a.txt").write_text("甲")
    (corpus / "b.txt.gz").write_text("not gzip")
    tag(status=1)
    (corpus / "b.txt.gz").unlink()
    tag()
    assert len(rows_of(out)) == 1


def test_other_options_need_overwrite_which_spares_others_files(tag, mixed, corpus, out, rows_of):
    tag()
    for name in ("notes.txt", "part-mine.parquet", "_rejects/mine.jsonl"):
        (out / name).write_text("mine")
    assert "another --tokens" in tag("--tokens", status=1)
    assert "another --user-dict" in tag("--user-dict", corpus / "tiny0.txt", status=1)
    before = contents(out)
    tag("--overwrite", "--id-field", "absent", status=1)
    assert contents(out) == before
    (corpus / "large.txt").unlink()
    tag("--tokens", "--overwrite")
    assert list(contents(out).values()).count(b"mine") == 3
    assert len(rows_of(list(out.glob("part-0*.parquet")))) == 503


def test_a_folder_that_is_anothers_is_refused(tag, corpus, out):
    (corpus / "a.txt").write_text("甲")
    with Folder(str(out)).locked():
        assert "another job is writing" in tag(status=1)
    (out / "data.parquet").touch()
    assert "not this job's" in tag(status=1)
    (out / "_plan").mkdir()
    (out / "_plan/0000000.json").write_text('{"version": 99}')
    assert "another version" in tag(status=1)


@pytest.mark.parametrize("room", [1, 2, 5, 12])
def test_a_full_disk(tag, mixed, out, monkeypatch, undisturbed, room):
    writes, move = iter(range(10**6)), files._move_into_place

    def move_or_fail(temporary, path):
        if next(writes) >= room:
            raise OSError(errno.ENOSPC, "No space left on device")
        move(temporary, path)

    with monkeypatch.context() as patch:
        patch.setattr(files, "_move_into_place", move_or_fail)
        (line,) = tag(status=1).splitlines()
    assert "No space left on device" in line
    assert not (out / "_SUCCESS").exists()
    tag()
    assert contents(out) == undisturbed()


def test_tasks_that_are_done_twice_at_once(tag, mixed, out, monkeypatch, undisturbed):
    expected = undisturbed()
    monkeypatch.setattr(
        "pipeline.job.transform.DoTasks.expand",
        lambda self, tasks: tasks | beam.FlatMap(lambda task: [task] * 3) | beam.ParDo(self._worker),
    )
    tag("--workers", 4)
    assert contents(out) == expected


def test_the_model_is_loaded_once_a_process(tag, mixed, monkeypatch):
    loads, setups, load, setup = [], [], nerlib.load, _Worker.setup
    monkeypatch.setattr(nerlib, "load", lambda *args, **options: loads.append(1) or load(*args, **options))
    monkeypatch.setattr(_Worker, "setup", lambda self: setups.append(1) or setup(self))
    tagger_spec._load.cache_clear()
    tag("--workers", 4)
    assert len(setups) > len(loads) == 1


def test_sigkill_at_random_moments(tag, corpus, out, lines, undisturbed):
    data = ("\n".join(lines * 2500) + "\n").encode() + b"\xff\n"
    (corpus / "a.txt").write_bytes(data)
    (corpus / "b.txt.gz").write_bytes(gzip.compress(data, 1))
    expected, chance = undisturbed(), random.Random(0)
    for _ in range(2):
        wanted = len(times(out)) + chance.randint(1, 2)
        with subprocess.Popen([sys.executable, "-m", "pipeline.cli", "tag", corpus, "--output", out]) as job:
            while job.poll() is None and len(times(out)) < wanted:
                time.sleep(0.002)
            time.sleep(chance.random() / 50)
            job.kill()
        assert not (out / "_SUCCESS").exists()
    tag()
    assert contents(out) == expected
