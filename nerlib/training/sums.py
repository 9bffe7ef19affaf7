"""Summing the gradients of shards. A shard reads only some rows of the weights, so only those are passed on."""

from collections.abc import Callable, Iterable
from itertools import repeat
from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import kernel
from nerlib.compiled.vectors import prefetch

LOOK_AHEAD = 16  # rows
_ROWS_A_TASK = 1 << 15


class Partial(NamedTuple):
    """The loss and gradient of some shards."""

    loss: float
    rows: np.ndarray  # uint32, in order
    values: np.ndarray  # float64[rows, labels]


def sum_partials(partials: Iterable[Partial], rows: int, labels: int) -> Partial:
    """Takes one at a time, so that memory goes by the table of [rows, labels] and not by their number."""
    loss, total, used = 0.0, np.zeros((rows, labels)), np.zeros(rows, bool)
    for partial in partials:
        loss += add_partials([partial], total.reshape(-1))
        used[partial.rows] = True
    return Partial(loss, np.flatnonzero(used).astype(np.uint32), total.compress(used, axis=0))


def add_partials(partials: Iterable[Partial], gradient: np.ndarray, run: Callable[..., Iterable[None]] = map) -> float:
    """Add them, in order, to a flat table. Returns their loss. `run` may be a thread pool's `map`."""
    loss = 0.0
    for partial in partials:
        loss += partial.loss
        edges = range(_ROWS_A_TASK, len(partial.rows), _ROWS_A_TASK)
        list(run(_add_rows, np.split(partial.rows, edges), np.split(partial.values, edges), repeat(gradient)))
    return loss


@kernel
def _add_rows(rows: np.ndarray, values: np.ndarray, gradient: np.ndarray) -> None:
    labels = values.shape[1]
    for at, row in enumerate(rows):
        ahead = rows[min(at + LOOK_AHEAD, len(rows) - 1)] * labels
        prefetch(gradient, ahead)
        prefetch(gradient, ahead + labels - 1)
        totals = gradient[row * labels :]
        for label in range(labels):
            totals[label] += values[at, label]
