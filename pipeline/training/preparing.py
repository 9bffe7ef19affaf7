"""The second job: from the files that were read to encoded shards and the optimiser's first state.

deal (a block) -> count (a shard) -> select features (once) -> encode (a shard) -> start (once)
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import apache_beam as beam

from nerlib.entities.scoring import select_types
from nerlib.features.counting import merge_counts
from nerlib.training.examples import Part, deal
from nerlib.training.plan import Plan
from nerlib.training.progress import Progress
from nerlib.training.scaling import choose_scales, rows_used
from pipeline.cancelling import cancellable
from pipeline.training.reading import Block
from pipeline.training.rounds import state_name
from pipeline.training.work import Work

_MERGED_AT_ONCE = 8
_PIECES = 16  # A shard is made of at least this many pieces of blocks, which evens out their sizes.


@dataclass(frozen=True)
class Preparation:
    read: Work  # what the first job left
    work: Work
    blocks: Sequence[Block]
    shards: int

    def add_to(self, pipeline: beam.Pipeline) -> None:
        done = pipeline | "List datasets" >> beam.Create(self.blocks) | "Deal" >> beam.Map(_run, self._deal)
        stages = {"Count": (self._count, self.shards), "Select features": (self._select, 1)}
        stages |= {"Encode": (self._encode, self.shards), "Start": (self._start, 1)}
        for name, (stage, tasks) in stages.items():
            done = (
                done
                | f"Wait to {name}" >> beam.GroupByKey()
                | f"Number {name}" >> beam.FlatMap(_numbers, tasks)
                | f"Spread {name}" >> beam.Reshuffle()
                | name >> beam.Map(_run, stage)
            )

    @property
    def _plan(self) -> Plan:
        return self.work.load_again("plan")

    @cached_property
    def _takers(self) -> dict[str, range]:
        return choose_takers(self.blocks, self.shards)

    def _deal(self, block: Block) -> None:
        parts, held = [], []
        if dataset := self.read.load(f"dataset-{block.name}"):
            # A type that is somewhere in a file or folder is labelled in all of its blocks.
            types = dataset.types if dataset.plain else self._plan.surveys[block.argument].names
            part = Part(
                replace(dataset, entities=select_types(dataset.entities, dataset.types, types), types=types),
                block.weight,
            )
            parts, held = ([each] for each in self._plan.hold_out(part)) if self._plan.held_share else ([part], [])
        self.work.save(f"text-held-{block.name}", [each.dataset for each in held if len(each.dataset)])
        takers = self._takers[block.name]
        for shard, pieces in zip(takers, deal(parts, len(takers)), strict=True):
            self.work.save(f"text-{shard % self.shards}-{block.name}", pieces)

    def _parts(self, shard: int) -> list[Part]:
        names = (name for name, takers in self._takers.items() if (shard - takers.start) % self.shards < len(takers))
        return [part for name in names for part in self.work.load(f"text-{shard}-{name}")]

    def _count(self, shard: int) -> None:
        self.work.save(f"text-counts-{shard}", merge_counts(list(map(self._plan.preparer.count, self._parts(shard)))))

    def _select(self, _: int) -> None:
        counts: list[Any] = []
        for shard in range(self.shards):
            counts = [merge_counts(counts)] if len(counts) == _MERGED_AT_ONCE else counts
            counts.append(self.work.load(f"text-counts-{shard}"))
        self.work.save("features", self._plan.select_features(counts))

    def _encode(self, number: int) -> None:
        plan, index = self._plan, self.work.load_again("features").features
        shard = plan.preparer.encode(self._parts(number), index)
        plan.require_room(index, shard.longest)
        usage = rows_used(shard, index.row_count(plan.labels), plan.labels)
        self.work.save(f"text-usage-{number}", usage)
        self.work.save(f"shard-{number}", (shard, usage.rows))

    def _start(self, _: int) -> None:
        held = [dataset for block in self.blocks for dataset in self.work.load(f"text-held-{block.name}")]
        self.work.save("dev", [*self.read.load("dev"), *held])
        usages = (self.work.load(f"text-usage-{shard}") for shard in range(self.shards))
        index = self.work.load("features").features
        optimiser = self._plan.start_lbfgs(index, choose_scales(usages, index.row_count(self._plan.labels)))
        self.work.save(state_name(0), (optimiser, Progress(self._plan.options.patience)))


def choose_takers(blocks: Sequence[Block], shards: int) -> dict[str, range]:
    """The shards that each block is dealt to, modulo their number.

    Up to 16 shards, the deal is the one that threads make. Beyond, blocks take turns, or there would be a file for
    every pair of a block and a shard.
    """
    takers, turn, texts = {}, 0, max(sum(block.texts for block in blocks), 1)
    for block in blocks:
        count = min(shards, max(_PIECES, math.ceil(_PIECES * shards * block.texts / texts)))
        first = block.first_text if count == shards else turn
        takers[block.name], turn = range(first, first + count), turn + count
    return takers


def _run(task: Any, stage: Callable[[Any], None]) -> tuple[int, int]:
    with cancellable():
        stage(task)
    return 0, 0


def _numbers(_: tuple[int, Iterable[int]], count: int) -> Iterator[int]:
    yield from range(count)
