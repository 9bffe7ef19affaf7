from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from nerlib.crf.encoded import flatten, table_rows
from nerlib.crf.lattice import make_mask
from nerlib.entities.scheme import Scheme
from nerlib.features.counting import merge_counts
from nerlib.features.templates import parse_templates
from nerlib.formats.labelled import to_datasets
from nerlib.training.compact import shard_gradient
from nerlib.training.examples import Part, Preparer, deal
from nerlib.training.lbfgs import Lbfgs, LbfgsSettings
from nerlib.training.sums import add_partials, sum_partials
from nerlib.training.threads import compact_all, fit_lbfgs


def minimise(optimiser, curvatures, centres):
    """Of a quadratic loss, whose penalised optimum has a closed form."""
    with ThreadPoolExecutor(2) as pool:
        while not optimiser.done:
            away = table_rows(optimiser.point, centres.shape[1]) - centres
            optimiser.advance((curvatures * away**2).sum() / 2, flatten(curvatures * away, float), pool)
    return optimiser.weights


@pytest.mark.parametrize("rows", [7, 50_000])
@pytest.mark.parametrize(("l1", "l2"), [(0, 0), (0, 0.5), (1, 0), (1, 0.5)])
@pytest.mark.parametrize("anchored", [False, True])
def test_it_finds_the_optimum_and_leaves_fixed_weights_alone(rows, l1, l2, anchored):
    random = np.random.default_rng(0)
    curvatures, (centres, start) = random.uniform(0.5, 8, (rows, 3)), random.normal(size=(2, rows, 3))
    scales = np.array([1, 0.3, 0])
    optimiser = Lbfgs.starting_at(start, scales, LbfgsSettings(l1, l2, 200, 1e-12), anchored=anchored)
    origin = start * anchored
    pull = curvatures * (centres - origin)
    expected = origin + np.sign(pull) * np.maximum(abs(pull) - l1, 0) / (curvatures + 2 * l2)
    expected[:, 2] = start[:, 2]
    weights = minimise(optimiser, curvatures, centres)
    assert abs(weights - expected).max() < 2e-3
    assert (np.diff(optimiser.objectives) <= 0).all()
    assert np.mean((weights == 0) == (expected == 0)) > 0.999


def test_it_stops_at_once_on_the_optimum():
    optimiser = Lbfgs.starting_at(np.zeros((2, 3)), np.ones(1), LbfgsSettings())
    assert not minimise(optimiser, np.ones((2, 3)), np.zeros((2, 3))).any()
    assert optimiser.iterations == 0


@pytest.fixture(scope="module")
def problem(invent):
    parts = [Part(*to_datasets(invent(40)), 2.0), Part(*to_datasets(invent(20, 1, ["PER"])))]
    templates = parse_templates("U0:%x[0,char]\nU1:%x[-1,char]/%x[0,char]\nB2:%x[0,class]\nB", "test")
    preparer = Preparer(templates, Scheme.bioes(["DRUG", "LOC", "PER"]), np.empty((0, 2), np.int32))
    index = merge_counts(list(map(preparer.count, parts))).features

    def shards(count):
        return [preparer.encode(each, index) for each in deal(parts, count)]

    return shards, np.zeros((index.row_count(13), 13)), make_mask(13, float, preparer.scheme.mask())


def test_loss_and_gradient_do_not_depend_on_the_shards_or_on_summing_in_a_tree(problem):
    shards, start, mask = problem
    weights = flatten(np.random.default_rng(0).normal(size=start.shape), np.float32)
    results = []
    for count in (1, 2, 16):
        partials = [shard_gradient(each, weights, mask) for each in compact_all(shards(count), *start.shape)[0]]
        if count == 16:
            partials = [sum_partials(each, *start.shape) for each in (partials[:5], partials[5:])]
        gradient = np.zeros(len(weights))
        results.append((add_partials(partials, gradient), gradient))
    for loss, gradient in results[1:]:
        assert loss == pytest.approx(results[0][0], rel=1e-12)
        assert np.linalg.norm(gradient - results[0][1]) < 1e-12 * np.linalg.norm(gradient)


def test_threads_change_nothing_and_shards_next_to_nothing(problem):
    shards, start, mask = problem

    def fit(count, workers):
        seen = []
        settings = LbfgsSettings(l2=0.1, max_iterations=15)
        weights = fit_lbfgs(
            shards(count), start, mask, settings, workers=workers, report=lambda *now: seen.append(now[1])
        )
        return weights, seen

    weights, objectives = fit(16, 1)
    assert len(objectives) == 16
    assert objectives[-1] < objectives[0] / 20
    assert np.array_equal(fit(16, 5)[0], weights)
    for count in (1, 2):
        assert fit(count, 2)[1] == pytest.approx(objectives, rel=1e-6)


def test_the_report_can_stop_it(problem):
    shards, start, mask = problem
    seen = []
    fit_lbfgs(shards(2), start, mask, LbfgsSettings(), report=lambda number, *_: seen.append(number) or number == 3)
    assert seen == [0, 1, 2, 3]
