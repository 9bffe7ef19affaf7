"""A CRF layer over padded `[batch, time, labels]` scores, for NumPy arrays and torch tensors."""

import sys
from typing import Any, NamedTuple

import numpy as np

from nerlib.compiled.kernels import kernel
from nerlib.crf.forward_backward import forward_backward, make_workspace
from nerlib.crf.lattice import Lattice, longest_sequence, widen
from nerlib.crf.viterbi import best_paths
from nerlib.errors import NerlibError
from nerlib.text.ranges import bounds_of

UNKNOWN_TAG = -1


class Differentiated(NamedTuple):
    """A value for each sequence, and its gradients."""

    values: np.ndarray  # [sequences]
    by_emission: np.ndarray  # [positions, labels]: the gradient of the position's own sequence
    by_transition: np.ndarray  # [sequences, from label, to label]


def crf_log_likelihood(emissions: Any, tags: Any, lengths: Any, transitions: Any) -> Any:
    """The log-probability of each sequence's tags, as `[batch]`. On tensors it is differentiable.

    Args:
        emissions: `[batch, time, labels]` scores; -inf forbids a label.
        tags: `[batch, time]` integers; -1 is a tag that is not known, and is summed over. Padding is not read.
        lengths: `[batch]` integers.
        transitions: `[from label, to label]` scores; -inf forbids a step.
    """
    scores, steps, tags = _to_numpy(emissions), _to_numpy(transitions), _to_numpy(tags)
    inside, bounds = _layout(scores, steps, _to_numpy(lengths))
    if tags.shape != inside.shape or (tags.size and tags.dtype.kind not in "iu"):
        raise NerlibError(f"tags must be integers of shape {inside.shape}, not {tags.dtype} of shape {tags.shape}")
    gold = tags[inside][:, None]
    if ((gold < UNKNOWN_TAG) | (gold >= len(steps))).any():
        raise NerlibError(f"tags must be from 0 to {len(steps) - 1}, or -1 if unknown, within each sequence's length")
    allowed = (gold == np.arange(len(steps))) | (gold == UNKNOWN_TAG)
    found = likelihoods(make_lattice(bounds, scores[inside], steps), allowed)
    if _is_tensor(emissions) or _is_tensor(transitions):
        from nerlib.neural.tensors import attach_gradients

        return attach_gradients(found, bounds, emissions, transitions, inside)
    return found.values


def crf_decode(emissions: Any, transitions: Any, lengths: Any) -> tuple[Any, Any]:
    """The best paths, as int64 `[batch, time]` padded with 0, and their scores, as `[batch]`.

    The arguments are those of `crf_log_likelihood`. On tensors the scores are differentiable.
    """
    scores, steps = _to_numpy(emissions), _to_numpy(transitions)
    inside, bounds = _layout(scores, steps, _to_numpy(lengths))
    lattice = make_lattice(bounds, scores[inside], steps)
    paths = np.zeros(inside.shape, np.int64)
    paths[inside], best = best_paths(lattice)
    best = best.astype(lattice.emissions.dtype)
    if _is_tensor(emissions) or _is_tensor(transitions):
        from nerlib.neural.tensors import attach_gradients, beside

        counts = np.zeros((len(paths), *steps.shape), best.dtype)
        sequences, times = np.nonzero(inside[:, 1:])
        np.add.at(counts, (sequences, paths[sequences, times], paths[sequences, times + 1]), 1)
        found = Differentiated(best, np.eye(len(steps), dtype=best.dtype)[paths[inside]], counts)
        attached = attach_gradients(found, bounds, emissions, transitions, inside)
        return beside(paths, attached), attached
    return paths, best


def make_lattice(bounds: np.ndarray, emissions: np.ndarray, transitions: np.ndarray) -> Lattice:
    """From `[positions, labels]` and `[labels, labels]`; in float32, unless either needs float64."""
    if not ((emissions < np.inf).all() and (transitions < np.inf).all()):
        raise NerlibError("a CRF score is NaN or +inf; scores must be finite, or -inf to forbid")
    dtype = np.result_type(emissions, transitions, np.float32)
    return Lattice(bounds, widen(emissions, dtype), widen(transitions[None], dtype))


def likelihoods(lattice: Lattice, allowed: np.ndarray) -> Differentiated:
    """The log-probability that every label is one of `allowed[position, label]`, and its gradients."""
    known = lattice.emissions.copy()
    known[:, : lattice.labels][~allowed] = -np.inf
    steps = np.zeros((len(lattice.bounds) - 1, *lattice.transitions.shape[1:]), known.dtype)
    values, marginals = _likelihoods(*lattice, known, steps)
    by_emission = marginals[0] - marginals[1]
    return Differentiated(values, by_emission[:, : lattice.labels], steps[..., : lattice.labels])


@kernel
def _likelihoods(
    bounds: np.ndarray, emissions: np.ndarray, transitions: np.ndarray, known: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """log Z over the paths that fit what is known, less log Z over all. The gradient of a log Z is its marginals."""
    work = make_workspace(longest_sequence(bounds), transitions)
    values = np.zeros(len(steps), emissions.dtype)
    marginals = np.empty((2, *emissions.shape), emissions.dtype)
    for sequence in range(len(values)):
        start, end, own_steps = bounds[sequence], bounds[sequence + 1], steps[sequence : sequence + 1]
        if end > start:
            fitting = forward_backward(known[start:end], transitions, work, marginals[0, start:end], own_steps, 1.0)
            every = forward_backward(emissions[start:end], transitions, work, marginals[1, start:end], own_steps, -1.0)
            values[sequence] = fitting - every if fitting > -np.inf else fitting
    return values, marginals


def _layout(emissions: np.ndarray, transitions: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which of `[batch, time]` is not padding, and the sequences' bounds among those positions."""
    if emissions.ndim != 3 or not emissions.shape[2]:
        raise NerlibError(f"emissions must have shape (batch, time, labels), not {emissions.shape}")
    batch, time, labels = emissions.shape
    if transitions.shape != (labels, labels):
        raise NerlibError(f"transitions must have shape {(labels, labels)}, not {transitions.shape}")
    if lengths.shape != (batch,) or (batch and lengths.dtype.kind not in "iu"):
        raise NerlibError(f"lengths must be {batch} integers, not {lengths.dtype} of shape {lengths.shape}")
    if ((lengths < 0) | (lengths > time)).any():
        raise NerlibError(f"lengths must be from 0 to {time}, the emissions' second dimension")
    return np.arange(time) < lengths[:, None], bounds_of(lengths)


def _is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def _to_numpy(value: Any) -> np.ndarray:
    if _is_tensor(value):
        from nerlib.neural.tensors import to_numpy

        return to_numpy(value)
    return np.asarray(value)
