"""Checking JSON objects and finding their members, without converting any value.

Arrow's reader changes values to fit, cannot give a nested value as text, and fails a whole block for one record.
"""

import numpy as np

from nerlib.compiled.kernels import ZERO, inline, kernel, step

# The columns of a member. Keys and values include their quotes.
RECORD, KEY_START, KEY_END, VALUE_START, VALUE_END, KIND = range(6)
# Kinds of value. SMALL fits both int64 and float64, LONG only int64; OTHER is nested, or a number that fits neither.
NULL, BOOLEAN, STRING, SMALL, LONG, FLOAT, OTHER = range(7)

_QUOTE, _BACKSLASH, _COMMA, _COLON, _MINUS, _PLUS, _POINT, _ZERO, _NINE, _LETTER_E, _LETTER_U = b'"\\,:-+.09eu'
_OPEN_ARRAY, _CLOSE_ARRAY, _OPEN_OBJECT, _CLOSE_OBJECT, _SPACE, _TAB, _NEWLINE, _RETURN = b"[]{} \t\n\r"
_LOWER_CASE = 0x20
_BROKEN = -1
_EXACT_DIGITS, _FLOAT_DIGITS = 15, 17  # A float64 holds every integer of the former, and is written with the latter.
# With fewer digits than these before and in its exponent, a number neither overflows a float64 nor vanishes in it.
_LONG_MANTISSA, _LONG_EXPONENT = 200, 3
_INT64_MAX = np.frombuffer(str(2**63 - 1).encode(), np.uint8)
# Python writes the last three, though JSON has no such numbers.
_WORDS = np.array([b"null", b"true", b"false", b"NaN", b"Infinity", b"-Infinity"], "S10").view(np.uint8).reshape(6, -1)
_WORD_KINDS = np.array([NULL, BOOLEAN, BOOLEAN, FLOAT, FLOAT, FLOAT])
_ESCAPES = np.zeros(256, np.uint8)
_ESCAPES[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -(1 << 20))  # A byte that is no hexadecimal digit makes the whole number negative.
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


@inline
def _byte(data: np.ndarray, at: int, end: int) -> int:
    return data[at] if at < end else 0


@inline
def _skip_space(data: np.ndarray, at: int, end: int) -> int:
    while at < end and (data[at] == _SPACE or data[at] == _NEWLINE or data[at] == _TAB or data[at] == _RETURN):
        at += 1
    return at


@inline
def _skip_digits(data: np.ndarray, at: int, end: int) -> int:
    while at < end and _ZERO <= data[at] <= _NINE:
        at += 1
    return at


@step
def _escaped_unit(data: np.ndarray, at: int, end: int) -> int:
    """The value of a \\uXXXX at `at`; negative if there is none."""
    if at + 6 > end or data[at] != _BACKSLASH or data[at + 1] != _LETTER_U:
        return _BROKEN
    return _HEX[data[at + 2]] << 12 | _HEX[data[at + 3]] << 8 | _HEX[data[at + 4]] << 4 | _HEX[data[at + 5]]


@step
def _string_end(data: np.ndarray, at: int, end: int) -> int:
    if _byte(data, at, end) != _QUOTE:
        return _BROKEN
    at += 1
    while at < end and data[at] >= _SPACE:
        if data[at] == _QUOTE:
            return at + 1
        if data[at] == _BACKSLASH:
            if not _ESCAPES[_byte(data, at + 1, end)] and _escaped_unit(data, at, end) < 0:
                break
            at += 1
        at += 1
    return _BROKEN


@step
def _number_end(data: np.ndarray, start: int, end: int) -> tuple[int, int]:
    """Where a number ends, and its kind."""
    first = start + (data[start] == _MINUS)
    at = whole = _skip_digits(data, first, end)
    if at == first or (data[first] == _ZERO and at > first + 1):
        return _BROKEN, OTHER
    if _byte(data, at, end) == _POINT:
        at = _skip_digits(data, at + 1, end)
        if at == whole + 1:
            return _BROKEN, OTHER
    significant = 0
    for place in range(first, at):
        significant += data[place] > _ZERO or (significant > 0 and data[place] == _ZERO)
    in_range = at - first < _LONG_MANTISSA
    if _byte(data, at, end) | _LOWER_CASE == _LETTER_E:
        exponent = at + 1 + (_byte(data, at + 1, end) == _PLUS or _byte(data, at + 1, end) == _MINUS)
        at = _skip_digits(data, exponent, end)
        if at == exponent:
            return _BROKEN, OTHER
        in_range &= at - exponent < _LONG_EXPONENT
    if at > whole:  # It has a fraction or an exponent.
        return at, FLOAT if in_range and significant <= _FLOAT_DIGITS else OTHER
    if significant == len(_INT64_MAX):
        for place in range(significant):
            if data[first + place] != _INT64_MAX[place]:
                return at, LONG if data[first + place] < _INT64_MAX[place] else OTHER
    return at, SMALL if significant <= _EXACT_DIGITS else LONG if significant <= len(_INT64_MAX) else OTHER


