"""The best path through a lattice."""

from typing import Any, NamedTuple

import numpy as np

from nerlib.compiled.kernels import ZERO, inline, kernel, step
from nerlib.compiled.vectors import aligned_rows, lanes, load, maximum, splat, store
from nerlib.crf.lattice import Lattice, longest_sequence, step_into

_TOGETHER = 4  # sequences that advance in turn, so that no step waits for the one just before it


class _Flat(NamedTuple):
    emissions: np.ndarray
    transitions: np.ndarray
    best: np.ndarray  # the best score of a path to each label, from the first position of the sequences in hand


@kernel
def best_paths(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """The best label at each position (int32), and each sequence's score: -inf where every path is forbidden."""
    bounds, emissions, transitions = lattice
    path = np.empty(len(emissions), np.int32)
    scores = np.zeros(len(bounds) - 1, np.float64)
    best = aligned_rows(min(_TOGETHER * longest_sequence(bounds), len(path)), emissions.shape[1], emissions.dtype)
    flat = _Flat(emissions.reshape(-1), transitions.reshape(-1), best.reshape(-1))
    for first in range(0, len(scores), _TOGETHER):
        group = bounds[first : first + _TOGETHER + 1]
        _best_scores(group, flat, transitions)
        for sequence in range(len(group) - 1):
            start, end = group[sequence], group[sequence + 1]
            if end > start:
                steps, own_best = transitions[step_into(transitions, start) :], best[start - group[0] :]
                scores[first + sequence] = _trace_back(emissions[start:end], steps, own_best, path[start:end])
    return path, scores


@step
def _best_scores(bounds: np.ndarray, flat: _Flat, transitions: np.ndarray) -> None:
    count, labels, width = transitions.shape
    if count == 1 and width == lanes(transitions):  # The usual case gets a copy with constants, which is much faster.
        _advance(bounds, flat, labels, lanes(transitions), ZERO)
    else:
        _advance(bounds, flat, labels, width, labels * width * (count > 1))


@inline
def _advance(bounds: np.ndarray, flat: _Flat, labels: int, width: int, stride: int) -> None:
    """best[t, j] = max over i of (best[t - 1, i] + transitions[i, j]), plus emissions[t, j].

    Odd and even i have a maximum each, so that neither waits for the other. Positions' transitions are `stride` apart.
    """
    emissions, transitions, best = flat
    first = bounds[0]
    for sequence in range(len(bounds) - 1):
        start = bounds[sequence]
        for lane in range(0, width if start < bounds[sequence + 1] else 0, lanes(best)):
            store(best, (start - first) * width + lane, load(emissions, start * width + lane))
    for offset in range(1, longest_sequence(bounds)):
        for sequence in range(len(bounds) - 1):
            position = bounds[sequence] + offset
            if position >= bounds[sequence + 1]:
                continue
            before = (position - first - 1) * width
            for lane in range(0, width, lanes(best)):
                steps = position * stride + lane
                even = odd = _arriving(best, before, transitions, steps, labels - 1, width)
                for pair in range(labels // 2):
                    even = maximum(even, _arriving(best, before, transitions, steps, 2 * pair, width))
                    odd = maximum(odd, _arriving(best, before, transitions, steps, 2 * pair + 1, width))
                store(best, before + width + lane, maximum(even, odd) + load(emissions, position * width + lane))


@inline
def _arriving(best: np.ndarray, before: int, transitions: np.ndarray, steps: int, label: int, width: int) -> Any:
    return splat(best, best[np.uint64(before + label)]) + load(transitions, steps + label * width)


@step
def _trace_back(emissions: np.ndarray, transitions: np.ndarray, best: np.ndarray, path: np.ndarray) -> float:
    """Repeating a sum to see which label gave it is cheaper than keeping back-pointers. Of equals, the lowest wins."""
    last, labels = len(path) - 1, np.uint32(transitions.shape[1])
    label: Any = np.uint32(0)
    for other in range(labels):
        if best[last, other] > best[last, label]:
            label = other
    path[last] = label
    for position in range(last, 0, -1):
        here, before = np.uint64(position), best[np.uint64(position - 1)]
        steps = transitions[np.uint64(step_into(transitions, position))]
        for origin in range(labels):
            if before[origin] + steps[origin, label] + emissions[here, label] == best[here, label]:
                break
        path[np.uint64(position - 1)] = label = origin
    return best[last, path[last]]
