"""Rounds of L-BFGS. Beam has no loops, so a job unrolls several, of which those after the last needed do nothing.

point -> a gradient for each shard -> sums of up to 16, level by level -> one step of the optimiser -> the next point
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import apache_beam as beam
import numpy as np

from nerlib.cores import thread_count
from nerlib.training.compact import compact, shard_gradient
from nerlib.training.dev import DevSet
from nerlib.training.lbfgs import Lbfgs
from nerlib.training.plan import Plan
from nerlib.training.progress import Progress
from nerlib.training.sums import Partial, add_partials, sum_partials
from pipeline.cancelling import cancellable
from pipeline.training.work import Work

_FAN_IN = 16

_Task = tuple[int, int]  # what to make, and the round
_Group = tuple[int, Iterable[int]]


def state_name(number: int) -> str:
    """Of the optimiser and progress before a round."""
    return f"{_round(number)}state"


def _round(number: int) -> str:
    return f"round-{number:06}-"


def last_round(names: Iterable[str]) -> int | None:
    """The latest whose state is among `names`."""
    return max((int(name.split("-")[1]) for name in names if name.endswith("-state")), default=None)


def is_finished(optimiser: Lbfgs, progress: Progress) -> bool:
    return optimiser.done or progress.should_stop


@dataclass(frozen=True)
class Rounds:
    work: Work
    shards: int
    shape: tuple[int, int]  # of the table of weights
    first: int
    count: int
    threads: int | None = None  # for the optimiser's step

    def add_to(self, pipeline: beam.Pipeline) -> None:
        tasks = (
            pipeline | "Begin" >> beam.Create([self.first], reshuffle=False) | "Resume" >> beam.FlatMap(self._resume)
        )
        for at in range(self.count):
            made = tasks | f"Spread {at}" >> beam.GroupByKey() | f"Gradient {at}" >> beam.Map(self._gradient)
            level, width = 0, self.shards
            while width > _FAN_IN:
                made = (
                    made
                    | f"Group {at}.{level}" >> beam.GroupByKey()
                    | f"Sum {at}.{level}" >> beam.Map(self._sum, level, width)
                )
                level, width = level + 1, -(-width // _FAN_IN)
            tasks = made | f"Gather {at}" >> beam.GroupByKey() | f"Step {at}" >> beam.FlatMap(self._step, level, width)

    @property
    def _plan(self) -> Plan:
        return self.work.load_again("plan")

    def _resume(self, number: int) -> list[_Task]:
        return self._publish(number, self.work.load(state_name(number))[0])

    def _publish(self, number: int, optimiser: Lbfgs) -> list[_Task]:
        self.work.hand_over(f"{_round(number)}point", optimiser.point, always=True)
        return [(shard, number) for shard in range(self.shards)]

    def _gradient(self, group: _Group) -> _Task:
        shard, (number, *_) = group
        with cancellable():
            point, mask = self.work.load(f"{_round(number)}point"), self._plan.mask(np.float64)
            own = self.work.once(f"compact-{shard}", lambda: compact(*self.work.load(f"shard-{shard}")), always=False)
            self.work.hand_over(f"{_round(number)}sum-0-{shard}", shard_gradient(own, point, mask))
        return shard // _FAN_IN, number

    def _sum(self, group: _Group, level: int, width: int) -> _Task:
        key, (number, *_) = group
        with cancellable():
            total = sum_partials(self._partials(number, level, range(width)[key * _FAN_IN :][:_FAN_IN]), *self.shape)
            self.work.hand_over(f"{_round(number)}sum-{level + 1}-{key}", total)
        return key // _FAN_IN, number

    def _partials(self, number: int, level: int, keys: range) -> Iterator[Partial]:
        return (self.work.load(f"{_round(number)}sum-{level}-{key}") for key in keys)

    def _step(self, group: _Group, level: int, width: int) -> list[_Task]:
        _, (number, *_) = group
        with cancellable(), ThreadPoolExecutor(thread_count(self.threads)) as pool:
            optimiser, progress = state = self.work.load(state_name(number))
            zeros = partial(np.zeros, len(optimiser.vectors.point))
            # A step leaves the table zeroed, unless it fails; and only a cluster would then try again.
            gradient = self.work.once("gradient", zeros) if self.work.is_local else zeros()
            loss = add_partials(self._partials(number, level, range(width)), gradient, pool.map)
            if optimiser.advance(loss, gradient, pool) and optimiser.iterations:
                progress.note(optimiser.objectives[-1], optimiser.weights, self.work.once("dev-set", self._dev_set))
            self.work.hand_over(state_name(number + 1), state, always=True)
            if self.work.is_local:
                self.work.forget(_round(number))
                self.work.clear(f"{_round(number)}sum")
            else:  # The engine may try this step again, or the whole job.
                self.work.clear(_round(number - 1), keep=[state_name(self.first)])
            return [] if is_finished(*state) else self._publish(number + 1, optimiser)

    def _dev_set(self) -> DevSet | None:
        dev = self.work.load("dev")
        return DevSet(dev, self._plan.preparer, self.work.load("features").features) if dev else None
