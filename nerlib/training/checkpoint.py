"""Saving a run now and then, so that the same command carries on after a kill."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from nerlib.errors import NerlibError
from nerlib.formats.writing import write_whole
from nerlib.training.stored import read_value, write_value

_SOONEST_SECONDS = 2.0
_WORK_PER_SAVE = 20  # Saving takes at most a twentieth of the time.
_BYTES_A_SECOND = 300e6  # a guess, until a save has been timed


class Pace:
    """Says when it is time for another save."""

    def __init__(self) -> None:
        self._last, self._cost = time.monotonic(), 0.0

    def save_if_due(self, size: int, save: Callable[[], None]) -> None:
        """`size` is roughly the bytes that `save` writes."""
        now = time.monotonic()
        if now - self._last >= max(_SOONEST_SECONDS, _WORK_PER_SAVE * (self._cost or size / _BYTES_A_SECOND)):
            save()
            self._last = time.monotonic()
            self._cost = self._last - now


class Checkpoint:
    """The file beside a model that is being trained. `identity` stands for all the data and options."""

    def __init__(self, output: Path | None, identity: str) -> None:
        self._path = output and output.with_name(f"{output.name}.checkpoint")
        self._identity, self._pace = identity, Pace()

    def load(self, report: Callable[[str], None]) -> Any:
        """What an unfinished run of the same training last saved, or None."""
        if not (self._path and self._path.exists()):
            return None
        try:
            with self._path.open("rb") as file:
                identity, state = read_value(file, str(self._path))
        except NerlibError:
            report(f"{self._path} is damaged or from another version of nerlib: starting afresh")
            return None
        if identity != self._identity:
            report(f"{self._path} is from other data or options: starting afresh")
            return None
        report(f"Resuming from {self._path}")
        return state

    def save_if_due(self, state: Any, size: int) -> None:
        if path := self._path:
            self._pace.save_if_due(size, lambda: self._save(state, path))

    def remove(self) -> None:
        """The checkpoint, and any half of one that a kill left."""
        if self._path:
            for path in self._path.parent.iterdir():
                if path == self._path or (path.name.startswith(f".{self._path.name}.") and path.suffix == ".partial"):
                    path.unlink(missing_ok=True)

    def _save(self, state: Any, path: Path) -> None:
        with write_whole(path) as file:
            write_value(file, (self._identity, state))
