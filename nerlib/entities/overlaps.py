"""Making one list of entities out of those that the model, the grammar and the gazetteer find."""

import numpy as np

from nerlib.compiled.kernels import ZERO, inline, kernel
from nerlib.text.characters import among, character_set
from nerlib.text.spans import Spans

_BLANKS = character_set("".join(chr(code) for code in range(0x3001) if chr(code).isspace()) + "\0\u200b\ufeff")


def overlay(first: Spans, second: Spans, second_types: int, *, longer_wins: bool = False) -> Spans:
    """Both lists in one, with `second_types` added to the second's types.

    Where two spans overlap, the second wins; with `longer_wins`, only if it wholly holds the first and is longer.
    """
    if not len(second.starts):
        return first
    return Spans(*_overlay(*first, *second, second_types, longer_wins))


def tidy(spans: Spans, codes: np.ndarray, wanted: np.ndarray) -> Spans:
    """The spans whose type is `wanted`, without white space at their ends; blank ones are dropped."""
    return Spans(*_tidy(*spans, codes, wanted)) if len(spans.starts) else spans


@inline
def _put(spans: Spans, count: int, start: int, end: int, kind: int) -> int:
    spans.starts[count], spans.ends[count], spans.types[count] = start, end, kind
    return count + 1


@kernel
def _overlay(
    starts: np.ndarray, ends: np.ndarray, types: np.ndarray,
    second_starts: np.ndarray, second_ends: np.ndarray, second_types: np.ndarray,
    type_offset: int, longer_wins: bool,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:  # fmt: skip
    size = len(starts) + len(second_starts)
    merged = Spans(np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int32))
    count = first = ZERO
    for second in range(len(second_starts)):
        start, end = second_starts[second], second_ends[second]
        while first < len(starts) and ends[first] <= start:
            count = _put(merged, count, starts[first], ends[first], types[first])
            first += 1
        after, wins = first, True
        while after < len(starts) and starts[after] < end:
            held = start <= starts[after] and ends[after] <= end and ends[after] - starts[after] < end - start
            wins &= held or not longer_wins
            after += 1
        if wins:
            count = _put(merged, count, start, end, second_types[second] + type_offset)
            first = after
    for rest in range(first, len(starts)):
        count = _put(merged, count, starts[rest], ends[rest], types[rest])
    return merged.starts[:count], merged.ends[:count], merged.types[:count]


@kernel
def _tidy(
    starts: np.ndarray, ends: np.ndarray, types: np.ndarray, codes: np.ndarray, wanted: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    kept = Spans(np.empty(len(starts), np.int64), np.empty(len(starts), np.int64), np.empty(len(starts), np.int32))
    count = ZERO
    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        while start < end and among(codes[start], _BLANKS):
            start += 1
        while start < end and among(codes[end - 1], _BLANKS):
            end -= 1
        if start < end and wanted[types[span]]:
            count = _put(kept, count, start, end, types[span])
    return kept.starts[:count], kept.ends[:count], kept.types[:count]
