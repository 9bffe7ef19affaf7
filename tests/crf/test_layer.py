import itertools

import numpy as np
import pytest

from nerlib import NerlibError, crf_decode, crf_log_likelihood

LENGTHS = np.array([4, 0, 1, 3])


@pytest.fixture
def batch():
    random = np.random.default_rng(0)
    return random.normal(0, 2, (4, 4, 3)), random.integers(0, 3, (4, 4)), random.normal(0, 2, (3, 3))


def path_scores(emissions, transitions):
    return {
        path: sum(emissions[range(len(path)), path]) + sum(transitions[step] for step in itertools.pairwise(path))
        for path in itertools.product(range(len(transitions)), repeat=len(emissions))
    }


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("spread", [1, 1e4])
def test_agrees_with_every_path_enumerated(batch, dtype, spread):
    emissions, tags, transitions = (batch[0] * spread).astype(dtype), batch[1], (batch[2] * spread).astype(dtype)
    likelihoods = crf_log_likelihood(emissions, tags, LENGTHS, transitions)
    paths, best = crf_decode(emissions, transitions, LENGTHS)
    assert likelihoods.dtype == best.dtype == dtype
    for row, length in enumerate(LENGTHS):
        scores = path_scores(emissions[row, :length], transitions)
        expected = scores[tuple(tags[row, :length])] - np.logaddexp.reduce(np.float64(list(scores.values())))
        assert likelihoods[row] == pytest.approx(expected, abs=1e-5 * spread)
        assert paths[row].tolist() == [*max(scores, key=scores.get), *[0] * (4 - length)]
        assert best[row] == pytest.approx(max(scores.values()), abs=1e-5 * spread)


def test_an_unknown_tag_is_summed_over(batch):
    emissions, tags, transitions = batch

    def probability(tag):
        tags[:, 0] = tag
        return np.exp(crf_log_likelihood(emissions, tags, LENGTHS, transitions))[LENGTHS > 0]

    assert probability(-1) == pytest.approx(sum(map(probability, range(3))))


def test_padding_is_not_read(batch):
    emissions, tags, transitions = batch
    clean = crf_log_likelihood(emissions, tags, LENGTHS, transitions)
    padding = np.arange(4) >= LENGTHS[:, None]
    emissions[padding], tags[padding] = np.nan, -100
    assert (crf_log_likelihood(emissions, tags, LENGTHS, transitions) == clean).all()


def test_a_forbidden_step_is_never_decoded_and_has_no_probability():
    emissions, transitions = [[[5, 0], [0, 4]]], [[0, -np.inf], [0, 0]]
    assert crf_decode(emissions, transitions, [2])[0].tolist() == [[0, 0]]
    assert crf_log_likelihood(emissions, [[0, 1]], [2], transitions).tolist() == [-np.inf]


def test_an_empty_batch():
    assert crf_log_likelihood(np.zeros((0, 5, 2)), np.zeros((0, 5), int), [], np.eye(2)).shape == (0,)
    assert crf_decode(np.zeros((0, 5, 2)), np.eye(2), [])[0].shape == (0, 5)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"emissions": np.zeros((2, 3))}, "batch, time, labels"),
        ({"emissions": np.full((1, 2, 3), np.nan)}, "NaN"),
        ({"transitions": np.full((3, 3), np.inf)}, "inf"),
        ({"transitions": np.zeros((5, 5))}, r"shape \(3, 3\)"),
        ({"lengths": [3]}, "from 0 to 2"),
        ({"lengths": [-1]}, "from 0 to 2"),
        ({"lengths": [[True, True]]}, "1 integers"),
        ({"tags": [[0, 3]]}, "from 0 to 2"),
        ({"tags": [[0, -100]]}, "-1 if unknown"),
        ({"tags": [[0.0, 1.0]]}, "integers"),
        ({"tags": [[0]]}, r"shape \(1, 2\)"),
    ],
)
def test_bad_arguments_are_named(change, message):
    good = {"emissions": np.zeros((1, 2, 3)), "tags": [[0, 1]], "lengths": [2], "transitions": np.zeros((3, 3))}
    with pytest.raises(NerlibError, match=message):
        crf_log_likelihood(**good | change)
