"""The files in an output folder.

part-TASK-BLOCK.parquet is renamed into place last, after _rejects/part-….jsonl and its receipt, _receipts/part-….json.
"""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from statistics import mode
from typing import Any, NamedTuple

from apache_beam.io.filesystems import FileSystems

from nerlib.errors import NerlibError
from pipeline.files import TEMPORARY_PREFIX, list_files, naming, open_file, read_bytes, write_atomically
from pipeline.job.counts import Counts
from pipeline.paths import is_remote

SUCCESS, MANIFEST, PLAN, RECEIPTS, REJECTS = "_SUCCESS", "_manifest.json", "_plan", "_receipts", "_rejects"
STAGED = "_staged"  # copies of the model and dictionaries, for a cluster
# A part's three files, by the subfolder that holds each.
_EXTENSIONS = {"": ".parquet", RECEIPTS: ".json", REJECTS: ".jsonl"}
_REJECTS_READ = 1000
_PART = re.compile(r"part-(\d{7,})-(\d{5,})\.\w+")


class PartName(NamedTuple):
    task: int
    block: int

    def within(self, folder: str = "") -> str:
        """The name, from the root, of the part's rows; or of its file in RECEIPTS or REJECTS."""
        return f"{folder}/part-{self.task:07}-{self.block:05}{_EXTENSIONS[folder]}".lstrip("/")


class Receipt(NamedTuple):
    counts: Counts
    is_last: bool  # of its task's parts


class Folder:
    """An output folder on any Beam file system. Its files are named from `root`."""

    def __init__(self, root: str) -> None:
        self.root = root

    def path(self, name: str) -> str:
        return f"{self.root}/{name}"

    def exists(self, name: str) -> bool:
        with naming(self.root):
            return FileSystems.exists(self.path(name))

    def names(self, folder: str, pattern: str) -> list[str]:
        """The files in a subfolder that match `pattern`, named from the root."""
        root = self.path(folder).rstrip("/")
        return [file.path[len(self.root) + 1 :] for file in list_files(root, pattern)]

    def read_json(self, name: str) -> Any:
        try:
            return json.loads(read_bytes(self.path(name)))
        except (json.JSONDecodeError, UnicodeDecodeError):
            raise NerlibError(f"{self.path(name)} is damaged; start again with --overwrite") from None

    def write_json(self, name: str, value: Any, indent: int | None = None) -> None:
        text = json.dumps(value, ensure_ascii=False, indent=indent) + "\n"
        with write_atomically(self.path(name)) as file:
            # Bytes of a file's name that are not UTF-8 become JSON's own escapes.
            file.write(text.encode(errors="backslashreplace"))

    def delete(self, *names: str) -> None:
        for name in names:
            if self.exists(name):
                with naming(self.root):
                    FileSystems.delete([self.path(name)])

    def parts(self, folder: str = "") -> set[PartName]:
        found = (_PART.fullmatch(os.path.basename(name)) for name in self.names(folder, f"part-*{_EXTENSIONS[folder]}"))
        return {PartName(int(match[1]), int(match[2])) for match in found if match}

    def receipt(self, part: PartName) -> Receipt | None:
        if not self.exists(part.within(RECEIPTS)):
            return None
        stored = self.read_json(part.within(RECEIPTS))
        return Receipt(Counts.from_json(stored), stored["is_last"])

    def write_receipt(self, part: PartName, receipt: Receipt) -> None:
        self.write_json(part.within(RECEIPTS), vars(receipt.counts) | {"is_last": receipt.is_last})

    def most_rejected(self, part: PartName) -> str | None:
        """The input file that most of a part's first rejects are from, unless they have been removed or edited."""
        with suppress(OSError, ValueError, LookupError), open_file(self.path(part.within(REJECTS))) as file:
            return mode(json.loads(line)["source"] for line in islice(file, _REJECTS_READ))
        return None

    def delete_parts(self, of_task: Callable[[int], bool]) -> None:
        for folder in _EXTENSIONS:
            self.delete(*(part.within(folder) for part in self.parts(folder) if of_task(part.task)))

    def delete_leftovers(self) -> None:
        """Removes what killed writers left."""
        for folder in (*_EXTENSIONS, PLAN):
            self.delete(*self.names(folder, f"{TEMPORARY_PREFIX}*"))

    def clear(self) -> None:
        """Removes all that a job wrote, in an order that leaves a sound folder if it is cut short."""
        self.delete(SUCCESS, MANIFEST)
        self.delete_parts(lambda task: True)
        self.delete(*reversed(self.names(PLAN, "[0-9]*.json")), *self.names(STAGED, "_*"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other jobs out of a local folder. The system lets go of the lock when the process ends."""
        if is_remote(self.root):
            yield
            return
        from filelock import FileLock, Timeout

        if os.path.isfile(self.root):
            raise NerlibError(f"{self.root} is a file; give a folder as --output")
        os.makedirs(self.root, exist_ok=True)
        try:
            held = FileLock(self.path("_lock")).acquire(blocking=False)
        except Timeout:
            raise self.busy() from None
        with held:
            yield

    def busy(self) -> NerlibError:
        return NerlibError(f"{self.root}: another job is writing here; wait, or give another --output")
