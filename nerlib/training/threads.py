"""L-BFGS over shards that are in memory."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from nerlib.crf.encoded import flatten, table_rows
from nerlib.crf.lattice import Mask
from nerlib.training.gradient import Shard, add_gradient
from nerlib.training.lbfgs import Lbfgs, LbfgsSettings


def fit_lbfgs(
    shards: Sequence[Shard],
    start: np.ndarray,
    mask: Mask,
    settings: LbfgsSettings,
    *,
    trainable: np.ndarray | None = None,
    workers: int | None = None,
    report: Callable[[int, float, np.ndarray], bool | None] | None = None,
) -> np.ndarray:
    """The weights, [rows, labels], that minimise the shards' penalised loss from `start`. `mask` is float64.

    Args:
        trainable: booleans that broadcast to the weights; the others keep their values.
        report: called after each iteration with its number, the objective and the weights. True stops the training.
    """
    labels = start.shape[1]
    counts = sum(np.bincount(shard.encoded.singles.rows, minlength=len(start)) for shard in shards) + np.zeros(
        len(start)
    )
    counts[:labels] = sum(len(shard.labels) for shard in shards) / labels
    scales = np.ones(start.shape) / np.sqrt(1 + counts)[:, np.newaxis] * (True if trainable is None else trainable)
    optimiser = Lbfgs(flatten(start, np.float64), flatten(scales, np.float64), settings)
    with ThreadPoolExecutor(workers or os.cpu_count()) as pool:
        while not optimiser.done:
            losses, gradients = zip(
                *pool.map(partial(_evaluate, weights=optimiser.point, mask=mask), shards), strict=True
            )
            accepted = optimiser.advance(sum(losses), sum(gradients))
            if (
                accepted
                and report
                and report(optimiser.iterations, optimiser.objectives[-1], table_rows(optimiser.weights, labels))
            ):
                break
    return table_rows(optimiser.weights, labels)


def _evaluate(shard: Shard, weights: np.ndarray, mask: Mask) -> tuple[float, np.ndarray]:
    gradient = np.zeros_like(weights)
    return add_gradient(shard, weights, mask, gradient), gradient
