"""Carrying out a plan on this machine's threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from nerlib.dataset import Dataset
from nerlib.features.index import TemplateIndex
from nerlib.memory import drain, release_memory
from nerlib.model import Model
from nerlib.training.checkpoint import Checkpoint
from nerlib.training.defaults import is_large
from nerlib.training.dev import DevSet
from nerlib.training.examples import Part, deal
from nerlib.training.gradient import Shard
from nerlib.training.plan import Plan
from nerlib.training.progress import Progress
from nerlib.training.threads import compact_all, iterate


@dataclass
class State:
    """What a checkpoint holds."""

    progress: Progress
    passes: int  # at most
    optimiser: Any = None  # an `Lbfgs`, or the online trainer's table
    calibration: tuple[float, float] | None = None  # set when the held-out texts have served, and are put back


def fit_plan(
    plan: Plan,
    parts: Sequence[Part],
    dev: Sequence[Dataset],
    checkpoint: Checkpoint,
    threads: int,
    report: Callable[[str], None],
) -> Model:
    options, preparer, put_back = plan.options, plan.preparer, []
    if plan.held_share:
        parts, held = zip(*map(plan.hold_out, parts), strict=True)
        dev = [part.dataset for part in held if len(part.dataset)]
        put_back = list(held) if dev and options.algorithm == "online" and not is_large(plan.surveys) else []
    release_memory()
    dealt = deal(parts, options.shards)
    with ThreadPoolExecutor(threads) as pool:
        features = plan.select_features(list(pool.map(preparer.count, sum(dealt, put_back))))
        index = features.features
        report(plan.describe(index))
        release_memory()
        dealt = [
            real + copies for real, copies in zip(dealt, deal(plan.swapped_copies(parts), len(dealt)), strict=True)
        ]
        shards = list(pool.map(partial(preparer.encode, index=index), dealt))
    del dealt
    busy = min(threads, len(shards)) if options.algorithm == "lbfgs" else 1
    plan.require_room(index, max(shard.longest for shard in shards), busy)

    fit = partial(_fit, plan, index, checkpoint=checkpoint, threads=threads, report=report)
    state = checkpoint.load(report) or State(Progress(options.patience), options.max_iterations)
    if (calibration := state.calibration) is None:
        network = plan.make_network(features, fit(shards, DevSet(dev, preparer, index) if dev else None, state))
        calibration = plan.calibrate(network, dev)
        report(state.progress.outcome())
        if not put_back:
            return plan.make_model(network, calibration, state.progress.iterations)
        state = State(Progress(0), len(state.progress.lines), calibration=calibration)
    report(f"Training again for {state.passes} iterations, with the held-out texts put back")
    weights = fit([*shards, preparer.encode(put_back, index)], None, state)
    return plan.make_model(plan.make_network(features, weights), calibration, state.passes)


def _fit(
    plan: Plan,
    index: TemplateIndex,
    shards: list[Shard],
    dev: DevSet | None,
    state: State,
    checkpoint: Checkpoint,
    threads: int,
    report: Callable[[str], None],
) -> np.ndarray:
    progress = state.progress
    if plan.options.algorithm == "lbfgs":
        compacts, scales = compact_all(drain(shards), index.row_count(plan.labels), plan.labels)
        optimiser = state.optimiser = state.optimiser or plan.start_lbfgs(index, scales)
        losses = (loss for loss in iterate(optimiser, compacts, plan.mask(np.float64), threads) if optimiser.iterations)
        size = optimiser.size
    else:
        optimiser = online = plan.start_online(index, state.passes)
        if state.optimiser is not None:
            online.table[:], online.passes_done = state.optimiser, len(progress.lines)
        state.optimiser, size = online.table, online.table.nbytes
        losses = (online.run_pass(shards) for _ in range(online.passes_done, state.passes))
    for loss in losses:
        report(progress.note(loss, optimiser.weights, dev))
        if progress.should_stop:
            break
        checkpoint.save_if_due(state, size)
    state.optimiser = None
    return progress.choose(optimiser.weights)
