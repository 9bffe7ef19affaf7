import itertools

import numpy as np
import pytest

import nerlib
from nerlib.crf.lattice import Lattice, widen
from nerlib.crf.nbest import n_best_paths
from nerlib.crf.viterbi import best_paths
from nerlib.decoding import Decoder
from nerlib.errors import NerlibError


def make_lattice(emissions, transitions, bounds=None):
    bounds = np.array([0, len(emissions)]) if bounds is None else bounds
    return Lattice(bounds, widen(emissions, float), widen(transitions, float))


@pytest.mark.parametrize("n", [1, 7, 300])
@pytest.mark.parametrize("per_position", [False, True])
@pytest.mark.parametrize("tied", [False, True])
def test_n_best_agrees_with_every_path_enumerated(n, per_position, tied):
    random, bounds = np.random.default_rng(n), np.cumsum([0, 5, 0, 1, 4])
    emissions, transitions = random.normal(size=(10, 3)), random.normal(size=(10 if per_position else 1, 3, 3))
    if tied:
        emissions, transitions = emissions.round(), transitions.round()
    transitions[:, 1, 2] = emissions[2, 0] = -np.inf
    lattice = make_lattice(emissions, transitions, bounds)
    paths, scores = n_best_paths(lattice, n)
    assert paths[0].tolist() == best_paths(lattice)[0].tolist()
    steps = np.broadcast_to(transitions, (10, 3, 3))
    for found, (start, end) in zip(scores, itertools.pairwise(bounds), strict=True):
        at = np.arange(start, end)
        every = {
            path: emissions[at, list(path)].sum() + steps[at[1:], list(path[:-1]), list(path[1:])].sum()
            for path in itertools.product(range(3), repeat=end - start)
        }
        expected = sorted((score for score in every.values() if score > -np.inf), reverse=True)[:n]
        assert found[found > -np.inf].tolist() == pytest.approx(expected)
        assert [every.pop(tuple(path[start:end])) for path in paths[: len(expected)]] == pytest.approx(expected)


@pytest.fixture
def two_by_two():
    return Decoder(make_lattice(np.log([[1.0, 2.0], [1.0, 3.0]]), np.zeros((1, 2, 2))), "XY")


def test_ten_best_of_four_paths(two_by_two):
    paths = two_by_two.nbest(10)
    assert ["".join(path.labels) for path in paths] == ["YY", "XY", "YX", "XX"]
    assert [path.probability for path in paths] == pytest.approx([6 / 12, 3 / 12, 2 / 12, 1 / 12])
    assert two_by_two.path("YX").probability == pytest.approx(2 / 12)
    assert two_by_two.marginals()[1] == pytest.approx({"X": 1 / 4, "Y": 3 / 4})


def test_probabilities_are_conditional_on_pins(two_by_two):
    pinned = two_by_two.pin({-1: "X"})
    assert [path.probability for path in pinned.nbest(10)] == pytest.approx([2 / 3, 1 / 3])
    assert pinned.path("YY") == (["Y", "Y"], 0, -np.inf)
    assert two_by_two.best().labels == ["Y", "Y"]


@pytest.mark.parametrize(
    ("method", "argument", "message"),
    [
        ("pin", {2: "X"}, "no position 2"),
        ("pin", {0: "Z"}, "no label 'Z'"),
        ("path", "X", "1 labels"),
        ("nbest", 0, "1 to"),
    ],
)
def test_refusals(two_by_two, method, argument, message):
    with pytest.raises(NerlibError, match=message):
        getattr(two_by_two, method)(argument)


def test_a_long_sequence_of_extreme_scores_stays_finite():
    random = np.random.default_rng(0)
    decoder = Decoder(make_lattice(random.choice([-1e4, 1e4], (100_000, 3)), random.normal(size=(1, 3, 3))), "XYZ")
    paths = decoder.nbest(3)
    assert len({tuple(path.labels) for path in paths}) == 3
    assert all(-np.inf < path.log_probability < 0 for path in paths)
    assert np.allclose([sum(row.values()) for row in decoder.marginals()], 1)


def test_pins_on_raw_text_obey_the_scheme():
    tagger = nerlib.load()
    decoder = tagger.decode("去华为")
    obeying = [path.labels for path in decoder.nbest(10_000) if path.labels[1] == "B-ORG"]
    assert decoder.tokens == ["去", "华", "为"]
    assert decoder.pin({1: "B-ORG"}).best().labels == obeying[0]
    assert {labels[2] for labels in obeying} == {"E-ORG"}
    with pytest.raises(NerlibError, match="no labelling"):
        decoder.pin({0: "B-PER", 1: "I-LOC"})
    assert tagger.decode("").nbest(3) == [([], 1, 0)]
    with pytest.raises(NerlibError, match="same columns"):
        tagger.decode([["去", "v"], ["华"]])
