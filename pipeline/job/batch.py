"""Starting a job, and running what is pending as one batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import apache_beam as beam
import pyarrow as pa

from nerlib.errors import NerlibError
from pipeline.job.folder import STAGED, Folder
from pipeline.job.ledger import Ledger, sample_schema
from pipeline.job.plan import Plan, Task
from pipeline.job.settings import Settings
from pipeline.job.transform import DoTasks
from pipeline.reading.sources import absolute, find_sources
from pipeline.runners import Runner

# A cluster runs a process for each core; the second thread is for files that cannot be split.
CLUSTER_THREADS = 2


@contextmanager
def open_job(settings: Settings, runner: Runner, *, overwrite: bool, watch: bool) -> Iterator[Ledger]:
    """Checks all that can be checked, takes the output folder and, unless it is for a watch, plans the input."""
    for path in settings.inputs:
        runner.require_shared(path, "the input")
    runner.require_shared(settings.output, "the output folder")
    sources = find_sources(settings.inputs, settings.output, required=not watch)
    folder = Folder(settings.output)
    if runner.is_local:
        settings = replace(settings, tagger=settings.tagger.moved(absolute))

    schema = None
    if overwrite or Plan(folder).options is None:
        # Nothing is written, or removed, for a job that cannot run.
        if not overwrite and (others := folder.names("", "*.parquet")):
            raise NerlibError(
                f"{folder.root} holds Parquet files that are not this job's, such as {others[0]}; "
                "give another --output, or --overwrite to write beside them"
            )
        schema = sample_schema(sources, settings)
        settings.tagger.load()

    with folder.locked():
        if overwrite and not runner.dry_run:
            folder.clear()
        if not runner.is_local:
            tagger = settings.tagger.moved(lambda path: runner.stage(path, folder.path(STAGED)))
            settings = replace(settings, tagger=tagger, inputs=tuple(map(absolute, settings.inputs)))
        ledger = Ledger(settings)
        if not watch and not runner.dry_run:
            new, redone, changed = ledger.review(sources)
            if changed:
                raise NerlibError(describe_changed(changed))
            ledger.extend(new, redone, schema)
        if not runner.dry_run:
            ledger.recover()
        yield ledger


def describe_changed(paths: list[str]) -> str:
    named = ", ".join(paths[:5]) + (f" and {len(paths) - 5:,} more" if len(paths) > 5 else "")
    return f"{named} changed after being planned; give --redo-changed to replace the rows from before"


def run_pending(ledger: Ledger, runner: Runner, *, give_up_early: bool) -> None:
    numbers = [task.number for task in ledger.pending()]
    if not numbers and not runner.dry_run:
        return
    input_bytes = sum(source.size for source in ledger.plan.sources().values()) if give_up_early else None
    threads = runner.workers if runner.is_local else CLUSTER_THREADS
    with runner.pipeline() as pipeline:
        # A large plan would not fit in a job's request, so a worker reads it.
        tasks = pipeline | beam.Create([numbers]) | "Read plan" >> beam.FlatMap(_read_tasks, ledger.folder.root)
        tasks | DoTasks(ledger.settings, threads, input_bytes)


def _read_tasks(numbers: list[int], output: str) -> list[tuple[Task, pa.Schema]]:
    plan = Plan(Folder(output))
    return [(plan.tasks[number], plan.schema) for number in numbers]
