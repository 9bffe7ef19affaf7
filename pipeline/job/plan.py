"""The plan: which pieces of which files make each task.

Object stores cannot append, so it is a run of files, _plan/0000000.json and on, each written once. The first also has
the format's version, the options and the schema. Tasks are numbered through them all; a later file may retire some.
A task is stored as a list of pieces, each `[path, size, modified, start, end]`.
"""

import base64
import math
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from nerlib.errors import NerlibError
from pipeline.job.folder import PLAN, Folder
from pipeline.reading.chunks import Piece, split, weight
from pipeline.reading.layout import ReadOptions
from pipeline.reading.sources import Source

VERSION = 1
SMALLEST_PART, LARGEST_PART = 1 << 20, 32 << 20  # in bytes of input
_SMALLEST_SLOW_PART = 1 << 15  # for a neural model
_FEWEST_PARTS = 32
_MOST_FILES = 2000  # in one task


class Task(NamedTuple):
    number: int
    part_bytes: int  # about how much of its input goes into one part
    pieces: list[Piece]


class Plan:
    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._files = 0
        self.options: dict[str, Any] | None = None
        self.schema = pa.schema([])  # of the input's own fields
        self.tasks: dict[int, Task] = {}  # those that are not retired
        self.task_count = 0  # the retired ones too
        self.refresh()

    def refresh(self) -> None:
        """Reads what has been appended."""
        while self._folder.exists(self._next_name()):
            entry = self._folder.read_json(self._next_name())
            if not self._files:
                if entry.get("version") != VERSION:
                    raise NerlibError(
                        f"{self._folder.root} was written by another version of nerlib; use that one, or --overwrite"
                    )
                self.options = entry["options"]
                self.schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(entry["schema"])))
            for number in entry["retired"]:
                del self.tasks[number]
            for stored in entry["tasks"]:
                pieces = [Piece(Source(*source), start, end) for *source, start, end in stored]
                self.tasks[self.task_count] = Task(self.task_count, entry["part_bytes"], pieces)
                self.task_count += 1
            self._files += 1

    def begin(self, options: dict[str, Any], schema: pa.Schema) -> None:
        stored = base64.b64encode(schema.serialize()).decode()
        self._append({"version": VERSION, "options": options, "schema": stored, "retired": [], "tasks": []})

    def extend(self, sources: list[Source], options: ReadOptions, retired: Collection[int], is_slow: bool) -> None:
        """Adds tasks for the files. They are small enough to keep many cores busy, whatever the runner."""
        total = sum(weight(source, options) for source in sources)
        smallest = _SMALLEST_SLOW_PART if is_slow else SMALLEST_PART
        part_bytes = min(max(total // _FEWEST_PARTS, smallest), LARGEST_PART)
        packed = _pack(sources, options, part_bytes)
        tasks = [[[*source, start, end] for source, start, end in pieces] for pieces in packed]
        self._append({"retired": sorted(retired), "part_bytes": part_bytes, "tasks": tasks})

    def sources(self) -> dict[str, Source]:
        return {piece.source.path: piece.source for task in self.tasks.values() for piece in task.pieces}

    def _append(self, entry: dict[str, Any]) -> None:
        if self._folder.exists(self._next_name()):
            raise self._folder.busy()
        self._folder.write_json(self._next_name(), entry)
        self.refresh()

    def _next_name(self) -> str:
        return f"{PLAN}/{self._files:07}.json"


def _pack(sources: list[Source], options: ReadOptions, part_bytes: int) -> Iterator[list[Piece]]:
    """A task for each piece of a large file, and for each run of small ones."""
    packed: list[Piece] = []
    size = 0
    for source in sources:
        own = weight(source, options)
        if packed and (size + own > part_bytes or len(packed) == _MOST_FILES):
            yield packed
            packed, size = [], 0
        if own > part_bytes:
            yield from ([piece] for piece in split(source, options, math.ceil(own / part_bytes)))
        else:
            packed.append(Piece(source))
            size += own
    if packed:
        yield packed
