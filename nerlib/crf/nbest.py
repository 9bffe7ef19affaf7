"""The n best paths through a lattice, exactly.

Every path but the best is an earlier one, its parent, with one *turn*: it keeps the parent's labels after some
position, takes another label there, and from there follows the best way back to the start. These are the sidetracks of
Eppstein's k shortest paths. A path's children turn before it does, and none scores higher than it.
"""

from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.crf.lattice import Lattice, longest_sequence, step_into
from nerlib.errors import NerlibError

MAX_PATHS = 10_000
_MOST_LABELS = 1 << 29  # in all the paths together
_PARENT, _POSITION, _LABEL = range(3)  # the columns of a turn


class Ranked(NamedTuple):
    paths: np.ndarray  # int32[n, positions]
    scores: np.ndarray  # float64[sequences, n], falling; -inf once a sequence has no more paths


def n_best_paths(lattice: Lattice, n: int) -> Ranked:
    most = min(MAX_PATHS, _MOST_LABELS // max(len(lattice.emissions), 1))
    if not 1 <= n <= most:
        raise NerlibError(f"cannot list {n:,} paths of {len(lattice.emissions):,} positions; ask for 1 to {most:,}")
    ranked = Ranked(np.zeros((n, len(lattice.emissions)), np.int32), np.full((len(lattice.bounds) - 1, n), -np.inf))
    _n_best_paths(*lattice, *ranked)
    return ranked


@kernel
def _n_best_paths(
    bounds: np.ndarray, emissions: np.ndarray, transitions: np.ndarray, paths: np.ndarray, scores: np.ndarray
) -> None:
    best = np.empty((longest_sequence(bounds), transitions.shape[1]))
    turns = np.zeros((len(paths), 3), np.int64)
    for sequence in range(len(scores)):
        start, end = bounds[sequence], bounds[sequence + 1]
        if end == start:
            scores[sequence, 0] = 0
        else:
            steps = transitions[step_into(transitions, start) :]
            _best_prefixes(emissions[start:end], steps, best)
            _enumerate(best[: end - start], steps, turns, paths[:, start:end], scores[sequence])


@step
def _best_prefixes(emissions: np.ndarray, transitions: np.ndarray, best: np.ndarray) -> None:
    """best[t, j] is the score of the best path from the start to label j at t."""
    for position in range(len(emissions)):
        steps = transitions[step_into(transitions, position)]
        for label in range(len(steps)):
            top = -np.inf if position else 0.0
            for before in range(len(steps) if position else 0):
                top = max(top, best[position - 1, before] + steps[before, label])
            best[position, label] = top + emissions[position, label]


@step
def _enumerate(
    best: np.ndarray, transitions: np.ndarray, turns: np.ndarray, paths: np.ndarray, scores: np.ndarray
) -> None:
    """`turns` and `scores` hold the paths found so far and then, in order, the best candidates for the rest."""
    length, labels = best.shape
    for label in range(labels):
        _offer(turns, scores, -1, length - 1, label, best[length - 1, label])
    for rank in range(len(scores)):
        if scores[rank] == -np.inf:
            return
        turn = turns[rank, _POSITION]
        for position in range(turn + 1, length):
            paths[rank, position] = paths[turns[rank, _PARENT], position]
        paths[rank, turn] = turns[rank, _LABEL]
        for position in range(turn - 1, -1, -1):
            steps = transitions[step_into(transitions, position + 1), :, paths[rank, position + 1]]
            top, winner = -np.inf, 0
            for label in range(labels):
                if best[position, label] + steps[label] > top:
                    top, winner = best[position, label] + steps[label], label
            paths[rank, position] = winner
            for label in range(labels):
                if label != winner:
                    loss = top - (best[position, label] + steps[label])
                    _offer(turns, scores, rank, position, label, scores[rank] - loss)


@inline
def _offer(turns: np.ndarray, scores: np.ndarray, parent: int, position: int, label: int, score: float) -> None:
    """Insert a candidate in its place, unless enough better ones are known."""
    place = len(scores) - 1
    if score > scores[place]:
        while place and score > scores[place - 1]:
            scores[place] = scores[place - 1]
            for column in range(turns.shape[1]):
                turns[place, column] = turns[place - 1, column]
            place -= 1
        scores[place] = score
        turns[place, _PARENT], turns[place, _POSITION], turns[place, _LABEL] = parent, position, label
