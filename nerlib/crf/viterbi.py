"""The best path through a lattice."""

import numpy as np

from nerlib.compiled.kernels import kernel, step
from nerlib.compiled.vectors import if_greater, lanes, load, maximum, splat, store
from nerlib.crf.lattice import Lattice, longest_sequence, step_into


def best_paths(lattice: Lattice) -> tuple[np.ndarray, np.ndarray]:
    """The best label at each position (int32), and each sequence's score: -inf where every path is forbidden."""
    return _best_paths(*lattice)


@kernel
def _best_paths(bounds: np.ndarray, emissions: np.ndarray, transitions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    path = np.empty(len(emissions), np.int32)
    scores = np.zeros(len(bounds) - 1, np.float64)
    best = np.empty((2, emissions.shape[1]), emissions.dtype)
    origins = np.empty((longest_sequence(bounds), emissions.shape[1]), emissions.dtype)
    for sequence in range(len(scores)):
        start, end = bounds[sequence], bounds[sequence + 1]
        if end > start:
            steps = transitions[step_into(transitions, start) :]
            scores[sequence] = _viterbi(emissions[start:end], steps, best, origins, path[start:end])
    return path, scores


@step
def _viterbi(
    emissions: np.ndarray, transitions: np.ndarray, best: np.ndarray, origins: np.ndarray, path: np.ndarray
) -> float:
    """best[t, j] = emissions[t, j] + max over i of (best[t - 1, i] + transitions[i, j]), with that i in origins[t, j].

    Only two rows of `best` are kept. Of equal scores, the lowest label wins.
    """
    length, width = emissions.shape
    labels = transitions.shape[1]
    for lane in range(0, width, lanes(best)):
        store(best, (0, lane), load(emissions, (0, lane)))
    for position in range(1, length):
        before, into = best[(position - 1) & 1], step_into(transitions, position)
        for lane in range(0, width, lanes(best)):
            top = splat(best, -np.inf)
            origin = label_vector = splat(best, 0)
            for label in range(labels):
                score = splat(best, before[label]) + load(transitions, (into, label, lane))
                origin = if_greater(score, top, label_vector, origin)
                top = maximum(score, top)
                label_vector += splat(best, 1)
            store(best, (position & 1, lane), top + load(emissions, (position, lane)))
            store(origins, (position, lane), origin)

    final, winner = best[(length - 1) & 1], 0
    for label in range(labels):
        if final[label] > final[winner]:
            winner = label
    score = final[winner]
    for position in range(length - 1, 0, -1):
        path[position] = winner
        winner = int(origins[position, np.uint32(winner)])
    path[0] = winner
    return score
