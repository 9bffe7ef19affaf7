"""Tagging files as they arrive: locally a loop of small batch jobs, and on a cluster a streaming job."""

import logging
import time
from collections.abc import Callable, Iterator
from typing import Any

import apache_beam as beam
import pyarrow as pa
from apache_beam.transforms.periodicsequence import PeriodicImpulse
from apache_beam.transforms.userstate import ReadModifyWriteStateSpec

from nerlib.errors import NerlibError
from pipeline.job.batch import CLUSTER_THREADS, describe_changed, run_pending
from pipeline.job.ledger import Ledger
from pipeline.job.plan import Task
from pipeline.job.settings import Settings
from pipeline.job.transform import DoTasks
from pipeline.reading.sources import Source, find_sources
from pipeline.runners import Runner

_LOCAL_INTERVAL, _CLUSTER_INTERVAL = 0.4, 2.0  # seconds
_IDLE_SHARE = 0.05  # of the time, at most, goes to listing a large folder


class Watcher:
    """Adds files to the plan once they have settled. The plan is all its memory, so each is taken exactly once."""

    def __init__(self, ledger: Ledger, settle: float, report: Callable[[str], None]) -> None:
        self.ledger, self._settle, self._report = ledger, settle, report
        self._since: dict[Source, float] = {}
        self._settled: list[Source] = []
        self._reported: set[str] = set()
        self._concluded: object = None
        self._next_look = 0.0

    def look(self) -> None:
        now = time.monotonic()
        if now < self._next_look:
            return
        settings = self.ledger.settings
        try:
            sources = find_sources(settings.inputs, settings.output, required=False)
        except (NerlibError, OSError) as error:
            self._report_once(f"could not list the input, and will try again: {error}")
            return
        self._next_look = now + (time.monotonic() - now) / _IDLE_SHARE
        # An empty file has most likely just been created.
        self._since = {source: self._since.get(source, now) for source in sources if source.size}
        settled = [source for source, since in self._since.items() if now - since >= self._settle]
        if settled == self._settled:
            return
        self.ledger.plan.refresh()
        new, redone, changed = self.ledger.review(settled)
        for path in changed:
            self._report_once(describe_changed([path]))
        # A first file that cannot be read, or one that cannot be done again, must not hold up the others.
        for step in [(new, []), *(([], [path]) for path in redone)]:
            try:
                self.ledger.extend(*step)
            except NerlibError as error:
                self._report_once(str(error))
        self._settled = settled
        if redone:
            self.account()

    def account(self) -> None:
        """Brings the manifest and _SUCCESS up to date, and reports new problems."""
        self.ledger.refresh()
        state = self.ledger.plan.task_count, len(self.ledger.plan.tasks), len(self.ledger.pending())
        if state != self._concluded:
            self.ledger.conclude()
            self._concluded = state
            self._settled = []  # A file that failed may have been replaced meanwhile.
            for problem in self.ledger.problems():
                self._report_once(problem)

    def _report_once(self, message: str) -> None:
        if message not in self._reported:
            self._reported.add(message)
            self._report(message)


def watch(ledger: Ledger, runner: Runner, settle: float, report: Callable[[str], None]) -> None:
    """Runs until it is interrupted."""
    if not runner.is_local:
        with runner.pipeline(streaming=True) as pipeline:
            ticks = pipeline | PeriodicImpulse(fire_interval=_CLUSTER_INTERVAL)
            plan_arrivals(ticks, ledger.settings, settle) | DoTasks(ledger.settings, CLUSTER_THREADS, None)
        return
    # So that the first file does not wait for the model, or for kernels to compile.
    ledger.settings.tagger.load().annotate(["北京"], tokens=ledger.settings.tokens, scores=ledger.settings.scores)
    watcher = Watcher(ledger, settle, report)
    watcher.account()
    while True:
        watcher.look()
        if not ledger.pending():
            time.sleep(_LOCAL_INTERVAL)
            continue
        before = ledger.totals().rows
        run_pending(ledger, runner, give_up_early=False)
        watcher.account()
        rows = ledger.totals().rows
        report(f"{time.strftime('%H:%M:%S')} tagged {rows - before:,} documents; {rows:,} in all")


def plan_arrivals(ticks: beam.PCollection, settings: Settings, settle: float) -> beam.PCollection:
    """The tasks for files that have arrived at each tick. One key means one planner at a time, in the whole cluster."""
    keyed = ticks | "One key" >> beam.Map(lambda tick: (0, 0)).with_output_types(tuple[int, int])
    return keyed | "Plan" >> beam.ParDo(_Planner(settings, settle))


# The engine commits this count along with the tasks, so those of a bundle that failed are sent again.
_SENT = beam.DoFn.StateParam(ReadModifyWriteStateSpec("sent", beam.coders.VarIntCoder()))


class _Planner(beam.DoFn):
    def __init__(self, settings: Settings, settle: float) -> None:
        self._settings, self._settle = settings, settle

    def setup(self) -> None:
        self._watcher = Watcher(Ledger(self._settings), self._settle, logging.getLogger(__name__).warning)

    def process(self, tick: tuple[int, int], sent: Any = _SENT) -> Iterator[tuple[Task, pa.Schema]]:
        self._watcher.look()
        self._watcher.account()
        ledger, first = self._watcher.ledger, sent.read() or 0
        yield from ((task, ledger.plan.schema) for task in ledger.pending() if task.number >= first)
        sent.write(ledger.plan.task_count)
