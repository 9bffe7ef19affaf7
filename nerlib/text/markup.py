"""URLs, e-mail addresses and HTML tags: the stretches of a text in which no entity may lie."""

from string import ascii_letters, digits, whitespace

import numpy as np

from nerlib.compiled.kernels import ZERO, inline, kernel, step
from nerlib.text.characters import among, character_set, is_ideograph, skip
from nerlib.text.codepoints import Texts
from nerlib.text.spans import Spans, empty_spans, first_spans, put_span

MARKUP_TYPES = ("URL", "EMAIL", "TAG")
_URL, _EMAIL, _TAG = range(3)

_WORD = ascii_letters + digits
_OPENERS = character_set(_WORD + "<")
_LETTERS = character_set(ascii_letters)
_HOST = character_set(_WORD + ".-")
_MAILBOX = character_set(_WORD + ".-_+")
_URL_PARTS = character_set(_WORD + "-._~:/?#@!$&'()*+,;=%")
_URL_JOINTS = character_set("/&_=#")
_PROSE_MARKS = character_set(",;!(")
_TRAILING_MARKS = character_set(".,;:!?('*")
_TAG_MARKS = character_set("/!?")
_TAG_NAME = character_set(_WORD + ":-")
_AFTER_TAG_NAME = character_set(whitespace + "/>")
_BETWEEN_VALUES = character_set(_WORD + whitespace + "-_:./@#?;\"'\\")
_BEFORE_VALUE = character_set(whitespace + "\\")
_AFTER_BARE_VALUE = character_set(whitespace + "<>")
_QUOTES = character_set("\"'")

_SHORTEST = len("<a>")
_LONGEST_CHINESE_SEGMENT = 12
_LONGEST_ASCII_PROSE = 32
# A tag is given up at this many `<`, so no character is read more often than that.
_MOST_BRACKETS = 8
_LOWER_CASE = 0x20


def _ascii(text: str) -> np.ndarray:
    return np.array([ord(character) for character in text], np.int32)


_SCHEME_END, _WWW, _COMMENT_START, _COMMENT_END = map(_ascii, ("://", "www.", "<!--", "-->"))
_KNOWN_DOMAINS = _ascii(".com.cn.net.org.edu.gov.info.io.co.cc.me.tv.ai.dev.app.ly.be.tw.hk.mo.sg.jp.uk.de.")
_LESS, _GREATER, _AT, _DOT, _SLASH, _EQUALS, _OPEN, _CLOSE = map(ord, "<>@./=()")


