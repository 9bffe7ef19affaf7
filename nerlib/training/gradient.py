"""The loss of a shard and its gradient, for threads and Beam workers alike.

A sequence's loss is log Z(all paths) - log Z(paths that its labels allow); with full labels the second term is one
path's score. A weight's gradient is its feature's expected count in the first sum less that in the second.
"""

from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import ZERO, inline, kernel, step
from nerlib.compiled.vectors import lanes, load, prefetch, splat, store
from nerlib.crf.encoded import Encoded, Features, indexes_at, row_ahead, score_labels, score_steps, value_of
from nerlib.crf.forward_backward import Workspace, forward_backward, make_workspace
from nerlib.crf.lattice import Mask, longest_sequence, mask_ends, step_into


class Shard(NamedTuple):
    """Encoded sequences with their labels."""

    encoded: Encoded
    labels: np.ndarray  # int32[positions]: the right label, or ~i where any of `choices[i]` may be right
    choices: np.ndarray  # bool[sets, labels]
    weights: np.ndarray  # float64[sequences]: how much each counts

    @property
    def longest(self) -> int:
        """The most positions in a sequence."""
        return int(np.diff(self.encoded.bounds).max(initial=0))


class Errors(NamedTuple):
    """One sequence's lattice, and the derivative of its loss by each score in it."""

    emissions: np.ndarray
    transitions: np.ndarray
    by_emission: np.ndarray
    by_transition: np.ndarray
    allowed: np.ndarray  # marginals among the paths that partial labels allow
    work: Workspace


@kernel
def add_gradient(shard: Shard, weights: np.ndarray, mask: Mask, gradient: np.ndarray) -> float:
    """Add the shard's gradient to `gradient`, and return its loss, with no penalty.

    Both tables are flat, with rows as wide as the mask's.
    """
    bounds, singles, pairs = shard.encoded
    stride = len(mask.anywhere)
    errors = make_errors(shard.encoded, mask)
    loss = 0.0
    for sequence in range(len(bounds) - 1):
        start, length = bounds[sequence], bounds[sequence + 1] - bounds[sequence]
        if length:
            weight = shard.weights[sequence]
            score_labels(singles, start, weights, stride, mask, errors.emissions[:length])
            score_steps(pairs, start, weights, stride, mask, errors.transitions[:length])
            loss += weight * find_errors(shard.labels[start : start + length], shard.choices, mask, errors)
            _add_singles(singles, start, errors.by_emission[:length], weight, gradient, stride)
            _add_pairs(pairs, start, errors.by_transition[:length], weight, gradient, stride)
    return loss


@kernel
def make_errors(encoded: Encoded, mask: Mask) -> Errors:
    length = longest_sequence(encoded.bounds)
    labels, width = mask.steps.shape
    rows = np.empty((3, length, width), mask.steps.dtype)
    steps = np.empty((2, length if len(encoded.pairs.rows) else 1, labels, width), mask.steps.dtype)
    return Errors(rows[0], steps[0], rows[1], steps[1], rows[2], make_workspace(length, steps[0]))


@step
def find_errors(labels: np.ndarray, choices: np.ndarray, mask: Mask, errors: Errors) -> float:
    """The loss of the sequence whose scores are in `errors`, and its derivatives."""
    length = len(labels)
    emissions, transitions = errors.emissions[:length], errors.transitions[:length]
    by_emission, by_transition = errors.by_emission[:length], errors.by_transition[:length]
    mask_ends(emissions, ZERO, length, mask)
    for position in range(len(by_transition)):
        for label in range(len(mask.steps)):
            for lane in range(0, len(mask.anywhere), lanes(by_transition)):
                store(by_transition, (position, label, lane), splat(by_transition, 0))
    loss = forward_backward(emissions, transitions, errors.work, by_emission, by_transition, 1.0)

    if _is_partial(labels):
        _forbid_wrong(labels, choices, emissions)
        loss -= forward_backward(emissions, transitions, errors.work, errors.allowed[:length], by_transition, -1.0)
        for position in range(length):
            for lane in range(0, len(mask.anywhere), lanes(by_emission)):
                at = (position, lane)
                store(by_emission, at, load(by_emission, at) - load(errors.allowed, at))
        return loss

    for position in range(length):
        loss -= emissions[position, labels[position]]
        by_emission[position, labels[position]] -= 1
    for position in range(1, length):
        taken = (step_into(transitions, position), labels[position - 1], labels[position])
        loss -= transitions[taken]
        by_transition[taken] -= 1
    return loss


@inline
def _is_partial(labels: np.ndarray) -> bool:
    lowest = 0
    for position in range(len(labels)):
        lowest = min(lowest, labels[position])
    return lowest < 0


@inline
def _forbid_wrong(labels: np.ndarray, choices: np.ndarray, emissions: np.ndarray) -> None:
    for position in range(len(labels)):
        right = labels[position]
        for label in range(choices.shape[1]):
            if not (choices[~right, label] if right < 0 else label == right):
                emissions[position, label] = -np.inf


@inline
def _add_singles(
    features: Features, start: int, errors: np.ndarray, weight: float, gradient: np.ndarray, stride: int
) -> None:
    for position in range(len(errors)):
        indexes = indexes_at(features, start + position)
        for lane in range(0, errors.shape[1], lanes(errors)):
            error = load(errors, (position, lane)) * splat(errors, weight)
            for index in indexes:
                prefetch(gradient, row_ahead(features, index) * stride + lane)
                at = features.rows[index] * stride + lane
                store(gradient, at, load(gradient, at) + error * splat(errors, value_of(features, index)))


@inline
def _add_pairs(
    features: Features, start: int, errors: np.ndarray, weight: float, gradient: np.ndarray, stride: int
) -> None:
    steps, labels, width = errors.shape
    for position in range(steps):
        for label in range(labels):
            for lane in range(0, width, lanes(errors)):
                error = load(errors, (position, label, lane)) * splat(errors, weight)
                store(gradient, label * stride + lane, load(gradient, label * stride + lane) + error)
                for index in indexes_at(features, start + position):
                    at = (features.rows[index] + label) * stride + lane
                    store(gradient, at, load(gradient, at) + error * splat(errors, value_of(features, index)))
