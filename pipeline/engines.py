"""Running a pipeline on an engine such as Flink or Dataflow: its options, waiting, cancelling and its errors."""

import logging
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

import apache_beam as beam
import grpc
from apache_beam.options.pipeline_options import PipelineOptions
from apache_beam.runners.portability.flink_runner import MAGIC_HOST_NAMES
from apache_beam.runners.runner import PipelineState

from nerlib.errors import NerlibError
from pipeline.flink import FlinkJob
from pipeline.staging import build_wheel

_JAVA_PACKAGES = ("java.lang", "java.net", "java.nio", "java.util", "java.util.concurrent.atomic")
_KEEP_WORKERS_MILLIS = 60_000
_JOB_SERVER_SECONDS = 60
_UNSUPPORTED = {
    "direct_num_workers": "give --workers",
    "direct_running_mode": "local workers are always threads",
    "no_wait_until_finish": "nerlib waits for the job, to check its output",
    "output_executable_path": "nerlib submits the job itself",
    "template_location": "nerlib submits the job itself",
}
# What Beam logs that is untrue of our jobs, or that the error which ends the job says better.
_NOISE = re.compile("must be binary-compatible|[Uu]nparseable arg|Really starting|Traceback|while running '")
_STEP = re.compile(r" \[while running '.*'\]")
_EXCEPTION = re.compile(r"\b(\w+(?:Error|Exception)): (.+)")


def engine_options(name: str, workers: int | None, arguments: list[str]) -> PipelineOptions:
    """Our defaults for the engine, overruled by the user's `arguments`."""
    defaults = [f"--job_server_timeout={_JOB_SERVER_SECONDS}"]
    if name == "FlinkRunner":
        # Flink would otherwise give a whole machine one Python process, and stop it whenever it is idle.
        defaults += ["--sdk_worker_parallelism=0", f"--environment_cache_millis={_KEEP_WORKERS_MILLIS}"]
        defaults += [f"--job_server_jvm_property=--add-opens=java.base/{each}=ALL-UNNAMED" for each in _JAVA_PACKAGES]
        defaults += [f"--parallelism={workers}"] if workers else []
    elif name == "DataflowRunner":
        defaults += [f"--num_workers={workers}", f"--max_num_workers={workers}"] if workers else []
    options = PipelineOptions([*defaults, *arguments])
    if unsupported := min(_UNSUPPORTED.keys() & _values(options, drop_default=True), default=None):
        raise NerlibError(f"--{unsupported} does not apply; {_UNSUPPORTED[unsupported]}")
    _check(name, _values(options))
    return options


def _values(options: PipelineOptions, drop_default: bool = False) -> dict[str, Any]:
    return options.get_all_options(drop_default, retain_unknown_options=True)


def _check(name: str, given: dict[str, Any]) -> None:
    if name == "PortableRunner" and not given["job_endpoint"]:
        raise NerlibError("PortableRunner needs --job_endpoint HOST:PORT")
    if name != "DataflowRunner":
        return
    if missing := [f"--{option}" for option in ("project", "region", "temp_location") if not given[option]]:
        raise NerlibError(f"DataflowRunner needs {' and '.join(missing)}")
    # Given anything else, Beam would create a bucket in the project.
    if not re.match("gs://[^/]+/.", given["temp_location"]):
        raise NerlibError(f"--temp_location {given['temp_location']}: Dataflow needs gs://BUCKET/FOLDER")
    if not find_spec("apitools"):
        raise NerlibError("DataflowRunner needs Google's client libraries; install nerlib with its `gcp` extra")


def runs_python_here(name: str, options: PipelineOptions) -> bool:
    """Whether the engine calls back into this process for the work, as Prism and an embedded Flink do by default."""
    given = _values(options)
    if name == "DataflowRunner":
        return False
    if given["environment_type"]:
        return given["environment_type"] == "LOOPBACK"
    return name == "PrismRunner" or (name == "FlinkRunner" and given["flink_master"] in MAGIC_HOST_NAMES)


@contextmanager
def engine_pipeline(name: str, options: PipelineOptions, streaming: bool) -> Iterator[beam.Pipeline]:
    given = _values(options)
    packages = given["extra_packages"] or []
    if not (runs_python_here(name, options) or given["sdk_container_image"] or given["setup_file"]):
        packages = [*packages, str(build_wheel())]
        if given["dry_run"]:
            print(f"Workers would install {packages[-1]}", file=sys.stderr)
    options = PipelineOptions(options._flags, streaming=streaming, extra_packages=packages)
    with _without_noise():
        try:
            pipeline = beam.Pipeline(FlinkJob(options) if name == "FlinkRunner" else name, options)
        except ValueError as error:
            raise NerlibError(" ".join(str(error).split())) from error
        yield pipeline
        if given["dry_run"] and name != "DataflowRunner":
            pipeline.to_runner_api()  # Only Dataflow heeds --dry_run.
            return
        try:
            _run(pipeline)
        except Exception as error:
            raise NerlibError(_explain(name, error)) from error


def _run(pipeline: beam.Pipeline) -> None:
    on_interrupt = signal.getsignal(signal.SIGINT)
    pipeline.result = result = pipeline.run()
    # Beam's own handler would stop the job server that it started, and leave the job running.
    if signal.getsignal(signal.SIGINT) is not on_interrupt:
        signal.signal(signal.SIGINT, on_interrupt)
    if getattr(result, "has_job", False):
        print(f"Dataflow is running the job {result.job_id()}.", file=sys.stderr)
    try:
        state = result.wait_until_finish()
    except KeyboardInterrupt:
        try:
            _cancel(pipeline)
        except Exception:
            print("The job could not be cancelled, and may still be running: cancel it on the engine.", file=sys.stderr)
        raise
    if state not in (None, PipelineState.DONE):
        raise RuntimeError(f"it ended in the state {state}")


def _cancel(pipeline: beam.Pipeline) -> None:
    if not isinstance(pipeline.runner, FlinkJob):
        pipeline.result.cancel()
        return
    with suppress(grpc.RpcError):  # Ctrl-C in a terminal also ends the job server.
        pipeline.result.cancel()
    pipeline.runner.cancel()


def without_step(message: str) -> str:
    """A worker's message without the step's name, which Beam appends."""
    return _STEP.sub("", message)


def _explain(name: str, error: Exception) -> str:
    """One line for a failed job. An engine reports a worker's exception as text, inside tracebacks of its own."""
    if isinstance(error, grpc.FutureTimeoutError):
        return f"{name}: no job server answered; check --job_endpoint, or raise --job_server_timeout"
    text = str(error).strip() or type(error).__name__
    raised = _EXCEPTION.findall(text)
    for kind, message in raised:
        if kind == NerlibError.__name__:
            return without_step(message)
    cause = ": ".join(raised[-1]) if raised else " ".join(text.split())
    return f"The job failed on {name}: {without_step(cause)}; the engine's log has more"


@contextmanager
def _without_noise() -> Iterator[None]:
    def is_wanted(record: logging.LogRecord) -> bool:
        is_jobs_error = record.name == "root" and record.levelno >= logging.ERROR
        return not (is_jobs_error or _NOISE.search(record.getMessage()))

    handlers = list(logging.getLogger().handlers)
    for handler in handlers:
        handler.addFilter(is_wanted)
    try:
        yield
    finally:
        for handler in handlers:
            handler.removeFilter(is_wanted)
