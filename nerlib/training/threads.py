"""L-BFGS over shards that are in memory."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue

import numpy as np

from nerlib.compiled.kernels import kernel
from nerlib.cores import thread_count
from nerlib.crf.encoded import flat_table
from nerlib.crf.lattice import Mask
from nerlib.training.gradient import Shard, add_gradient
from nerlib.training.lbfgs import Lbfgs, LbfgsSettings
from nerlib.training.limits import release_memory
from nerlib.training.scaling import choose_scales, rows_used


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
    """The float32 weights, [rows, labels], that minimise the shards' penalised loss from `start`. `mask` is float64.

    Args:
        trainable: booleans that broadcast to the weights; the others keep their values.
        report: called with 0 at the start and with each iteration's number, and with the objective and the weights,
            which later change in place. True stops the training.
    """
    scales = choose_scales((rows_used(shard, *start.shape) for shard in shards), len(start))
    optimiser = Lbfgs.starting_at(start, scales * (True if trainable is None else trainable), settings)
    for objective in iterate(optimiser, shards, mask, thread_count(workers)):
        if report and report(optimiser.iterations, objective, optimiser.weights):
            break
    return optimiser.weights


def iterate(optimiser: Lbfgs, shards: Sequence[Shard], mask: Mask, threads: int) -> Iterator[float]:
    """Run the optimiser to its end, giving the objective at each point that it accepts.

    For each shard but the first, a thread sums the gradient in a table of its own. In the shards' order, the rows that
    each used are then moved to the total: so memory goes by the threads, and the result by the shards.
    """
    release_memory()
    shape = optimiser.shape
    used = [rows_used(shard, *shape).rows for shard in shards]
    gradient, tables = flat_table(*shape, np.float64), SimpleQueue[np.ndarray]()
    for _ in range(min(threads, len(shards) - 1)):
        tables.put(flat_table(*shape, np.float64))

    def add_shard(number: int, point: np.ndarray, before: Future[float]) -> float:
        """The loss of the shards up to this one."""
        table = tables.get()
        try:
            loss = add_gradient(shards[number], point, mask, table) + before.result()
            _move_rows(table, used[number], shape[1], gradient)
            return loss
        finally:
            tables.put(table)

    with ThreadPoolExecutor(threads) as pool:
        while not optimiser.done:
            point = optimiser.point
            loss = pool.submit(add_gradient, shards[0], point, mask, gradient)
            for number in range(1, len(shards)):
                loss = pool.submit(add_shard, number, point, loss)
            if optimiser.advance(loss.result(), gradient, pool):
                yield optimiser.objectives[-1]


@kernel
def _move_rows(table: np.ndarray, rows: np.ndarray, labels: int, gradient: np.ndarray) -> None:
    for row in rows:
        for at in range(np.uint64(row * labels), np.uint64(row * labels + labels)):
            gradient[at] += table[at]
            table[at] = 0
