"""Training as CRFsuite does: a weight only for what occurs in the data, unless all are asked for."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import kernel
from nerlib.crf.encoded import Encoded, concatenate
from nerlib.features.attributes import Attributes
from nerlib.memory import drain, release_memory
from nerlib.training.limits import require_room
from nerlib.training.unmasked import shard_size


class Selection(NamedTuple):
    min_freq: float  # The least that a feature's values may add up to.
    all_states: bool
    all_transitions: bool


class Problem(NamedTuple):
    names: pa.LargeStringArray  # of the rows after the transitions
    trainable: np.ndarray  # bool[rows, labels]
    parts: Iterator[Encoded]


def select_features(
    batches: list[Attributes], gold: np.ndarray, labels: int, selection: Selection, threads: int
) -> Problem:
    """`batches` is emptied as the parts are taken."""
    release_memory()
    numbered = pa.concat_arrays([batch.names for batch in batches]).dictionary_encode()
    rows = np.split(
        numbered.indices.to_numpy() + labels, np.cumsum([len(batch.names) for batch in batches[:-1]], dtype=int)
    )
    starts = np.cumsum([0, *(batch.bounds[-1] for batch in batches)])
    require_room(labels + len(numbered.dictionary), labels, 1, threads, "X")
    totals = np.zeros((labels + len(numbered.dictionary), labels))
    seen = np.zeros(totals.shape, bool)
    for batch, own_rows, start in zip(batches, rows, starts, strict=False):
        values = np.require(batch.values, requirements=["C", "W"])
        _tally(batch.bounds, batch.offsets, own_rows[batch.numbers], values, gold[start:], totals, seen)
    seen[:labels] |= selection.all_transitions
    seen[labels:] |= selection.all_states
    trainable = seen & (totals >= selection.min_freq)

    kept = np.count_nonzero(trainable, axis=1) > 0
    kept[:labels] = True
    new_rows = (np.cumsum(kept) - 1) * kept
    all_ones = all((batch.values == 1).all() for batch in batches)

    def encode(batch: Attributes, own_rows: np.ndarray) -> Encoded:
        encoded = batch.encode(new_rows[own_rows])
        return encoded._replace(singles=encoded.singles._replace(values=np.empty(0))) if all_ones else encoded

    middles = (starts[:-1] + starts[1:]) // 2
    _, batches_in_shards = np.unique(middles // shard_size(len(gold), threads), return_counts=True)
    encoded = map(encode, drain(batches), rows)
    parts = (concatenate(list(islice(encoded, count))) for count in batches_in_shards)
    return Problem(numbered.dictionary.filter(kept[labels:]), trainable[kept], parts)


@kernel
def _tally(
    bounds: np.ndarray,
    offsets: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    gold: np.ndarray,
    totals: np.ndarray,
    seen: np.ndarray,
) -> None:
    for sequence in range(len(bounds) - 1):
        for position in range(bounds[sequence], bounds[sequence + 1]):
            label = gold[position]
            if position > bounds[sequence]:
                totals[gold[position - 1], label] += 1
                seen[gold[position - 1], label] = True
            for at in range(offsets[position], offsets[position + 1]):
                totals[rows[at], label] += values[at]
                seen[rows[at], label] = True