@kernel
def find_markup(texts: Texts) -> Spans:
    """Types index `MARKUP_TYPES`. Folded text is best: full-width addresses are found only there."""
    codes, bounds = texts
    found, count = empty_spans(len(codes) // _SHORTEST), ZERO
    for text in range(len(bounds) - 1):
        at, limit = bounds[text], bounds[text + 1]
        while at < limit:
            code = codes[np.uint64(at)]
            if not among(code, _OPENERS):
                at += 1
                continue
            if code == _LESS:
                following = at + 1
                end, kind = _tag_end(codes, at, limit), _TAG
            else:
                following = skip(codes, at, limit, _MAILBOX)
                end, kind = _address_end(codes, at, following, limit)
            if end:
                count = put_span(found, count, at, end, kind)
            at = max(end, following)
    return first_spans(found, count)


@step
def _address_end(codes: np.ndarray, start: int, word_end: int, limit: int) -> tuple[int, int]:
    """The end and type of the address whose scheme, host or mailbox is `codes[start:word_end]`; 0 if none."""
    following = codes[word_end] if word_end < limit else 0
    if following == _AT:
        return _domain_end(codes, word_end + 1, limit), _EMAIL
    if (
        _reads(codes, word_end, limit, _SCHEME_END)
        or _reads(codes, start, word_end - 1, _WWW)
        or (following == _SLASH and _has_known_domain(codes, start, word_end))
    ):
        return _url_end(codes, word_end, limit), _URL
    return 0, _URL


@step
def _reads(codes: np.ndarray, at: int, limit: int, word: np.ndarray) -> bool:
    """Whether the lower-case `word` stands at `at`, in either case."""
    matched = 0
    while matched < len(word) and at + matched < limit:
        code = codes[at + matched]
        if (code | _LOWER_CASE if among(code, _LETTERS) else code) != word[matched]:
            break
        matched += 1
    return matched == len(word)


@step
def _has_known_domain(codes: np.ndarray, start: int, end: int) -> bool:
    dot = 0
    for next_dot in range(1, len(_KNOWN_DOMAINS)):
        if _KNOWN_DOMAINS[next_dot] == _DOT:
            at = end - (next_dot - dot)
            if at > start and _reads(codes, at, end, _KNOWN_DOMAINS[dot:next_dot]):
                return True
            dot = next_dot
    return False


@step
def _domain_end(codes: np.ndarray, start: int, limit: int) -> int:
    """The end of the last dot and two or more letters in the host name at `start`, or 0."""
    for at in range(skip(codes, start, limit, _HOST) - 1, start, -1):
        if codes[at] == _DOT:
            end = skip(codes, at + 1, limit, _LETTERS)
            if end > at + 2:
                return end
    return 0


@step
def _url_end(codes: np.ndarray, start: int, limit: int) -> int:
    """The end of a URL whose scheme or host ends at `start`."""
    at = start
    host = start + len(_SCHEME_END) if _reads(codes, start, limit, _SCHEME_END) else start
    brackets = path_slashes = prose_mark = 0
    while at < limit:
        code = codes[at]
        if is_ideograph(code):
            end = _chinese_segment_end(codes, at, limit, path_slashes)
            if not end:
                # Folding makes prose punctuation ASCII: in `t.cn/a,2024年` the URL ends at the comma.
                if prose_mark and at - prose_mark <= _LONGEST_ASCII_PROSE:
                    at = prose_mark
                break
            at = end
            continue
        brackets += (code == _OPEN) - (code == _CLOSE)
        if brackets < 0 or not among(code, _URL_PARTS):
            break
        if among(code, _PROSE_MARKS):
            prose_mark = prose_mark or at
        elif among(code, _URL_JOINTS):
            prose_mark = 0
        path_slashes += code == _SLASH and at >= host
        at += 1
    while among(codes[at - 1], _TRAILING_MARKS):
        at -= 1
    return at


@inline
def _chinese_segment_end(codes: np.ndarray, start: int, limit: int, path_slashes: int) -> int:
    """The end of Chinese that belongs to a URL, as in `/wiki/北京`, `?q=北京` or `/北京/`. For prose, 0."""
    if not among(codes[start - 1], _URL_JOINTS):
        return 0
    end = start
    while end < limit and is_ideograph(codes[end]):
        end += 1
    if end + 1 < limit and (among(codes[end], _URL_JOINTS) or (codes[end] == _DOT and among(codes[end + 1], _LETTERS))):
        return end
    is_short = end - start <= _LONGEST_CHINESE_SEGMENT
    return end if is_short and (codes[start - 1] != _SLASH or path_slashes > 1) else 0


@step
def _tag_end(codes: np.ndarray, start: int, limit: int) -> int:
    """The end of the tag or comment at `start`, or 0. In a tag, Chinese may stand only in an attribute's value."""
    if _reads(codes, start, limit, _COMMENT_START):
        return _comment_end(codes, start, limit)
    name = skip(codes, start + 1, min(start + 2, limit), _TAG_MARKS)
    at = skip(codes, name, limit, _TAG_NAME)
    if at == limit or not among(codes[name], _LETTERS) or not among(codes[at], _AFTER_TAG_NAME):
        return 0
    brackets = 0
    while True:
        at = skip(codes, at, limit, _BETWEEN_VALUES)
        if at == limit or codes[at] != _EQUALS:
            return at + 1 if at < limit and codes[at] == _GREATER else 0
        at = skip(codes, at + 1, limit, _BEFORE_VALUE)
        if at < limit and among(codes[at], _QUOTES):
            quote = codes[at]
            at += 1
            while at < limit and codes[at] != quote and brackets < _MOST_BRACKETS:
                brackets += codes[at] == _LESS
                at += 1
            if brackets == _MOST_BRACKETS:
                return 0
        else:
            while at < limit and not among(codes[at], _AFTER_BARE_VALUE):
                at += 1


@inline
def _comment_end(codes: np.ndarray, start: int, limit: int) -> int:
    brackets = 0
    for at in range(start + len(_COMMENT_START), limit):
        if _reads(codes, at, limit, _COMMENT_END):
            return at + len(_COMMENT_END)
        brackets += codes[at] == _LESS
        if brackets == _MOST_BRACKETS:
            break
    return 0
