"""What a list of label names means: which entities a path of labels spells, and which paths are allowed."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import ZERO, kernel
from nerlib.text.ranges import ranges
from nerlib.text.spans import Spans, empty_spans, first_spans, put_span

OUTSIDE, BEGIN, INSIDE, END, SINGLE = range(5)
WORD = "WORD"  # The one type of segmentation data.

_ROLES = {"B": BEGIN, "I": INSIDE, "M": INSIDE, "E": END, "L": END, "S": SINGLE, "U": SINGLE}
_OUTSIDE_LABELS = ("O", "o", "0")
_PREFIXED = re.compile(r"(?P<role>[BIMELSU])(?:[-_](?P<type>.+))?")
_SUFFIXED = re.compile(r"(?P<type>.+)[-_](?P<role>[BIMELSU])")


class Reading(NamedTuple):
    """What `read_spans` needs of a scheme."""

    roles: np.ndarray  # int32[labels]
    label_types: np.ndarray  # int32[labels]
    needs_begin: bool
    needs_end: bool


def parse_label(label: str) -> tuple[int, str] | None:
    """The role and type of `O`, `B-PER`, `B_PER`, `PER-B` or a bare `B`, whose type is empty; None for other labels."""
    if label in _OUTSIDE_LABELS:
        return OUTSIDE, ""
    match = _PREFIXED.fullmatch(label) or _SUFFIXED.fullmatch(label)
    return (_ROLES[match["role"]], match["type"] or "") if match else None


class Scheme:
    """Labels in BIO, IOB1, BIOES, BILOU or BMES; or, if any of them is in none of those, plain labels.

    The names alone do not always tell IOB1, where an entity may open with `I`, from BIO: `iob1` says so.
    """

    def __init__(self, labels: Sequence[str], *, iob1: bool = False) -> None:
        self.labels = tuple(labels)
        parsed = [each for each in map(parse_label, self.labels) if each]
        self.plain = len(parsed) < len(self.labels)
        if self.plain:
            parsed = [(OUTSIDE, "")] * len(self.labels)
        self.roles = np.array([role for role, _ in parsed], np.int32)
        unnamed = "ENTITY" if OUTSIDE in self.roles else WORD
        names = [None if role == OUTSIDE else name or unnamed for role, name in parsed]
        self.types = tuple(dict.fromkeys(name for name in names if name))
        numbers = {name: number for number, name in enumerate(self.types)}
        self.label_types = np.array([numbers[name] if name else -1 for name in names], np.int32)
        self._needs_begin = BEGIN in self.roles and not iob1
        self._needs_end = END in self.roles

    @classmethod
    def bioes(cls, types: Iterable[str]) -> "Scheme":
        return cls(["O", *(f"{role}-{name}" for name in types for role in "BIES")])

    def mask(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Which labels may come first, which pairs (from, to) may follow each other, and which may come last."""
        continues = np.isin(self.roles, (INSIDE, END))
        unfinished = np.isin(self.roles, (BEGIN, INSIDE))
        first = ~(continues & self._needs_begin)
        last = ~(unfinished & self._needs_end)
        one_entity = np.outer(unfinished, continues) & np.equal.outer(self.label_types, self.label_types)
        return first, np.outer(last, first) | one_entity, last

    def spans(self, path: np.ndarray, bounds: np.ndarray, strict: bool = True) -> Spans:
        """The entities that a path spells. Strictly, an ill-formed run of labels is none; for conlleval it is one."""
        return read_spans(self.reading(strict), path, bounds)

    def reading(self, strict: bool) -> Reading:
        return Reading(self.roles, self.label_types, strict and self._needs_begin, strict and self._needs_end)

    def path(self, spans: Spans, length: int) -> np.ndarray:
        """The labels that spell `spans` in a scheme made by `bioes`."""
        before = (SINGLE * spans.types).astype(np.int32)  # Each type has four labels, in the order of the roles.
        path = np.zeros(length, np.int32)
        lengths = spans.ends - spans.starts
        path[ranges(spans.starts, spans.ends)] = np.repeat(before + INSIDE, lengths)
        path[spans.starts] = before + BEGIN
        path[spans.ends - 1] = before + np.where(lengths == 1, SINGLE, END)
        return path


@kernel
def read_spans(reading: Reading, path: np.ndarray, bounds: np.ndarray) -> Spans:
    roles, label_types, needs_begin, needs_end = reading
    found, count = empty_spans(len(path)), ZERO
    for sequence in range(len(bounds) - 1):
        at, limit = bounds[sequence], bounds[sequence + 1]
        while at < limit:
            start, role, kind = at, roles[path[at]], label_types[path[at]]
            at += 1
            if role == OUTSIDE or (needs_begin and (role == INSIDE or role == END)):  # noqa: SIM109
                continue
            while role < END and at < limit and label_types[path[at]] == kind and INSIDE <= roles[path[at]] <= END:
                role = roles[path[at]]
                at += 1
            if role >= END or not needs_end:
                count = put_span(found, count, start, at, kind)
    return first_spans(found, count)
