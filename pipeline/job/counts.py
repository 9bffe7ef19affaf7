"""What a part, or a whole job, holds."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Counts:
    records: int = 0  # counted as they are read, so that rows + rejects + blank_lines can be checked against it
    rows: int = 0
    rejects: int = 0
    blank_lines: int = 0
    characters: int = 0
    input_bytes: int = 0
    entities: Counter[str] = field(default_factory=Counter)  # by type
    reasons: Counter[str] = field(default_factory=Counter)  # for rejects
    encodings: Counter[str] = field(default_factory=Counter)  # how many files had each
    failures: dict[str, str] = field(default_factory=dict)  # a message for each file that could not be read to its end

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Counts":
        counts = cls()
        counts._add(stored)
        return counts

    @classmethod
    def total(cls, parts: Iterable["Counts"]) -> "Counts":
        counts = cls()
        for part in parts:
            counts._add(vars(part))
        return counts

    @property
    def reject_share(self) -> float:
        return self.rejects / max(self.rows + self.rejects, 1)

    def _add(self, other: dict[str, Any]) -> None:
        """Numbers and counters are summed, and failures gathered."""
        for name, own in vars(self).items():
            if isinstance(own, int):
                setattr(self, name, own + other[name])
            else:
                own.update(other[name])
