"""L-BFGS over shards that are in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from nerlib.cores import thread_count
from nerlib.crf.encoded import flat_table
from nerlib.crf.lattice import Mask
from nerlib.memory import release_memory
from nerlib.training.compact import Compact, compact, shard_gradient
from nerlib.training.gradient import Shard
from nerlib.training.lbfgs import Lbfgs, LbfgsSettings
from nerlib.training.scaling import Usage, choose_scales, rows_used
from nerlib.training.sums import add_partials


def fit_lbfgs(
    shards: Iterable[Shard],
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
    compacts, scales = compact_all(shards, *start.shape)
    optimiser = Lbfgs.starting_at(start, scales * (True if trainable is None else trainable), settings)
    for objective in iterate(optimiser, compacts, mask, thread_count(workers)):
        if report and report(optimiser.iterations, objective, optimiser.weights):
            break
    return optimiser.weights


def compact_all(shards: Iterable[Shard], rows: int, labels: int) -> tuple[list[Compact], np.ndarray]:
    """The shards as `iterate` takes them, and the scales of the table's rows. Only one is ever held twice."""
    compacts = []

    def note(shard: Shard) -> Usage:
        release_memory()
        usage = rows_used(shard, rows, labels)
        compacts.append(compact(shard, usage.rows))
        return usage

    return compacts, choose_scales(map(note, shards), rows)


def iterate(optimiser: Lbfgs, shards: Sequence[Compact], mask: Mask, threads: int) -> Iterator[float]:
    """Run the optimiser to its end, giving the objective at each point that it accepts.

    A thread adds its shard's gradient to the total once the shard before has been added: so memory goes by the
    threads, and the result by the shards.
    """
    release_memory()
    gradient = flat_table(*optimiser.shape, np.float64)

    def add_shard(shard: Compact, point: np.ndarray, before: Future[float] | None) -> float:
        """The loss of the shards up to this one."""
        partial = shard_gradient(shard, point, mask)
        return (before.result() if before else 0.0) + add_partials([partial], gradient)

    with ThreadPoolExecutor(threads) as pool:
        while not optimiser.done:
            point = optimiser.point
            loss = pool.submit(add_shard, shards[0], point, None)
            for shard in shards[1:]:
                loss = pool.submit(add_shard, shard, point, loss)
            if optimiser.advance(loss.result(), gradient, pool):
                yield optimiser.objectives[-1]
