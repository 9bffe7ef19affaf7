"""Cutting texts into sentences."""

import numpy as np

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.text.characters import LINE_BREAKS, among, character_set, is_ideograph, skip
from nerlib.text.codepoints import Texts
from nerlib.text.spans import Spans

LONGEST_SENTENCE = 1000

_STOPS = "。｡!?;！？；"
_ENDINGS = character_set(_STOPS + LINE_BREAKS + "\t.")
_CLOSERS = character_set(_STOPS + "”’」』)）】》\"'")
_BREAKS = character_set(LINE_BREAKS + "\t")
_PAUSES = character_set(",，、 \u3000")
_DOT, _SPACE = ord("."), ord(" ")


@kernel
def sentence_bounds(texts: Texts, breaks: Spans) -> np.ndarray:
    """Bounds of non-empty sentences that tile the codes. Texts' bounds and the edges of `breaks` are among them."""
    (codes, bounds), (starts, ends, _) = texts, breaks
    cuts = np.empty(len(codes) + 1, np.int64)
    cuts[0] = count = span = 0
    for text_end in bounds:
        while cuts[count] < text_end:
            start, limit = cuts[count], text_end
            if span < len(ends) and ends[span] <= start:
                span += 1
            if span < len(ends):
                limit = min(limit, starts[span] if start < starts[span] else ends[span])
            count += 1
            cuts[count] = _sentence_end(codes, start, limit)
    return cuts[: count + 1]


@step
def _sentence_end(codes: np.ndarray, start: int, limit: int) -> int:
    end = min(limit, start + LONGEST_SENTENCE)
    for at in range(start, end):
        code = codes[np.uint64(at)]
        if among(code, _ENDINGS) and (code != _DOT or _is_full_stop(codes, start, at, end)):
            closed = at if among(code, _BREAKS) else skip(codes, at + 1, end, _CLOSERS)
            return skip(codes, closed, end, _BREAKS)
    if end < limit:
        # A pause in the first tenth is not taken: the rest would be read again for little progress.
        for at in range(end, start + LONGEST_SENTENCE // 10, -1):
            if among(codes[at - 1], _PAUSES):
                return at
    return end


@inline
def _is_full_stop(codes: np.ndarray, start: int, at: int, end: int) -> bool:
    """A dot between Chinese and a space; not those of 3.5, J. K. 罗琳 or 约翰.史密斯."""
    return start < at < end - 1 and is_ideograph(codes[at - 1]) and codes[at + 1] == _SPACE
