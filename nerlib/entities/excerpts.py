"""Entities in their context, as one line of text."""

from collections.abc import Sequence

import numpy as np

from nerlib.text.spans import Spans


def excerpt(codes: np.ndarray, start: int, end: int, spans: Spans, types: Sequence[str]) -> str:
    """`codes[start:end]` with the spans in it written `[text TYPE]`, and control characters escaped."""
    first, last = np.searchsorted(spans.ends, start, "right"), np.searchsorted(spans.starts, end)
    pieces, at = [], start
    for span_start, span_end, kind in zip(*(each[first:last] for each in spans), strict=True):
        opening, closing = max(span_start, start), min(span_end, end)
        pieces += [_text(codes[at:opening]), f"[{_text(codes[opening:closing])} {types[kind]}]"]
        at = closing
    return printable("".join(pieces) + _text(codes[at:end]))


def printable(text: str) -> str:
    return "".join(each if each.isprintable() or each == "\u3000" else repr(each)[1:-1] for each in text)


def _text(codes: np.ndarray) -> str:
    return "".join(map(chr, codes.tolist()))
