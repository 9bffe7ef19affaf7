import numpy as np
import pytest

from nerlib.crf.encoded import Encoded, Features, build_lattice, flatten, no_features, table_rows
from nerlib.crf.forward_backward import posteriors
from nerlib.crf.lattice import make_mask
from nerlib.training.compact import shard_gradient
from nerlib.training.gradient import Shard
from nerlib.training.sums import add_partials
from nerlib.training.threads import compact_all

POSITIONS = 9


def add_gradient(shard, weights, mask, gradient):
    (own,), _ = compact_all([shard], *table_rows(weights, len(mask.steps)).shape)
    return add_partials([shard_gradient(own, weights, mask)], gradient)


def random_problem(labels, pairs, partial):
    random = np.random.default_rng(labels)

    def features(rows):
        offsets = np.cumsum([0, *random.integers(0, 4, POSITIONS)])
        return Features(offsets, random.choice(rows, offsets[-1]).astype(np.uint32), random.normal(size=offsets[-1]))

    singles = features(labels + np.array([0, 1, 3]))  # No shard uses every row.
    steps = features([labels + 4, 2 * labels + 4]) if pairs else no_features(POSITIONS)
    gold = random.integers(0, labels, POSITIONS).astype(np.int32)
    choices = np.array([np.ones(labels, bool), np.arange(labels) != 1])
    if partial:
        gold[[1, 5, 6]] = ~0, ~1, ~0
    shard = Shard(Encoded(np.array([0, 4, 4, 5, 9]), singles, steps), gold, choices, np.array([1, 1, 0.5, 2]))
    return shard, flatten(random.normal(size=(3 * labels + 4, labels)), float), make_mask(labels, float)


@pytest.mark.parametrize("labels", [2, 9])
@pytest.mark.parametrize("pairs", [False, True])
@pytest.mark.parametrize("partial", [False, True])
def test_gradient_matches_finite_differences(labels, pairs, partial):
    shard, weights, mask = random_problem(labels, pairs, partial)
    gradient, ignored = np.zeros_like(weights), np.zeros_like(weights)
    add_gradient(shard, weights, mask, gradient)
    nudges = np.eye(len(weights)) * 1e-6
    slopes = [
        add_gradient(shard, weights + nudge, mask, ignored) - add_gradient(shard, weights - nudge, mask, ignored)
        for nudge in nudges
    ]
    assert table_rows(gradient, labels).any()
    assert gradient == pytest.approx(np.array(slopes) / 2e-6, abs=1e-6)


@pytest.mark.parametrize("count", [1 << 16, (1 << 16) + 1])
def test_rows_either_side_of_16_bits_each_get_their_own_gradient(count):
    rows = 2 + 3 * np.arange(count - 2, dtype=np.uint32)
    positions = np.arange(len(rows) + 1)
    encoded = Encoded(positions, Features(positions, rows, np.empty(0)), no_features(len(rows)))
    gold = (rows % 2).astype(np.int32)
    weights, gradient = (flatten(np.zeros((3 * count, 2)), float) for _ in range(2))
    add_gradient(
        Shard(encoded, gold, np.ones((1, 2), bool), np.ones(len(rows))), weights, make_mask(2, float), gradient
    )
    assert np.array_equal(table_rows(gradient, 2)[rows], 0.5 - np.eye(2)[gold])
    assert np.count_nonzero(gradient) == 2 * len(rows)


@pytest.mark.parametrize("partial", [False, True])
def test_loss_is_minus_the_log_probability_of_the_allowed_paths(partial):
    shard, weights, mask = random_problem(3, True, partial)
    lattice = build_lattice(shard.encoded, weights, mask)
    everything = posteriors(lattice).log_totals
    for position, label in enumerate(shard.labels):
        allowed = shard.choices[~label] if label < 0 else np.arange(3) == label
        lattice.emissions[position, :3][~allowed] = -np.inf
    expected = (everything - posteriors(lattice).log_totals) @ shard.weights
    assert add_gradient(shard, weights, mask, np.zeros_like(weights)) == pytest.approx(expected)
