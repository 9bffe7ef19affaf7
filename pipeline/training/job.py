"""The submitter's part of training on Beam: it plans, runs job after job, and writes the model."""

import os
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from nerlib.errors import NerlibError
from nerlib.formats.model_file import model_to_bytes
from nerlib.formats.writing import write_whole
from nerlib.training.checkpoint import Pace
from nerlib.training.lbfgs import Lbfgs
from nerlib.training.limits import require_writable
from nerlib.training.options import Options
from nerlib.training.plan import Inputs, Plan
from nerlib.training.progress import Progress
from nerlib.training.stored import digest
from nerlib.training.survey import survey
from pipeline.files import local_copy, write_atomically
from pipeline.paths import is_remote
from pipeline.runners import Runner
from pipeline.training.preparing import Preparation
from pipeline.training.reading import (
    BLOCK_BYTES,
    Block,
    Source,
    add_reading,
    collect_surveys,
    files_of,
    list_sources,
    read_file,
)
from pipeline.training.rounds import Rounds, is_finished, last_round, state_name
from pipeline.training.work import Work

# A job takes minutes to start on some engines; on threads, a short one reports its progress sooner.
_ROUNDS_A_JOB, _LOCAL_ROUNDS_A_JOB = 40, 10
# Flink holds network buffers for all of a job's shuffles at once, and has few by default.
_FLINK_ROUNDS_A_JOB = 10


def train_on_beam(
    runner: Runner,
    data: Sequence[str],
    output: str,
    *,
    dev: Sequence[str] = (),
    work_folder: str | None = None,
    report: Callable[[str], None] = lambda line: None,
    **keywords: Any,
) -> None:
    """`nerlib.train` with L-BFGS, for paths on any of Beam's file systems."""
    options = _check(keywords, data)
    folder = work_folder or f"{output}.work"
    runner.require_shared(folder, "the work folder (--work-folder)")
    for path in data:
        runner.require_shared(path, "the data")
    data, weights = [path if runner.is_local else _absolute(path) for path in data], options.weights_of(len(data))
    # Runs for different models may share a folder.
    everything = Work(_absolute(folder), f"nerlib-{digest(_absolute(output))[:8]}-", runner.is_local)
    if runner.dry_run:
        _build_only(runner, everything, options)
        report("The job's graph was built; nothing was run")
        return
    _require_writable(output, [*data, *dev])
    inputs, read = _read_inputs(options), everything.within("read")
    held_out = [each for path in dev for file in files_of(path) for each in read_file(file, options.reading)]

    sources, block_bytes = list_sources(data, weights), _block_bytes(everything)
    try:
        read.save("dev", held_out)
        with runner.pipeline() as pipeline:
            add_reading(pipeline, read, sources, options.reading, block_bytes)
        surveys, blocks, summary = collect_surveys(read, data, sources, options.reading.get("min_confidence", 0.0))
        report(summary)
        plan = Plan.make(options, inputs, surveys, list(map(survey, held_out)), report)
        work = everything.within(plan.identity)
        if last_round(work.saved()) is None:
            everything.clear(keep=[f"read-{name}" for name in read.saved()])
            work.save("block-bytes", block_bytes)
            _prepare(runner, plan, Preparation(read, work, blocks, plan.options.shards))
        else:
            report(f"Resuming from {folder}")
    finally:
        with suppress(NerlibError, OSError):
            read.clear()
            os.rmdir(folder)  # If bad data left it empty.
    work.clear("text-")

    features = work.load_again("features")
    report(plan.describe(features.features))
    try:
        optimiser, progress = _run_rounds(runner, work, plan.options.shards, report)
        report(progress.outcome())
        network = plan.make_network(features, progress.choose(optimiser.weights))
        model = plan.make_model(network, plan.calibrate(network, work.load("dev")), progress.iterations)
    finally:
        work.forget()
    with (write_atomically if is_remote(output) else write_whole)(output) as file:
        file.write(model_to_bytes(model))
    everything.clear()
    with suppress(OSError):
        os.rmdir(folder)
    report(f"Wrote {output}")


