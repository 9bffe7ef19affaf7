import itertools

import numpy as np
import pytest

from nerlib.crf.forward_backward import posteriors
from nerlib.crf.lattice import Lattice, widen
from nerlib.crf.viterbi import best_paths


def enumerate_paths(emissions, transitions):
    """The best path and its score, log Z, and the probabilities of labels and steps, from every path in turn."""
    length, labels = emissions.shape
    paths = np.array(list(itertools.product(range(labels), repeat=length)))
    at = np.arange(length)
    scores = emissions[at, paths].sum(1) + transitions[at[1:], paths[:, :-1], paths[:, 1:]].sum(1)
    log_total = np.logaddexp.reduce(scores)
    marginals, steps = np.zeros((length, labels)), np.zeros((length, labels, labels))
    for path, probability in zip(paths, np.exp(scores - log_total), strict=True):
        marginals[at, path] += probability
        steps[at[1:], path[:-1], path[1:]] += probability
    return paths[scores.argmax()], scores.max(), log_total, marginals, steps


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-9), (np.float32, 1e-5)])
@pytest.mark.parametrize("spread", [1, 30, 1e4])
@pytest.mark.parametrize("per_position", [False, True])
@pytest.mark.parametrize(
    ("labels", "lengths"), [(1, [3]), (3, [5, 0, 1, 2, 0, 4, 1, 3, 2]), (9, [1, 3]), (19, [2, 3]), (40, [2])]
)
def test_agrees_with_every_path_enumerated(labels, lengths, per_position, spread, dtype, tolerance):
    random = np.random.default_rng(labels)
    bounds = np.cumsum([0, *lengths])
    emissions = random.normal(0, spread, (bounds[-1], labels)).astype(dtype)
    transitions = random.normal(0, spread, (bounds[-1] if per_position else 1, labels, labels)).astype(dtype)
    transitions[:, :, 1:][random.random(transitions[:, :, 1:].shape) < 0.3] = -np.inf
    lattice = Lattice(bounds, widen(emissions, dtype), widen(transitions, dtype))
    path, scores = best_paths(lattice)
    found = posteriors(lattice, bounds[-1])
    everywhere = np.broadcast_to(transitions, (bounds[-1], labels, labels)).astype(float)
    close = {"abs": tolerance * spread, "rel": tolerance}

    for sequence, (start, end) in enumerate(itertools.pairwise(bounds)):
        if start == end:
            assert found.log_totals[sequence] == scores[sequence] == 0
            continue
        best, score, log_total, marginals, steps = enumerate_paths(
            emissions[start:end].astype(float), everywhere[start:end]
        )
        assert path[start:end].tolist() == best.tolist()
        assert scores[sequence] == pytest.approx(score, **close)
        assert found.log_totals[sequence] == pytest.approx(log_total, **close)
        assert found.marginals[start:end, :labels] == pytest.approx(marginals, **close)
        assert found.steps[start:end, :, :labels] == pytest.approx(steps, **close)
    assert posteriors(lattice, 1).steps[0] == pytest.approx(found.steps.sum(0), **close)


@pytest.mark.parametrize("spread", [3, 1e4])
def test_a_long_sequence_stays_finite(spread):
    random = np.random.default_rng(0)
    emissions, transitions = random.normal(0, spread, (100_000, 5)), random.normal(0, spread, (1, 5, 5))
    lattice = Lattice(np.array([0, 100_000]), widen(emissions, np.float64), widen(transitions, np.float64))
    found = posteriors(lattice)
    assert best_paths(lattice)[1][0] <= found.log_totals[0] + 1e-3 < np.inf
    assert np.allclose(found.marginals.sum(1), 1)


def test_a_lattice_with_no_path_scores_minus_infinity():
    lattice = Lattice(np.array([0, 2]), widen(np.zeros((2, 2)), float), widen(np.full((1, 2, 2), -np.inf), float))
    found = posteriors(lattice)
    assert best_paths(lattice)[1][0] == found.log_totals[0] == -np.inf
    assert not found.marginals.any()
