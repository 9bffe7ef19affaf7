"""Undoing hard wrapping, so that a name which a line break cuts in two is read whole."""

from string import digits

import numpy as np

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.entities.numeric import find_numeric
from nerlib.segment.segmenter import Segmenter
from nerlib.text.characters import FIRST_CJK, among, character_set, is_ideograph, skip
from nerlib.text.codepoints import Texts
from nerlib.text.ranges import ranges

_SPACES = character_set(" \t\u3000\xa0")
_PROSE_MARKS = character_set(",，。")
_FIGURES = character_set(digits + ".%")
_RETURN, _NEWLINE, _TAB = map(ord, "\r\n\t")

# A full line has this many characters, or half as many and the punctuation of prose, and nearly its neighbours' length.
_FULL_LINE = 16
_FULL_SHARE = 0.85
_WINDOW = 12  # How much of each line is read to find a word across a break.

# The rows of `find_breaks`: the white space round a break, a window that holds it, and whether the line is full.
_START, _END, _WINDOW_START, _WINDOW_END, _FULL = range(5)


def unwrap(texts: Texts, segmenter: Segmenter) -> tuple[Texts, np.ndarray] | None:
    """Folded texts without the line breaks that wrapping made, and where each character was; None if there are none.

    A single break goes, with the spaces round it, if the line before it is full, or if a word of the dictionary or a
    numeric expression lies across it. So titles, lists of names and paragraphs stay apart.
    """
    breaks = find_breaks(texts)
    if breaks is None:
        return None
    wrapped = breaks[_FULL] != 0
    if not wrapped.all():
        wrapped[~wrapped] = _cut_a_word(texts.codes, breaks[:, ~wrapped], segmenter)
    if not wrapped.any():
        return None
    kept = ranges(np.append(0, breaks[_END, wrapped]), np.append(breaks[_START, wrapped], len(texts.codes)))
    return Texts(texts.codes[kept], np.searchsorted(kept, texts.bounds)), kept


def _cut_a_word(codes: np.ndarray, breaks: np.ndarray, segmenter: Segmenter) -> np.ndarray:
    """Segmenting, not looking up, keeps 上海 and 南京 apart although 海南 is a word."""
    starts, ends = breaks[[_WINDOW_START, _END]].T.ravel(), breaks[[_START, _WINDOW_END]].T.ravel()
    edges = np.append(0, np.cumsum(ends - starts))
    windows, joints = Texts(codes[ranges(starts, ends)], edges[::2].copy()), edges[1::2]
    words, numeric = segmenter.segment(windows), find_numeric(windows)
    word = np.searchsorted(words.bounds, joints, "right") - 1
    in_word = (words.bounds[word] < joints) & (words.entries[word] >= 0)
    return in_word | (np.searchsorted(numeric.starts, joints) > np.searchsorted(numeric.ends, joints, "right"))


@kernel
def find_breaks(texts: Texts) -> np.ndarray | None:
    """The single line breaks that wrapping may have made, one a column, or None."""
    codes, bounds = texts
    most = 0
    for position in range(len(codes)):
        most += _is_break(codes[position])
    if not most:
        return None
    breaks = np.empty((_FULL + 1, most), np.int64)
    count = 0
    for text in range(len(bounds) - 1):
        limit = bounds[text + 1]
        start, end, following = _line(codes, bounds[text], limit)
        previous = (start, start)
        while following < limit:
            next_start, next_end, following = _line(codes, following, limit)
            if start < end and next_start < next_end and _can_join(codes[end - 1], codes[next_start]):
                breaks[_START, count], breaks[_END, count] = end, next_start
                breaks[_WINDOW_START, count] = max(start, end - _WINDOW)
                breaks[_WINDOW_END, count] = min(next_end, next_start + _WINDOW)
                breaks[_FULL, count] = _is_full(codes, previous, (start, end), (next_start, next_end))
                count += 1
            previous, start, end = (start, end), next_start, next_end
    return breaks[:, :count] if count else None


@step
def _line(codes: np.ndarray, start: int, limit: int) -> tuple[int, int, int]:
    """The start and end of a line less the spaces at its ends, and the start of the next."""
    start = end = skip(codes, start, limit, _SPACES)
    while end < limit and not _is_break(codes[np.uint64(end)]):
        end += 1
    following = end + 1 + (end + 1 < limit and codes[end] == _RETURN and codes[end + 1] == _NEWLINE)
    while end > start and among(codes[end - 1], _SPACES):
        end -= 1
    return start, end, following


@inline
def _is_break(code: int) -> bool:
    return (code == _NEWLINE) | (code == _RETURN)


@inline
def _can_join(last: int, first: int) -> bool:
    """Between Latin words a break stands for a space, and must stay."""
    return is_ideograph(last) or is_ideograph(first) or (among(last, _FIGURES) and among(first, _FIGURES))


@step
def _is_full(codes: np.ndarray, previous: tuple[int, int], line: tuple[int, int], following: tuple[int, int]) -> bool:
    """Editors wrap at a number of characters or of columns, so either measure will do. A row of a table is not full."""
    start, end = line
    is_prose = is_chinese = False
    for position in range(start, end):
        if codes[position] == _TAB:
            return False
        is_chinese |= is_ideograph(codes[position])
        is_prose |= among(codes[position], _PROSE_MARKS)
    if not is_chinese or end - start < (_FULL_LINE // 2 if is_prose else _FULL_LINE):
        return False
    if end - start >= _FULL_SHARE * max(previous[1] - previous[0], following[1] - following[0]):
        return True
    return _columns(codes, line) >= _FULL_SHARE * max(_columns(codes, previous), _columns(codes, following))


@inline
def _columns(codes: np.ndarray, line: tuple[int, int]) -> int:
    columns = 0
    for position in range(line[0], line[1]):
        columns += 1 + (codes[position] >= FIRST_CJK)
    return columns
