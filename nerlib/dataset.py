"""Labelled text, whatever format it came in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.text.codepoints import Texts
from nerlib.text.ranges import bounds_of, ranges
from nerlib.text.spans import NO_SPANS, Spans

UNKNOWN_TAG = "?"


class Rows(NamedTuple):
    """The rows of a column file: sequence i has rows `bounds[i]:bounds[i + 1]`."""

    bounds: np.ndarray  # int64
    starts: np.ndarray  # int64, where each row's token lies in `texts.codes`
    ends: np.ndarray
    columns: list[pa.Array]  # The token first; the label left out.
    tags: pa.Array  # As written, so `?` or a mistyped tag where the label is unknown. Plain labels are renamed.

    def in_characters(self, spans: Spans) -> Spans:
        """Spans of rows as spans of `texts.codes`."""
        return spans.placed(self.starts, self.ends)

    def as_spans(self, tags: pa.Array) -> tuple[Spans, tuple[str, ...]]:
        """A span for each row whose tag is known, and the names of their types, which are the tags."""
        names = tuple(sorted(set(pc.unique(tags).to_pylist()) - {UNKNOWN_TAG}))
        types = pc.index_in(tags, pa.array(names, tags.type)).fill_null(-1).to_numpy()
        return Spans(self.starts, self.ends, types).take(types >= 0), names


@dataclass(frozen=True)
class Dataset:
    source: str
    texts: Texts
    entities: Spans
    types: tuple[str, ...]
    unknown: Spans = NO_SPANS  # Stretches whose labels are not known. None overlaps an entity.
    rows: Rows | None = None  # For a column file; then text i is sequence i.
    plain: bool = False  # The labels are in no known scheme: they are `rows.tags`, and there are no entities.
    confidence: np.ndarray | None = None  # Of each text, where a model labelled it.
    notes: tuple[str, ...] = ()  # What the reader mended, left out or found suspicious.

    def __len__(self) -> int:
        return len(self.texts.bounds) - 1

    def labelled_spans(self) -> tuple[Spans, tuple[str, ...]]:
        """The entities and their types; or, for plain labels, the rows and theirs."""
        return self.rows.as_spans(self.rows.tags) if self.plain and self.rows else (self.entities, self.types)

    def take(self, indexes: Sequence[int] | np.ndarray) -> "Dataset":
        """The texts with these numbers, in this order."""
        chosen = np.arange(len(self))[np.asarray(indexes, np.int64)]
        starts, ends = self.texts.bounds[chosen], self.texts.bounds[chosen + 1]
        texts = Texts(self.texts.codes[ranges(starts, ends)], bounds_of(ends - starts))

        def gather(bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            """Of items that `bounds` groups by text: the chosen ones, how far each moves, and their new bounds."""
            first, last = bounds[chosen], bounds[chosen + 1]
            return ranges(first, last), np.repeat(texts.bounds[:-1] - starts, last - first), bounds_of(last - first)

        def move(spans: Spans) -> Spans:
            kept, shifts, _ = gather(np.searchsorted(spans.starts, self.texts.bounds))
            return Spans(spans.starts[kept] + shifts, spans.ends[kept] + shifts, spans.types[kept])

        if rows := self.rows:
            kept, shifts, bounds = gather(rows.bounds)
            columns = [column.take(kept) for column in rows.columns]
            rows = Rows(bounds, rows.starts[kept] + shifts, rows.ends[kept] + shifts, columns, rows.tags.take(kept))
        return replace(
            self,
            texts=texts,
            entities=move(self.entities),
            unknown=move(self.unknown),
            rows=rows,
            confidence=None if self.confidence is None else self.confidence[chosen],
        )

    def confident(self, minimum: float) -> "Dataset":
        """The texts whose confidence is at least `minimum`. Data that has none is gold, and is kept."""
        if self.confidence is None or minimum <= 0:
            return self
        kept = np.flatnonzero(~(self.confidence < np.float32(minimum)))
        note = f"texts left out for a confidence under {minimum:g}: {len(self) - len(kept):,}"
        return replace(self.take(kept), notes=(*self.notes, note))
