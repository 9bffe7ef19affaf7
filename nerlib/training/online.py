"""Online training on one thread: AdaGrad (Duchi et al. 2011) with feature dropout.

Each row of weights has the sums of its squared gradients beside it, so that an update touches neighbouring cache lines.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from nerlib.compiled.kernels import ZERO, inline, kernel, step
from nerlib.compiled.vectors import if_greater, lanes, largest, load, maximum, prefetch, splat, sqrt, store
from nerlib.crf.encoded import Features, flat_table, score_labels, score_steps, table_rows, value_of
from nerlib.crf.lattice import Mask, longest_sequence
from nerlib.training.gradient import Shard, find_errors, make_errors

_LEAST_SQUARES = 1e-6  # keeps the table's slack from dividing by zero
_NEGLIGIBLE_ERROR = 1e-3  # Most positions are this close to right, and updating their features would change little.


class OnlineSettings(NamedTuple):
    passes: int = 8
    rate: float = 0.1  # at the start; it falls evenly to nothing
    dropout: float = 0.3  # the share of a position's features that each visit leaves out
    l1: float = 0.0
    l2: float = 0.0
    seed: int = 0
    damping: float = 0.01  # what the sums of squares start from; the greater, the less a rare feature moves


class Online:
    """The same shards and settings always give the same weights. A sequence of weight w is visited w times a pass."""

    def __init__(
        self, start: np.ndarray, mask: Mask, settings: OnlineSettings, *, stiffness: np.ndarray | float = 0.0
    ) -> None:
        """`start` is the first weights, [rows, labels]; `mask` is float32.

        `stiffness` broadcasts to the weights and adds to their damping; infinity keeps a weight fixed.
        """
        self.settings, self.passes_done = settings, 0
        self._mask, self._stride = mask, 2 * len(mask.anywhere)
        self.table = flat_table(len(start), self._stride, np.float32)
        self.weights = table_rows(self.table, self._stride)[:, : start.shape[1]]
        self.weights[:] = start
        squares = table_rows(self.table, self._stride)[:, self._stride // 2 :]
        squares[:] = settings.damping
        squares[:, : start.shape[1]] += stiffness

    def run_pass(self, shards: Sequence[Shard]) -> float:
        """Returns the loss met on the way."""
        passes, rate, dropout, l1, l2, seed, _ = self.settings
        random = np.random.default_rng([seed, self.passes_done])
        loss = 0.0
        shards = [shards[at] for at in random.permutation(len(shards))]
        sizes = np.cumsum([0, *(shard.weights.sum() for shard in shards)])
        for shard, stretch in zip(shards, pairwise(self.passes_done + sizes / sizes[-1]), strict=True):
            visits = np.floor(shard.weights + random.random(len(shard.weights))).astype(np.int64)
            order = random.permutation(np.repeat(np.arange(len(visits)), visits))
            rates = rate * (1 - np.linspace(*stretch, len(order), endpoint=False) / passes)
            loss += _visit(
                shard, order, rates, dropout, random.integers(2**63, dtype=np.uint64), self._mask, self.table
            )
        if l1 or l2:
            _penalise(self.table, self._stride, rate * (1 - (self.passes_done + 0.5) / passes), l1, l2)
        self.passes_done += 1
        return loss


@kernel
def _visit(
    shard: Shard, order: np.ndarray, rates: np.ndarray, dropout: float, seed: np.uint64, mask: Mask, table: np.ndarray
) -> float:
    bounds, singles, pairs = shard.encoded
    stride, origin = 2 * len(mask.anywhere), ZERO
    errors = make_errors(shard.encoded, mask)
    most = longest_sequence(singles.offsets[bounds])
    kept = Features(np.zeros(len(errors.emissions) + 1, np.int64), np.zeros(most + 1, np.uint32), np.empty(most + 1))
    loss = 0.0
    for visit, sequence in enumerate(order):
        start, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        if length:
            seed = _drop_out(singles, start, length, dropout, seed, kept, table, stride)
            score_labels(kept, origin, table, stride, mask, errors.emissions[:length])
            score_steps(pairs, start, table, stride, mask, errors.transitions[:length])
            loss += find_errors(shard.labels[start : start + length], shard.choices, mask, errors)
            _update_singles(kept, errors.by_emission[:length], rates[visit], table)
            _update_pairs(pairs, start, errors.by_transition[:length], rates[visit], table)
    return loss


@step
def _drop_out(
    features: Features,
    start: int,
    length: int,
    dropout: float,
    state: np.uint64,
    kept: Features,
    table: np.ndarray,
    stride: int,
) -> np.uint64:
    """Copy a random share of a sequence's features to `kept`, scaled up to make up for the rest."""
    count, threshold, scale = ZERO, np.uint64(dropout * 2**32), 1 / (1 - dropout)
    for position in range(length):
        for index in range(features.offsets[start + position], features.offsets[start + position + 1]):
            state = state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)  # Knuth's generator
            kept.rows[count], kept.values[count] = features.rows[index], value_of(features, index) * scale
            count += state >> np.uint64(32) >= threshold
        kept.offsets[position + 1] = count
    for index in range(min(count, 64)):
        prefetch(table, kept.rows[index] * stride)
    return state


@inline
def _update(table: np.ndarray, row: int, lane: int, width: int, gradient: Any, rate: float) -> None:
    at = row * 2 * width + lane
    squares = load(table, at + width) + gradient * gradient
    store(table, at + width, squares)
    store(table, at, load(table, at) - splat(table, rate) * gradient / sqrt(squares))


@step
def _update_singles(features: Features, errors: np.ndarray, rate: float, table: np.ndarray) -> None:
    length, width = errors.shape
    for position in range(length):
        for lane in range(0, width, lanes(errors)):
            error = load(errors, (position, lane))
            if largest(error * error) > _NEGLIGIBLE_ERROR**2:
                for index in range(features.offsets[position], features.offsets[position + 1]):
                    _update(
                        table, features.rows[index], lane, width, error * splat(errors, features.values[index]), rate
                    )


@step
def _update_pairs(features: Features, start: int, errors: np.ndarray, rate: float, table: np.ndarray) -> None:
    steps, labels, width = errors.shape
    for position in range(steps):
        for label in range(labels):
            for lane in range(0, width, lanes(errors)):
                error = load(errors, (position, label, lane))
                _update(table, label, lane, width, error, rate)
                for index in range(features.offsets[start + position], features.offsets[start + position + 1]):
                    _update(
                        table,
                        features.rows[index] + label,
                        lane,
                        width,
                        error * splat(errors, value_of(features, index)),
                        rate,
                    )


@kernel
def _penalise(table: np.ndarray, stride: int, rate: float, l1: float, l2: float) -> None:
    """One proximal step for a whole pass's worth of the penalty, at each weight's own rate."""
    zero = splat(table, 0)
    for row in range(0, len(table) - stride + 1, stride):
        for at in range(row, row + stride // 2, lanes(table)):
            weights, own_rates = (
                load(table, at),
                splat(table, rate) / sqrt(maximum(load(table, at + stride // 2), splat(table, _LEAST_SQUARES))),
            )
            size = maximum(maximum(weights, zero - weights) - own_rates * splat(table, l1), zero)
            size /= splat(table, 1) + own_rates * splat(table, 2 * l2)
            store(table, at, if_greater(weights, zero, size, zero - size))
