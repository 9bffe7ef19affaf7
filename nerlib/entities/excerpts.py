"""Entities in their context, as one line of text."""

from collections.abc import Sequence

import numpy as np

from nerlib.terminal import printable
from nerlib.text.spans import Spans


def excerpt(codes: np.ndarray, start: int, end: int, spans: Spans, types: Sequence[str]) -> str:
    """`codes[start:end]` with the spans in it written `[text TYPE]`, and control characters escaped."""
    first, last = np.searchsorted(spans.ends, start, "right"), np.searchsorted(spans.starts, end)
    pieces, at = [], start
    for span_start, span_end, kind in zip(*(each[first:last] for each in spans), strict=True):
        opening, closing = max(span_start, start), min(span_end, end)
        pieces += [to_text(codes[at:opening]), f"[{to_text(codes[opening:closing])} {types[kind]}]"]
        at = closing
    return printable("".join(pieces) + to_text(codes[at:end]))


def to_text(codes: np.ndarray) -> str:
    return "".join(map(chr, codes.tolist()))
