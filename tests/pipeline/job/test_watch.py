import signal
import subprocess
import sys
import time

import apache_beam as beam
import pytest
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.testing.test_stream import TestStream as Stream

from pipeline.job.ledger import Ledger
from pipeline.job.settings import Settings
from pipeline.job.transform import DoTasks
from pipeline.job.watch import Watcher, plan_arrivals
from pipeline.reading.layout import ReadOptions
from pipeline.tagger_spec import TaggerSpec


@pytest.fixture
def settings(corpus, out):
    return Settings((str(corpus),), str(out), TaggerSpec.of(), ReadOptions())


@pytest.fixture
def watching(settings, monkeypatch):
    """Looks at a given time, and gives the names of the planned files and what was reported."""
    reports = []
    watcher = Watcher(Ledger(settings), 2, reports.append)

    def look(at):
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: at)
            watcher.look()
        return [path.rpartition("/")[2] for path in watcher.ledger.plan.sources()], reports

    return look


def test_a_file_is_taken_once_it_has_settled(watching, corpus):
    for name in ("a.txt", ".b.txt", "c.txt.part"):
        (corpus / name).write_text("甲")
    (corpus / "empty.txt").touch()
    assert watching(0) == ([], [])
    (corpus / "a.txt").write_text("甲乙")
    assert watching(1) == watching(2.5) == ([], [])
    assert watching(3) == (["a.txt"], [])


def test_bad_and_changed_files_are_reported_once_and_the_watch_goes_on(watching, corpus):
    for number, (name, text) in enumerate([("a.csv", "body\n甲"), ("b.txt", "甲"), ("b.txt", "甲乙"), ("c.txt", "丙")]):
        (corpus / name).write_text(text)
        watching(10 * number)
        planned, reports = watching(10 * number + 5)
    assert planned == ["a.csv", "b.txt", "c.txt"]
    assert len(reports) == 2
    assert "a.csv has no field 'text'" in reports[0]
    assert "b.txt changed" in reports[1]


def test_a_local_watch_stops_cleanly_and_a_batch_carries_on(tag, corpus, out, rows_of):
    command = [sys.executable, "-m", "pipeline.cli", "tag", corpus, "--output", out, "--watch", "--settle", "0.2"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as job:
        try:
            assert "Watching" in job.stderr.readline()
            for number in (1, 2):
                (corpus / f"{number}.txt").write_text("李明在北京")
                assert f"{number} in all" in job.stderr.readline()
        finally:
            job.send_signal(signal.SIGTERM)
        assert "2 in = 2 rows" in job.stdout.read()
    assert job.returncode == 0
    (corpus / "3.txt").write_text("李明在北京")
    tag()
    assert len(rows_of(out)) == 3


def test_the_streaming_job_takes_each_file_once_across_restarts(settings, corpus, out, rows_of):
    for number in (1, 2):
        (corpus / f"{number}.txt").write_text("李明在北京")
        with beam.Pipeline("BundleBasedDirectRunner", PipelineOptions([], streaming=True)) as pipeline:
            ticks = pipeline | Stream().add_elements([0]).add_elements([1]).advance_watermark_to_infinity()
            plan_arrivals(ticks, settings, settle=0) | DoTasks(settings, 1, None)
        assert [row["source"] for row in rows_of(out)] == [str(path) for path in sorted(corpus.iterdir())]
