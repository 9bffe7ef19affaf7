"""The encoded corpus, and the lattice that weights give it.

Weights are one table with a column for each label. Its first rows, one for each label, are the transitions from that
label. A label feature is one further row; a label-pair feature is a row for each previous label, named by the first.
Kernels take the table flat, with rows `stride` apart and a vector's worth of slack at the end.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import int64
from numpy.typing import DTypeLike

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.vectors import VECTOR_BYTES, aligned_zeros, lanes, load, load_like, prefetch, splat, store
from nerlib.crf.lattice import Lattice, Mask, mask_ends
from nerlib.errors import NerlibError
from nerlib.text.ranges import bounds_of

MAX_LATTICE_BYTES = 8 << 30
_LOOK_AHEAD = 96


class Features(NamedTuple):
    """The features at position p are `rows[offsets[p]:offsets[p + 1]]`."""

    offsets: np.ndarray  # int64[positions + 1]
    rows: np.ndarray  # uint32
    values: np.ndarray  # float64 beside `rows`, or empty if all are 1


class Encoded(NamedTuple):
    bounds: np.ndarray  # int64[sequences + 1]
    singles: Features  # these score a label
    pairs: Features  # these score the step into a position


def no_features(positions: int) -> Features:
    return Features(np.zeros(positions + 1, np.int64), np.empty(0, np.uint32), np.empty(0))


def concatenate(parts: Sequence[Encoded]) -> Encoded:
    def chain(bounds: Sequence[np.ndarray]) -> np.ndarray:
        return bounds_of(np.concatenate([np.diff(each) for each in bounds]))

    def join(features: Sequence[Features]) -> Features:
        offsets, rows, values = zip(*features, strict=True)
        if not any(map(len, rows)):
            return no_features(sum(len(each) - 1 for each in offsets))  # Untouched zeros take no memory.
        return Features(chain(offsets), np.concatenate(rows), np.concatenate(values))

    if len(parts) == 1:
        return parts[0]
    bounds, singles, pairs = zip(*parts, strict=True)
    return Encoded(chain(bounds), join(singles), join(pairs))


def flat_table(rows: int, stride: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros for a table of weights as kernels take it."""
    return aligned_zeros(rows * stride + VECTOR_BYTES, dtype)


def table_rows(flat: np.ndarray, stride: int) -> np.ndarray:
    """A flat table as a view of shape [rows, stride]."""
    return flat[:-VECTOR_BYTES].reshape(-1, stride)


def flatten(weights: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """A flat copy of `weights[rows, labels]`, whose stride is the label count."""
    flat = flat_table(len(weights), weights.shape[1], dtype)
    table_rows(flat, weights.shape[1])[:] = weights
    return flat


def require_room_for_steps(positions: int, mask: Mask) -> None:
    """Refuse label-pair features where a transition matrix for each of `positions` would not fit in memory."""
    if positions * mask.steps.nbytes > MAX_LATTICE_BYTES:
        raise NerlibError(
            f"label-pair features on {positions:,} positions with {len(mask.steps)} labels need "
            f"{positions * mask.steps.nbytes / 2**30:.0f} GB, over the limit of {MAX_LATTICE_BYTES >> 30} GB; "
            "use shorter sequences, fewer labels or a plain B template"
        )


def build_lattice(encoded: Encoded, weights: np.ndarray, mask: Mask) -> Lattice:
    """The lattice, in the mask's type, from weights that `flatten` gave."""
    positions = int(encoded.bounds[-1])
    steps = max(positions, 1) if len(encoded.pairs.rows) else 1
    require_room_for_steps(steps, mask)
    emissions = np.empty((positions, len(mask.anywhere)), mask.anywhere.dtype)
    transitions = np.empty((steps, *mask.steps.shape), mask.anywhere.dtype)
    _fill_lattice(encoded, weights, mask, emissions, transitions)
    return Lattice(encoded.bounds, emissions, transitions)


@kernel
def _fill_lattice(
    encoded: Encoded, weights: np.ndarray, mask: Mask, emissions: np.ndarray, transitions: np.ndarray
) -> None:
    stride, origin = len(mask.steps), encoded.bounds[0]
    score_labels(encoded.singles, origin, weights, stride, mask, emissions)
    score_steps(encoded.pairs, origin, weights, stride, mask, transitions)
    for sequence in range(len(encoded.bounds) - 1):
        if encoded.bounds[sequence + 1] > encoded.bounds[sequence]:
            mask_ends(emissions, encoded.bounds[sequence], encoded.bounds[sequence + 1], mask)


@inline
def value_of(features: Features, index: int) -> float:
    return features.values[index] if len(features.values) else 1.0


@inline
def indexes_at(features: Features, position: int) -> range:
    """Unsigned, so that indexing with them is not slowed by a check for negative numbers."""
    return range(np.uint64(features.offsets[position]), np.uint64(features.offsets[position + 1]))


@inline
def row_ahead(features: Features, index: int) -> int:
    """The row of a feature that comes a little after `index`, to prefetch."""
    return features.rows[np.uint64(min(int64(index) + _LOOK_AHEAD, len(features.rows) - 1))]


@step
def score_labels(
    features: Features, start: int, weights: np.ndarray, stride: int, mask: Mask, emissions: np.ndarray
) -> None:
    """Fill `emissions` for the positions from `start` on."""
    for position in range(len(emissions)):
        indexes = indexes_at(features, start + position)
        for lane in range(0, emissions.shape[1], lanes(emissions)):
            scores = load(mask.anywhere, lane)
            for index in indexes:
                prefetch(weights, row_ahead(features, index) * stride + lane)
                row = load_like(weights, features.rows[index] * stride + lane, scores)
                scores += row * splat(emissions, value_of(features, index))
            store(emissions, (position, lane), scores)


@step
def score_steps(
    features: Features, start: int, weights: np.ndarray, stride: int, mask: Mask, transitions: np.ndarray
) -> None:
    """Fill `transitions` for the positions from `start` on."""
    steps, labels, width = transitions.shape
    for position in range(steps):
        first, end = (
            (features.offsets[start + position], features.offsets[start + position + 1])
            if len(features.rows)
            else (0, 0)
        )
        for label in range(labels):
            for lane in range(0, width, lanes(transitions)):
                scores = load(mask.steps, (label, lane))
                scores += load_like(weights, label * stride + lane, scores)
                for index in range(first, end):
                    row = load_like(weights, (features.rows[index] + label) * stride + lane, scores)
                    scores += row * splat(transitions, value_of(features, index))
                store(transitions, (position, label, lane), scores)
