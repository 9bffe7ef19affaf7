import re
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import nerlib
from nerlib.training import checkpoint
from pipeline.runners import Runner
from pipeline.training import job, work
from pipeline.training.preparing import choose_takers
from pipeline.training.reading import Block

OPTIONS = ("--template", "textbook", "--l2", 0.1, "--max-iterations", 7)


@pytest.fixture(autouse=True)
def _short_jobs(monkeypatch):
    monkeypatch.setattr(job, "_LOCAL_ROUNDS_A_JOB", 3)
    monkeypatch.setattr(job, "_ROUNDS_A_JOB", 3)
    monkeypatch.setattr(checkpoint, "_SOONEST_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)


@pytest.fixture
def both(cli, tmp_path):
    """Train on threads and on Beam; returns each one's losses and model."""

    def train(*arguments):
        for name, runner in (("threads", ()), ("beam", ("--runner", "DirectRunner"))):
            result = cli("train", *arguments, "--output", tmp_path / name, *runner)
            assert result.exit_code == 0, result.output
            yield [float(each.replace(",", "")) for each in re.findall(r"loss (\S+)", result.output)], tmp_path / name
        assert not (tmp_path / "beam.work").exists()

    return train


def test_beam_writes_the_same_model_as_threads(both, invent, write_records):
    files = write_records("all", invent(60)), write_records("people", invent(20, 1, ["PER"]))
    (losses, threads), (beam_losses, beam) = both(*files, "--weights", "2,1", "--shards", 3, "--patience", 3, *OPTIONS)
    assert beam_losses == losses
    assert beam.read_bytes() == threads.read_bytes()


def test_a_file_that_is_read_in_blocks_gives_the_same_model(both, invent, write_records, monkeypatch):
    monkeypatch.setattr(job, "BLOCK_BYTES", 2000)
    data = write_records("data", invent(20, 1, ["PER"]) + invent(40))  # The first block lacks two of the file's types.
    (losses, threads), (beam_losses, beam) = both(data, "--shards", 3, *OPTIONS)
    assert beam_losses == losses
    assert beam.read_bytes() == threads.read_bytes()


def test_a_folder_in_many_shards_with_no_memory_to_spare(both, invent, tmp_path, monkeypatch):
    monkeypatch.setattr(work, "_SPARE_BYTES", 0)
    (tmp_path / "tagged").mkdir()
    table = pa.Table.from_pylist([{**each, "confidence": at % 4 / 3} for at, each in enumerate(invent(60))])
    # The first part lacks a type, which the folder labels all the same; the last has no rows.
    for number, part in enumerate([table[1:2], table[2:], table[:0]]):
        pq.write_table(part, tmp_path / f"tagged/part-{number}.parquet")
    (losses, _), (beam_losses, _) = both(tmp_path / "tagged", "--min-confidence", 0.3, "--shards", 18, *OPTIONS)
    assert len(losses) == 7
    assert beam_losses == pytest.approx(losses, rel=1e-6)


def test_many_blocks_in_many_shards_lose_no_text(both, invent, write_records, monkeypatch):
    monkeypatch.setattr(job, "BLOCK_BYTES", 600)
    (losses, _), (beam_losses, _) = both(write_records("data", invent(150)), "--shards", 20, *OPTIONS)
    assert beam_losses == pytest.approx(losses, rel=1e-6)


@pytest.mark.parametrize("sizes", [[30_000] * 1400, [30_000] * 9 + [7], [40, 30_000] * 300, [10**7]])
def test_shards_are_even_and_the_work_files_grow_with_blocks_plus_shards(sizes):
    shards, texts = 1024, Counter()
    takers = choose_takers([Block(str(at), at, 0, size, 1.0) for at, size in enumerate(sizes)], shards)
    for size, each in zip(sizes, takers.values(), strict=True):
        texts.update({shard % shards: size / len(each) for shard in each})
    assert sum(map(len, takers.values())) <= 17 * (len(sizes) + shards)
    assert max(texts.values()) <= 1.25 * sum(sizes) / shards


def test_continuing_with_dev_data(both, invent, write_records, tmp_path):
    nerlib.train(invent(40, 0, ["PER"]), tmp_path / "old", template="textbook")
    data, dev = write_records("new", invent(40, 1, ["DRUG"])), write_records("dev", invent(20, 2))
    (_, threads), (_, beam) = both(data, "--from", tmp_path / "old", "--dev", dev, *OPTIONS[2:])
    assert beam.read_bytes() == threads.read_bytes()


@pytest.mark.parametrize("through_files", [False, True])
def test_an_interrupted_run_resumes_and_old_rounds_are_removed(
    invent, write_records, tmp_path, monkeypatch, through_files
):
    monkeypatch.setattr(job, "BLOCK_BYTES", 2000)
    data, options = write_records("data", invent(40)), {"template": "textbook", "l2": 0.1, "max_iterations": 9}
    nerlib.train(data, tmp_path / "whole", **options)
    folder, lines = tmp_path / "work", []
    folder.mkdir()
    (folder / "notes.txt").write_text("not ours")

    class OnThreads(Runner):
        """As on a cluster, if `through_files`: nothing is passed in memory."""

        def __init__(self):
            super().__init__()
            self.is_local, self.pipeline = not through_files, Runner().pipeline

    def interrupt(line):
        if line.startswith("iteration 7"):
            raise KeyboardInterrupt

    def train(report):
        job.train_on_beam(
            OnThreads(), [str(data)], str(tmp_path / "m"), work_folder=str(folder), report=report, **options
        )

    with pytest.raises(KeyboardInterrupt):
        train(interrupt)
    rounds = {re.search(r"round-(\d+)", path.name)[1] for path in folder.glob("*round-*")}
    assert 1 <= len(rounds) <= 3
    assert min(map(int, rounds)) >= 6
    train(lines.append)
    assert f"Resuming from {folder}" in lines
    assert (tmp_path / "m").read_bytes() == (tmp_path / "whole").read_bytes()
    assert [path.name for path in folder.iterdir()] == ["notes.txt"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("good --algorithm online", "only a CRF with --algorithm lbfgs"),
        ("good --family hmm", "only a CRF with --algorithm lbfgs"),
        ("good --min-confidence 0.5", "no `confidence` column"),
        ("good --min-count 999", "no feature occurs often enough"),
        ("missing", "missing: no such file"),
        ("ragged", "ragged, line 2"),
        ("good --runner FlinkRunner --flink_master 127.0.0.1:1", "workers cannot see it"),
    ],
)
def test_bad_input_gets_one_line(cli, invent, write_records, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_records("good", invent(10))
    (tmp_path / "ragged").write_text("北 ns B-LOC\n京 I-LOC\n", encoding="utf-8")
    result = cli("train", "--output", "m", "--runner", "DirectRunner", *arguments.split())
    assert (result.exit_code, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["good", "ragged"]


def test_a_dry_run_builds_the_graph_and_touches_nothing(cli, tmp_path):
    engine = ("--runner", "PrismRunner", "--dry_run", "true", "--shards", 300)
    result = cli("train", tmp_path / "data", "--output", tmp_path / "m", *engine)
    assert "graph was built" in result.output
    assert not list(tmp_path.iterdir())