@step
def _scalar_end(data: np.ndarray, at: int, end: int) -> tuple[int, int]:
    """Where a value that is not nested ends, and its kind."""
    if data[at] == _QUOTE:
        return _string_end(data, at, end), STRING
    may_be_word = data[at] > _NINE or data[at] == _MINUS
    for word in range(len(_WORD_KINDS) if may_be_word else 0):
        length = 0
        while _WORDS[word, length] and _WORDS[word, length] == _byte(data, at + length, end):
            length += 1
        if not _WORDS[word, length]:
            return at + length, _WORD_KINDS[word]
    return _number_end(data, at, end)


@step
def _scan_object(data: np.ndarray, at: int, end: int, closers: np.ndarray, members: np.ndarray, count: int) -> int:
    """Adds the members of the object in `data[at:end]`, and gives their new count. `closers` is a stack."""
    depth = 0
    while True:
        at = _skip_space(data, at, end)
        if depth and closers[depth - 1] == _CLOSE_OBJECT:
            key_end = _string_end(data, at, end)
            if key_end == _BROKEN:
                return _BROKEN
            if depth == 1:
                members[count, KEY_START], members[count, KEY_END] = at, key_end
            at = _skip_space(data, key_end, end)
            if _byte(data, at, end) != _COLON:
                return _BROKEN
            at = _skip_space(data, at + 1, end)
        if at == end or (not depth and data[at] != _OPEN_OBJECT):
            return _BROKEN
        start, kind = at, OTHER
        if depth == 1:
            members[count, VALUE_START] = at
        if data[at] == _OPEN_OBJECT or data[at] == _OPEN_ARRAY:
            closers[depth] = _CLOSE_OBJECT if data[at] == _OPEN_OBJECT else _CLOSE_ARRAY
            at = _skip_space(data, at + 1, end)
            if _byte(data, at, end) != closers[depth]:
                depth += 1
                continue
            at += 1
        else:
            at, kind = _scalar_end(data, start, end)
            if at == _BROKEN:
                return _BROKEN
        # A value has ended; so may the objects and arrays around it.
        while True:
            if depth == 1:
                members[count, VALUE_END], members[count, KIND] = at, kind
                count += 1
            at = _skip_space(data, at, end)
            if not depth:
                return count if at == end else _BROKEN
            following = _byte(data, at, end)
            at += 1
            if following == _COMMA:
                break
            if following != closers[depth - 1]:
                return _BROKEN
            depth, kind = depth - 1, OTHER


@kernel
def scan(data: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The members of each record's object, and which records are not JSON objects."""
    colons = 0
    for at in range(offsets[0], offsets[-1]):
        colons += data[at] == _COLON
    members = np.empty((colons + 1, KIND + 1), np.int64)
    closers = np.empty(offsets[-1] - offsets[0], np.uint8)
    broken = np.empty(len(offsets) - 1, np.bool_)
    count = ZERO
    for record in range(len(broken)):
        after = _scan_object(data, offsets[record], offsets[record + 1], closers, members, count)
        broken[record] = after == _BROKEN
        for member in range(count, after):
            members[member, RECORD] = record
        count = max(count, after)
    return members[:count], broken


@kernel
def unescape(data: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The UTF-8 bytes and offsets of strings that `scan` found, and which of them have no lone surrogate."""
    text = np.empty(len(data), np.uint8)
    offsets = np.zeros(len(starts) + 1, np.int64)
    whole = np.empty(len(starts), np.bool_)
    size = 0
    for string in range(len(starts)):
        at, end = starts[string] + 1, ends[string] - 1
        whole[string] = True
        while at < end:
            if data[at] != _BACKSLASH:
                text[size] = data[at]
                at, size = at + 1, size + 1
            elif data[at + 1] != _LETTER_U:
                text[size] = _ESCAPES[data[at + 1]]
                at, size = at + 2, size + 1
            else:
                code = _escaped_unit(data, at, end)
                at += 6
                if 0xD800 <= code < 0xDC00 and 0xDC00 <= _escaped_unit(data, at, end) < 0xE000:  # A surrogate pair.
                    code = 0x10000 + ((code & 0x3FF) << 10 | _escaped_unit(data, at, end) & 0x3FF)
                    at += 6
                elif 0xD800 <= code < 0xE000:
                    code, whole[string] = 0xFFFD, False
                # In UTF-8, a lead byte whose high bits give the length, then a tail of bytes with 6 bits each.
                tail = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
                text[size] = (0xFF80 >> tail & 0xFF if tail else 0) | code >> 6 * tail
                for byte in range(1, tail + 1):
                    text[size + byte] = 0x80 | code >> 6 * (tail - byte) & 0x3F
                size += tail + 1
        offsets[string + 1] = size
    return text[:size], offsets, whole
