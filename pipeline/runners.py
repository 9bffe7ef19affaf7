"""Where a job runs: on threads of this process, or on one of Beam's engines."""

import hashlib
import logging
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions, TestOptions
from apache_beam.runners.portability.fn_api_runner import FnApiRunner

from nerlib.cores import thread_count
from nerlib.errors import NerlibError
from pipeline.beam_options import check_arguments
from pipeline.cancelling import local_run
from pipeline.engines import engine_options, engine_pipeline, runs_python_here, without_step
from pipeline.files import naming, write_atomically
from pipeline.paths import is_remote

_NAMES = ("DirectRunner", "FlinkRunner", "DataflowRunner", "PrismRunner", "SparkRunner", "PortableRunner")


class Runner:
    """A checked choice of engine and options. Making one also points Beam's file systems at those options."""

    def __init__(
        self, name: str = "DirectRunner", workers: int | None = None, beam_arguments: Sequence[str] = ()
    ) -> None:
        self.name = _full_name(name)
        self.is_local = self.name == "DirectRunner"
        self.workers = thread_count(workers)
        self._arguments, shared_disk = check_arguments(beam_arguments, for_engine=not self.is_local)
        if shared_disk and self.name == "DataflowRunner":
            raise NerlibError("--shared-disk does not apply, as Dataflow's workers mount no disk of yours; use gs://")
        self._options = engine_options(self.name, workers, self._arguments)
        self._shares_disk = shared_disk or self.is_local or runs_python_here(self.name, self._options)
        self.dry_run = bool(self._options.view_as(TestOptions).dry_run)
        FileSystems.set_options(self._options)

    def require_shared(self, path: str, what: str) -> None:
        """Refuse a local path that workers cannot see. `what` names it for the user, as in "the output folder"."""
        if not self._shares_disk and not is_remote(path):
            remedy = "use gs:// or s3://, or give --shared-disk if every worker has it at the same path"
            if self.name == "DataflowRunner":
                remedy = "use a gs:// path"
            raise NerlibError(f"{path}: {what} is on this machine, where {self.name}'s workers cannot see it; {remedy}")

    def stage(self, path: str, folder: str) -> str:
        """A path at which workers can read the file `path`. A copy, if one is needed, goes under `folder`."""
        if is_remote(path):
            return path
        if self.is_local:
            return os.path.abspath(path)
        with open(path, "rb") as source, naming(folder):
            digest = hashlib.file_digest(source, "sha256").hexdigest()[:16]
            staged = FileSystems.join(folder, f"_{digest}-{os.path.basename(path)}")
            if not FileSystems.exists(staged):
                source.seek(0)
                with write_atomically(staged) as target:
                    shutil.copyfileobj(source, target)
        return staged if is_remote(staged) else os.path.abspath(staged)

    @contextmanager
    def pipeline(self, streaming: bool = False) -> Iterator[beam.Pipeline]:
        """A pipeline to build. When the block ends it is run to its end, and `pipeline.result` is set."""
        if not self.is_local:
            with engine_pipeline(self.name, self._options, streaming) as pipeline:
                yield pipeline
            return
        options = PipelineOptions(self._arguments, direct_num_workers=self.workers, direct_running_mode="in_memory")
        try:
            with _quiet_threads(), local_run(), beam.Pipeline(FnApiRunner(), options) as pipeline:
                yield pipeline
        except NerlibError as error:
            raise NerlibError(without_step(str(error))) from None


def _full_name(name: str) -> str:
    for known in _NAMES:
        if known.lower() in (name.lower(), f"{name.lower()}runner"):
            return known
    raise NerlibError(f"--runner {name} is not known; choose from {', '.join(_NAMES)}")


@contextmanager
def _quiet_threads() -> Iterator[None]:
    """Beam logs the traceback of each error that it also raises, and wrongly warns that threads are not parallel."""
    loggers = [logging.getLogger(name) for name in ("apache_beam.runners.common", FnApiRunner.__module__)]
    for logger in loggers:
        logger.disabled = True
    try:
        yield
    finally:
        for logger in loggers:
            logger.disabled = False
