"""Typed stretches of a batch of texts, and their form in Arrow."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import inline, kernel
from nerlib.text.codepoints import Texts, substrings


class Spans(NamedTuple):
    """Non-empty stretches `codes[start:end]` of a `Texts`, in order, none overlapping another or leaving its text."""

    starts: np.ndarray  # int64
    ends: np.ndarray  # int64
    types: np.ndarray  # int32, into a list of names that the owner keeps

    def take(self, chosen: np.ndarray) -> "Spans":
        return Spans(self.starts[chosen], self.ends[chosen], self.types[chosen])

    def placed(self, starts: np.ndarray, ends: np.ndarray) -> "Spans":
        """Spans of positions, such as words or rows, as spans of the text in which those have `starts` and `ends`."""
        return Spans(starts[self.starts], ends[self.ends - 1], self.types)


NO_SPANS = Spans(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0, np.int32))


@kernel
def empty_spans(room: int) -> Spans:
    """For a kernel to fill with `put_span`, and then cut with `first_spans`."""
    return Spans(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int32))


@inline
def put_span(spans: Spans, count: int, start: int, end: int, kind: int) -> int:
    spans.starts[count], spans.ends[count], spans.types[count] = start, end, kind
    return count + 1


@kernel
def first_spans(spans: Spans, count: int) -> Spans:
    return Spans(spans.starts[:count], spans.ends[:count], spans.types[:count])


def spans_to_arrow(
    texts: Texts,
    starts: np.ndarray,
    ends: np.ndarray,
    struct: pa.StructType,
    fields: dict[str, pa.Array],
    nulls: pa.Array | None,
) -> pa.ListArray:
    """A list of `struct` for each text: `start` and `end` from the text's own beginning, `text`, and `fields`.

    A text for which `nulls` is true gets null.
    """
    firsts, own_starts, own_ends = map(pa.array, _within_texts(texts.bounds, starts, ends))
    columns = {
        "start": own_starts,
        "end": own_ends,
        "text": substrings(texts.codes, starts, ends, large=False),
        **fields,
    }
    values = pa.Array.from_buffers(struct, len(starts), [None], children=[columns[name] for name in struct.names])
    return pa.ListArray.from_arrays(firsts, values, mask=nulls)


@kernel
def _within_texts(bounds: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each text's first span, and each span's start and end from its text's beginning, all as int32."""
    firsts, own_starts, own_ends = (
        np.empty(len(bounds), np.int32),
        np.empty(len(starts), np.int32),
        np.empty(len(starts), np.int32),
    )
    firsts[0] = span = 0
    for text in range(len(bounds) - 1):
        while span < len(starts) and starts[span] < bounds[text + 1]:
            own_starts[span], own_ends[span] = starts[span] - bounds[text], ends[span] - bounds[text]
            span += 1
        firsts[text + 1] = span
    return firsts, own_starts, own_ends
