"""The Beam transform that does tasks. Only tasks pass between stages: each is read, tagged and written in one."""

import threading
import uuid
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from functools import lru_cache

import apache_beam as beam
import pyarrow as pa

from nerlib.errors import NerlibError
from pipeline.cancelling import cancellable
from pipeline.job.counts import Counts
from pipeline.job.folder import Folder
from pipeline.job.parts import Block, PartMaker, read_blocks
from pipeline.job.plan import Task
from pipeline.job.settings import Settings
from pipeline.metrics import publish

_FEWEST_REJECTS = 1000  # to give up early
_starting = threading.Lock()


class DoTasks(beam.PTransform):
    """Takes pairs of a task and the schema of the input's fields.

    Args:
        threads: how many parts each worker process tags at once.
        input_bytes: the size of the whole input, if the job is to give up once too many rejects are certain.
    """

    def __init__(self, settings: Settings, threads: int, input_bytes: int | None) -> None:
        super().__init__()
        self._worker = _Worker(settings, threads, input_bytes)

    def expand(self, tasks: beam.PCollection) -> beam.PCollection:
        return tasks | "Spread" >> beam.Reshuffle() | "Tag" >> beam.ParDo(self._worker)


class _Crew:
    """The threads that all of a process's workers hand blocks to, so that one file or uneven shares idle no core."""

    def __init__(self, threads: int) -> None:
        # One more block than cores is under way, as each spends some time waiting for the disk.
        self.pool = ThreadPoolExecutor(threads + 1)
        self.room = threading.Semaphore(threads + 1)
        self.cores = threading.Semaphore(threads)
        self._counts = Counts()
        self._counting = threading.Lock()

    def add(self, counts: Counts) -> Counts:
        with self._counting:
            self._counts = Counts.total([self._counts, counts])
            return self._counts


@lru_cache(maxsize=1)
def _crew(run: uuid.UUID, threads: int) -> _Crew:
    return _Crew(threads)


class _Worker(beam.DoFn):
    def __init__(self, settings: Settings, threads: int, input_bytes: int | None) -> None:
        self._settings, self._threads, self._input_bytes = settings, threads, input_bytes
        self._run = uuid.uuid4()

    def setup(self) -> None:
        self._tagger = self._settings.tagger.load()
        with _starting:
            self._crew = _crew(self._run, self._threads)

    def start_bundle(self) -> None:
        self._underway: list[Future[Counts]] = []

    def process(self, element: tuple[Task, pa.Schema]) -> None:
        task, carried = element
        folder, maker = Folder(self._settings.output), PartMaker(self._settings, carried, self._tagger)
        with cancellable() as check:
            blocks, is_last = read_blocks(task, self._settings), False
            while not is_last:
                # A block is read only once there is room for it, which bounds memory.
                with ExitStack() as room:
                    room.enter_context(self._crew.room)
                    check()
                    self._collect()
                    block = next(blocks)
                    is_last = block.is_last
                    if block.counts.failures or not (folder.exists(block.name.within()) and folder.receipt(block.name)):
                        self._underway.append(self._crew.pool.submit(self._commit, maker, block, room.pop_all()))

    def finish_bundle(self) -> None:
        wait(self._underway)
        self._collect()

    def _commit(self, maker: PartMaker, block: Block, room: ExitStack) -> Counts:
        with room, cancellable() as check:
            try:
                counts = maker.commit(block, self._crew.cores, check)
            except OSError as error:
                raise NerlibError(
                    f"{error.filename or self._settings.output}: {error.strerror or error}; "
                    "when that is put right, the same command resumes the job"
                ) from None
            self._check_rejects(self._crew.add(counts))
            return counts

    def _check_rejects(self, seen: Counts) -> None:
        """Gives up if the rejects so far are twice what the whole input, at this size of record, would be allowed."""
        if self._input_bytes and seen.rejects >= _FEWEST_REJECTS:
            expected = (seen.rows + seen.rejects) * self._input_bytes / max(seen.input_bytes, 1)
            if seen.rejects > 2 * self._settings.max_rejects * expected and seen.input_bytes < self._input_bytes:
                raise NerlibError(f"stopped early: {self._settings.too_many_rejects(seen)}")

    def _collect(self) -> None:
        """Raises the errors of finished parts and publishes their counts, which only Beam's own thread can do."""
        for future in [future for future in self._underway if future.done()]:
            self._underway.remove(future)
            counts = future.result()
            publish(counts.rows, counts.characters, counts.entities.total(), counts.rejects)
