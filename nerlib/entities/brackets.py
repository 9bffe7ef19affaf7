"""Mending names that a model began or ended on the wrong side of a quotation mark or bracket.

A CRF sees only a few characters, so it cannot know that a name has opened a bracket which it must close.
"""

import numpy as np

from nerlib.compiled.kernels import inline, kernel
from nerlib.text.spans import Spans

_PAIRS = ("“”", "‘’", "「」", "『』", "《》", "()", "（）", "【】")
# By code point: the number of its pair from 1, negative for the one that closes.
_BRACKETS = np.zeros(ord(max("".join(_PAIRS))) + 2, np.int8)
for _number, _pair in enumerate(_PAIRS, 1):
    _BRACKETS[list(map(ord, _pair))] = _number, -_number


@inline
def _bracket(code: int) -> int:
    return _BRACKETS[min(code, len(_BRACKETS) - 1)]


@kernel
def balance(spans: Spans, codes: np.ndarray, bounds: np.ndarray) -> None:
    """In place: a lone bracket at a span's edge is left out, and one inside takes in its partner if that is adjacent.

    No span grows into another, or past `bounds`.
    """
    starts, ends, _ = spans
    sentence = 0
    for span in range(len(starts)):
        start, end = starts[span], ends[span]
        lone = place = count = 0
        for position in range(start, end):
            if _bracket(codes[position]):
                lone, place, count = _bracket(codes[position]), position, count + 1
        if count != 1 or end - start == 1:
            continue
        while bounds[sentence + 1] <= start:
            sentence += 1
        if place == (start if lone > 0 else end - 1):
            starts[span], ends[span] = start + (lone > 0), end - (lone < 0)
            continue
        partner = end if lone > 0 else start - 1
        lowest = max(bounds[sentence], ends[span - 1] if span else 0)
        limit = min(bounds[sentence + 1], starts[span + 1] if span + 1 < len(starts) else len(codes))
        if lowest <= partner < limit and _bracket(codes[partner]) == -lone:
            starts[span], ends[span] = min(start, partner), max(end, partner + 1)
