"""Finding the elements of a JSON array, or of a run of indented objects, without parsing them."""

import numpy as np

from nerlib.compiled.kernels import kernel

_QUOTE, _BACKSLASH, _COMMA, _COLON, _NEWLINE, _SPACE = b'"\\,:\n '
_OPEN_ARRAY, _CLOSE_ARRAY, _OPEN_OBJECT, _CLOSE_OBJECT = b"[]{}"
_FIRST_LEAD_BYTE, _FIRST_TRAIL_BYTE = 0x81, 0x40


class JsonFramer:
    """A `Framer` that keeps its place between calls. `double_byte`: brackets may be halves of GBK or Big5 pairs."""

    def __init__(self, double_byte: bool) -> None:
        self._double_byte = double_byte
        self._state = np.zeros(7, np.int64)

    def __call__(self, units: np.ndarray, seen: int, final: bool) -> np.ndarray:
        fresh = units[seen:].astype(units.dtype.newbyteorder("="))
        return seen + _find_separators(fresh, self._double_byte, self._state)

    @property
    def is_complete(self) -> bool:
        in_array, depth = self._state[:2]
        return not in_array and not depth


@kernel
def _find_separators(units: np.ndarray, double_byte: bool, state: np.ndarray) -> np.ndarray:
    """The outer array's brackets and commas, and line ends outside it.

    A broken element does not swallow the next: a line end closes a string, and an object that opens where a key
    should be starts a new element. `state` carries these from one call to the next:

    in_array, depth     inside the outer array; how many brackets of the element are open
    in_object           the element is an object
    in_string, escaped  inside a string; just after a backslash there
    in_pair             just after the first byte of a double-byte character
    previous            the last unit that was not white space
    """
    in_array, depth, in_object, in_string, escaped, in_pair, previous = state
    separators = np.empty(len(units), np.int64)
    count = 0
    for at in range(len(units)):
        unit = np.int64(units[at])
        separator = -1
        if (escaped and unit != _NEWLINE) or (in_pair and unit >= _FIRST_TRAIL_BYTE):
            escaped = in_pair = 0
            continue
        escaped, in_pair = 0, np.int64(double_byte and unit >= _FIRST_LEAD_BYTE)
        if in_string:
            escaped, in_string = np.int64(unit == _BACKSLASH), np.int64(unit != _QUOTE and unit != _NEWLINE)
            continue
        if unit == _QUOTE:
            in_string = 1
        elif unit == _OPEN_ARRAY and not depth and not in_array:
            in_array, separator = 1, at
        elif unit == _OPEN_OBJECT and depth == 1 and in_object and previous != _COLON:
            if at and (not count or separators[count - 1] < at - 1):
                separator = at - 1
        elif unit in (_OPEN_ARRAY, _OPEN_OBJECT):
            in_object = in_object if depth else np.int64(unit == _OPEN_OBJECT)
            depth += 1
        elif unit == _CLOSE_ARRAY and (not depth or (depth == 1 and in_object)):
            in_array, depth, separator = 0, 0, at
        elif unit in (_CLOSE_ARRAY, _CLOSE_OBJECT):
            depth = max(depth - 1, 0)
        elif not depth and (unit == _COMMA or (unit == _NEWLINE and not in_array)):
            separator = at
        if unit > _SPACE:
            previous = unit
        if separator >= 0:
            separators[count] = separator
            count += 1
    for slot, value in enumerate((in_array, depth, in_object, in_string, escaped, in_pair, previous)):
        state[slot] = value
    return separators[:count]