def _block_bytes(everything: Work) -> int | None:
    """A run is known by digests of its blocks, so an unfinished one keeps its size; None if it read whole files."""
    saved = everything.saved()
    if not any(name.endswith("-state") for name in saved):
        return BLOCK_BYTES
    return next((everything.load(name) for name in saved if name.endswith("-block-bytes")), None)


def _prepare(runner: Runner, plan: Plan, preparation: Preparation) -> None:
    try:
        preparation.work.save("plan", plan)
        with runner.pipeline() as pipeline:
            preparation.add_to(pipeline)
    except NerlibError:
        preparation.work.forget()
        preparation.work.clear()
        raise


def _rounds_a_job(runner: Runner) -> int:
    return {"DirectRunner": _LOCAL_ROUNDS_A_JOB, "FlinkRunner": _FLINK_ROUNDS_A_JOB}.get(runner.name, _ROUNDS_A_JOB)


def _run_rounds(runner: Runner, work: Work, shards: int, report: Callable[[str], None]) -> tuple[Lbfgs, Progress]:
    count, threads = _rounds_a_job(runner), runner.workers if runner.is_local else None
    pace, reported = Pace(), 0

    def checkpoint(name: str) -> None:
        work.save(name, work.load(name))
        work.clear("round-", keep=[name])

    while True:
        number = last_round([*work.saved("round-"), *work.at_hand()]) or 0
        name = state_name(number)
        optimiser, progress = state = work.load(name)
        for line in progress.lines[reported:]:
            report(line)
        reported = len(progress.lines)
        if is_finished(*state):
            return optimiser, progress
        if runner.is_local:  # Its rounds pass the state in memory.
            work.hand_over(name, state, always=True)
            pace.save_if_due(optimiser.size, partial(checkpoint, name))
        else:
            work.clear("round-", keep=[name])
        with runner.pipeline() as pipeline:
            Rounds(work, shards, optimiser.shape, number, count, threads).add_to(pipeline)


def _check(keywords: dict[str, Any], data: Sequence[str]) -> Options:
    if not data:
        raise NerlibError("no labelled data was given; name at least one file")
    if keywords.get("algorithm") == "online" or (keywords.get("family") or "crf") != "crf":
        raise NerlibError(
            "only a CRF with --algorithm lbfgs trains on Beam; leave out --runner to train on this machine"
        )
    return Options.from_keywords(keywords | {"algorithm": keywords.get("algorithm") or "lbfgs"})


def _read_inputs(options: Options) -> Inputs:
    with ExitStack() as copies:
        paths: dict[str, Any] = {
            name: str(copies.enter_context(local_copy(path)))
            for name in ("template", "user_dict", "start_from")
            if (path := getattr(options, name)) and is_remote(path)
        }
        return Inputs.read(replace(options, **paths))


def _require_writable(output: str, inputs: list[str]) -> None:
    if not is_remote(output):
        require_writable(Path(output), inputs)
    elif output in inputs or output.endswith("/"):
        raise NerlibError(f"{output}: is a folder or one of the inputs; give the name of a new file for the model")
    else:
        probe = Work(output.rpartition("/")[0], f"_nerlib-{digest(output)}-", is_local=False)
        probe.save("probe", None)
        probe.clear()


def _build_only(runner: Runner, work: Work, options: Options) -> None:
    shards = options.shards or 2
    with runner.pipeline() as pipeline:
        add_reading(pipeline, work, [Source(0, "", 0, 1.0)], options.reading, BLOCK_BYTES)
        Preparation(work, work, [Block("", 0, 0, 1, 1.0)], shards).add_to(pipeline)
        Rounds(work, shards, (0, 0), 0, _rounds_a_job(runner)).add_to(pipeline)


def _absolute(path: str) -> str:
    return path if is_remote(path) else os.path.abspath(path)
