"""The best path through a lattice."""

from typing import Any

import numpy as np

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.vectors import lanes, load, maximum, splat, store
from nerlib.crf.lattice import Lattice, longest_sequence, step_into


@kernel
def best_paths(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """The best label at each position (int32), and each sequence's score: -inf where every path is forbidden."""
    bounds, emissions, transitions = lattice
    path = np.empty(len(emissions), np.int32)
    scores = np.zeros(len(bounds) - 1, np.float64)
    best = np.empty((longest_sequence(bounds), emissions.shape[1]), emissions.dtype)
    for sequence in range(len(scores)):
        start, end = bounds[sequence], bounds[sequence + 1]
        if end > start:
            steps = transitions[step_into(transitions, start) :]
            _best_scores(emissions[start:end], steps, best)
            scores[sequence] = _trace_back(emissions[start:end], steps, best, path[start:end])
    return path, scores


@step
def _best_scores(emissions: np.ndarray, transitions: np.ndarray, best: np.ndarray) -> None:
    """best[t, j] = max over i of (best[t - 1, i] + transitions[i, j]), plus emissions[t, j].

    Odd and even i have a maximum each, so that neither waits for the other.
    """
    length, width = emissions.shape
    labels = transitions.shape[1]
    for lane in range(0, width, lanes(best)):
        store(best, (0, lane), load(emissions, (0, lane)))
    for position in range(1, length):
        before, steps = best[np.uint64(position - 1)], transitions[np.uint64(step_into(transitions, position))]
        for lane in range(0, width, lanes(best)):
            even = odd = _arriving(before, steps, labels - 1, lane)
            for pair in range(labels // 2):
                even = maximum(even, _arriving(before, steps, 2 * pair, lane))
                odd = maximum(odd, _arriving(before, steps, 2 * pair + 1, lane))
            store(best, (position, lane), maximum(even, odd) + load(emissions, (position, lane)))


@inline
def _arriving(before: np.ndarray, steps: np.ndarray, label: int, lane: int) -> Any:
    return splat(before, before[np.uint64(label)]) + load(steps, (label, lane))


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
