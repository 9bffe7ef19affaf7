"""Scaling weights by their features' frequency, which about halves L-BFGS's iterations."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import kernel, step
from nerlib.compiled.vectors import prefetch
from nerlib.crf.encoded import Features, row_ahead, value_of
from nerlib.training.gradient import Shard

_RARE = 10.0  # For features that are rarer than this, the penalty is most of the curvature.


class Usage(NamedTuple):
    rows: np.ndarray  # uint32: the rows of weights that a shard reads, in order
    amounts: np.ndarray  # for each, its squared values summed over the shard


def rows_used(shard: Shard, rows: int, labels: int) -> Usage:
    amounts = _amounts(shard, rows, labels)
    used = np.flatnonzero(amounts).astype(np.uint32)
    return Usage(used, amounts[used])


def choose_scales(usages: Iterable[Usage], rows: int) -> np.ndarray:
    """float32[rows, 1]. Features overlap so much that the root of the frequency does better than the frequency."""
    amounts = np.full(rows, _RARE)
    for usage in usages:
        amounts[usage.rows] += usage.amounts
    return (amounts**-0.5).astype(np.float32)[:, np.newaxis]


@kernel
def _amounts(shard: Shard, rows: int, labels: int) -> np.ndarray:
    amounts = np.zeros(rows)
    bounds, singles, pairs = shard.encoded
    for sequence, weight in enumerate(shard.weights):
        start, end = bounds[sequence], bounds[sequence + 1]
        _add_amounts(singles, start, end, weight, min(labels, 1), amounts)
        _add_amounts(pairs, start, end, weight, labels, amounts)
        for label in range(labels):
            amounts[label] += weight * (end - start) / labels
    return amounts


@step
def _add_amounts(features: Features, start: int, end: int, weight: float, rows_each: int, amounts: np.ndarray) -> None:
    share = weight / rows_each
    for index in range(np.uint64(features.offsets[start]), np.uint64(features.offsets[end])):
        prefetch(amounts, row_ahead(features, index))
        for row in range(np.uint32(rows_each)):
            amounts[features.rows[index] + row] += share * value_of(features, index) ** 2
