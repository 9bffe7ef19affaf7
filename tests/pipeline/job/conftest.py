from pathlib import Path

import pyarrow.parquet as pq
import pytest


@pytest.fixture(scope="session")
def lines():
    return (Path(__file__).parents[3] / "examples/corpus.txt").read_text(encoding="utf-8").splitlines()[:25]


@pytest.fixture(scope="session")
def rows_of():
    """The rows of an output folder, in the input's order."""
    return lambda folder: sorted(pq.read_table(folder).to_pylist(), key=lambda row: (row["source"], row["offset"]))


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def tag(cli, corpus, out):
    """Tags `corpus` into `out`, and gives what was printed."""

    def run(*options, status=0):
        result = cli("tag", corpus, "--output", out, *options)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr("pipeline.job.plan.SMALLEST_PART", 8000)
    monkeypatch.setattr("pipeline.job.plan._FEWEST_PARTS", 10**6)
