"""The work folder, through which the stages of training hand values to one another."""

import threading
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

from apache_beam.io.filesystems import FileSystems

from nerlib.training.stored import read_value, size_of, write_value
from pipeline.files import list_files, naming, open_file, write_atomically

_SPARE_BYTES = 512 << 20  # what a process may spend on not reading files again


class _Memory:
    """The values that this process has at hand, which are all of one run."""

    def __init__(self) -> None:
        self.lock, self.run = threading.RLock(), ""
        self.values: dict[str, tuple[Any, int]] = {}

    def keep(self, run: str, path: str, value: Any, size: int) -> bool:
        with self.lock:
            if run != self.run:
                self.run, self.values = run, {}
            if fits := size + sum(each for _, each in self.values.values()) <= _SPARE_BYTES:
                self.values[path] = value, size
            return fits


_memory = _Memory()


@dataclass(frozen=True)
class Work:
    """The files in `folder` whose names start with `prefix`."""

    folder: str
    prefix: str
    is_local: bool  # whether all the workers are threads of this process

    def within(self, prefix: str) -> "Work":
        return Work(self.folder, f"{self.prefix}{prefix}-", self.is_local)

    def save(self, name: str, value: Any) -> None:
        with write_atomically(self._path(name)) as file:
            write_value(file, value)

    def hand_over(self, name: str, value: Any, *, always: bool = False) -> None:
        """Save a value that only the next stage needs. Threads pass it in memory: `always`, or if there is room."""
        if not (self.is_local and self._keep(name, value, always)):
            self.save(name, value)

    def load(self, name: str) -> Any:
        path = self._path(name)
        if kept := _memory.values.get(path):
            return kept[0]
        with naming(path), open_file(path) as file:
            return read_value(file, path)

    def load_again(self, name: str) -> Any:
        """Load a value that never changes, and keep it at hand."""
        return self.once(name, lambda: self.load(name))

    def once(self, name: str, make: Callable[[], Any], *, always: bool = True) -> Any:
        """A value that each process makes for itself, and keeps at hand: `always`, or if there is room."""
        if kept := _memory.values.get(self._path(name)):
            return kept[0]
        value = make()
        self._keep(name, value, always)
        return value

    def saved(self, prefix: str = "") -> list[str]:
        """The names of the files that start with `prefix`."""
        files = list_files(self.folder, f"{self.prefix}{prefix}*")
        return [FileSystems.split(file.path)[1].removeprefix(self.prefix) for file in files]

    def at_hand(self, prefix: str = "") -> list[str]:
        """The same for the values in memory."""
        return [
            path.removeprefix(self._path("")) for path in list(_memory.values) if path.startswith(self._path(prefix))
        ]

    def forget(self, prefix: str = "") -> None:
        with _memory.lock:
            for name in self.at_hand(prefix):
                del _memory.values[self._path(name)]

    def clear(self, prefix: str = "", keep: Container[str] = ()) -> None:
        """Delete the files whose names start with `prefix`."""
        if paths := [self._path(name) for name in self.saved(prefix) if name not in keep]:
            with naming(self.folder):
                FileSystems.delete(paths)

    def _keep(self, name: str, value: Any, always: bool) -> bool:
        return _memory.keep(self._path(""), self._path(name), value, 0 if always else size_of(value))

    def _path(self, name: str) -> str:
        return FileSystems.join(self.folder, self.prefix + name)
