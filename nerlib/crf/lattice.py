"""The lattice: every label's score at every position, and every step's score between two labels.

A path's score is the sum of its emissions and transitions, and -inf forbids a label or a step. Rows are `width` wide:
the label count rounded up to whole vectors, with -inf in the spare lanes.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from nerlib.compiled.kernels import inline
from nerlib.compiled.vectors import VECTOR_BYTES, aligned_zeros, lanes, load, store


class Lattice(NamedTuple):
    """A batch of sequences, in float32 or float64. Sequence i has positions `bounds[i]` to `bounds[i + 1]`."""

    bounds: np.ndarray  # int64[sequences + 1]
    emissions: np.ndarray  # [positions, width]
    transitions: np.ndarray  # [1 or positions, from label, width]: for all positions, or for the step into each

    @property
    def labels(self) -> int:
        return self.transitions.shape[1]


class Mask(NamedTuple):
    """What a tag scheme allows, as scores to add: 0 or -inf."""

    anywhere: np.ndarray  # [width]; forbids just the spare lanes
    first: np.ndarray  # [width]
    last: np.ndarray  # [width]
    steps: np.ndarray  # [from label, width]


def widen(scores: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """A copy of `scores[..., labels]` as `[..., width]`."""
    labels, in_vector = scores.shape[-1], VECTOR_BYTES // np.dtype(dtype).itemsize
    shape = (*scores.shape[:-1], -(-labels // in_vector) * in_vector)
    wide = aligned_zeros(math.prod(shape), dtype).reshape(shape)
    wide[..., :labels], wide[..., labels:] = scores, -np.inf
    return wide


def make_mask(labels: int, dtype: DTypeLike, allowed: tuple[np.ndarray, np.ndarray, np.ndarray] | None = None) -> Mask:
    """`allowed` is booleans for first labels, steps and last labels, as `Scheme.mask` gives; None allows everything."""
    every = np.ones(labels, bool)
    first, steps, last = allowed or (every, np.outer(every, every), every)
    return Mask(*(widen(np.where(flags, 0, -np.inf), dtype) for flags in (every, first, last, steps)))


@inline
def step_into(transitions: np.ndarray, position: int) -> int:
    """The index in `transitions`, or in an array of that shape, of the step into `position`."""
    return min(position, len(transitions) - 1)


@inline
def longest_sequence(bounds: np.ndarray) -> int:
    longest = 1
    for sequence in range(len(bounds) - 1):
        longest = max(longest, bounds[sequence + 1] - bounds[sequence])
    return longest


@inline
def mask_ends(emissions: np.ndarray, start: int, end: int, mask: Mask) -> None:
    """Forbid the labels with which the non-empty sequence from `start` to `end` may not begin or finish."""
    for lane in range(0, emissions.shape[1], lanes(emissions)):
        store(emissions, (start, lane), load(emissions, (start, lane)) + load(mask.first, lane))
        store(emissions, (end - 1, lane), load(emissions, (end - 1, lane)) + load(mask.last, lane))
