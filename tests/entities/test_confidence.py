import itertools

import numpy as np
import pytest

from nerlib.crf.lattice import Lattice, make_mask, widen
from nerlib.crf.viterbi import best_paths
from nerlib.entities.confidence import calibrate, certainty, fit_calibration
from nerlib.entities.scheme import Scheme


@pytest.mark.parametrize("scheme", [Scheme.bioes(["X", "Y"]), Scheme(["O", "B-X", "I-X", "B-Y", "I-Y"])])
@pytest.mark.parametrize("seed", range(3))
def test_a_score_is_the_share_of_paths_that_hold_the_entity(scheme, seed):
    random, labels, bounds = np.random.default_rng(seed), len(scheme.labels), np.array([0, 4])
    mask = make_mask(labels, np.float32, scheme.mask())
    emissions = widen(random.normal(size=(4, labels)), np.float32)
    emissions[0] += mask.first
    emissions[-1] += mask.last
    transitions = widen(random.normal(size=(1, labels, labels)), np.float32) + mask.steps
    lattice = Lattice(bounds, emissions, transitions)
    best, _ = best_paths(lattice)
    spans = scheme.spans(best, bounds)

    paths = np.array(list(itertools.product(range(labels), repeat=4)), np.int32)
    shares = np.exp(emissions[range(4), paths].sum(1) + transitions[0, paths[:, :-1], paths[:, 1:]].sum(1))
    shares /= shares.sum()
    spelled = [set(zip(*scheme.spans(path, bounds), strict=True)) for path in paths]
    expected = [shares[[span in each for each in spelled]].sum() for span in zip(*spans, strict=True)]
    probabilities, lowest = certainty(lattice, best, spans, scheme)
    assert expected and probabilities == pytest.approx(expected, rel=1e-4)
    assert lowest[0] == pytest.approx(min(shares[paths[:, at] == best[at]].sum() for at in range(4)), rel=1e-4)


def test_calibration_undoes_overconfidence():
    random = np.random.default_rng(0)
    true = random.uniform(0.05, 0.99, 20_000)
    claimed = calibrate(true, 2.0, 1.0)
    assert calibrate(claimed, *fit_calibration(claimed, random.random(len(true)) < true)) == pytest.approx(
        true, abs=0.02
    )


def test_calibration_without_data_changes_nothing():
    assert fit_calibration(np.empty(0), np.empty(0)) == (1, 0)
