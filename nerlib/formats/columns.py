"""Column files as CRF++ has them: a row a line, cells parted by spaces or tabs, and a blank line after a sequence."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import inline, kernel
from nerlib.errors import NerlibError
from nerlib.formats.encoding import unify_line_ends

MAX_COLUMNS = 1024
_TAB, _NEWLINE, _SPACE, _HASH = b"\t\n #"


class Columns(NamedTuple):
    """Sequence i has rows `bounds[i]:bounds[i + 1]` of every column."""

    columns: list[pa.LargeStringArray]  # None at all if the file has no rows.
    bounds: np.ndarray  # int64
    lines: np.ndarray  # int64, the line number of each row, from 1

    def without(self, dropped: np.ndarray) -> "Columns":
        """Leave out the rows for which `dropped` is true."""
        if not dropped.any():
            return self
        kept = np.flatnonzero(~dropped)
        bounds = np.unique(np.searchsorted(kept, self.bounds))
        return Columns([column.take(kept) for column in self.columns], bounds, self.lines[kept])


def split_columns(
    text: str, source: str, *, tabs_only: bool = False, comments: bool = False, first_line: int = 1
) -> Columns:
    """Split the text of a column file, with or without labels. `source` names it in errors.

    Every row has as many cells as the others, except that an indented row with one fewer has a space as its first.
    With `comments`, a line that starts with `#` or `-DOCSTART-` and has another number of cells is skipped.
    """
    data = np.frombuffer(unify_line_ends(text).encode() + b"\n", np.uint8)
    separator = _TAB if tabs_only else _SPACE
    starts, cells = _scan_lines(data, separator)
    first_bytes = data[starts]
    is_row = cells > 0
    if not is_row.any():
        return Columns([], np.zeros(1, np.int64), np.zeros(0, np.int64))
    sequences = np.cumsum(~is_row)
    indented = is_row & ((first_bytes == separator) | (first_bytes == _TAB))
    skippable = comments & ((first_bytes == _HASH) | _start_with(data, starts, b"-DOCSTART-"))
    typical = is_row & ~indented & ~skippable
    width = _usual_width(cells[typical if typical.any() else is_row])
    space_token = indented & (cells == width - 1)
    fits = (cells == width) | space_token
    if len(ragged := np.flatnonzero(is_row & ~fits & ~skippable)):
        raise NerlibError(
            f"{source}, line {first_line + ragged[0]}: {cells[ragged[0]]} columns, "
            f"but line {first_line + np.argmax(cells == width)} has {width}; give every row the same columns"
        )
    if width > MAX_COLUMNS:
        raise NerlibError(f"{source}: {width:,} columns, and the limit is {MAX_COLUMNS:,}; put one token on each line")

    rows = np.flatnonzero(fits)
    cursors, space_token = starts[rows], space_token[rows]
    columns = []
    for _ in range(width):
        buffers = _next_column(data, cursors, space_token, separator)
        columns.append(pa.LargeStringArray.from_buffers(len(rows), *map(pa.py_buffer, buffers)))
        space_token[:] = False
    return Columns(columns, np.flatnonzero(np.diff(sequences[rows], prepend=-1, append=-1)), rows + first_line)


def _usual_width(cells: np.ndarray) -> int:
    """The commonest number of cells; the first row's in a tie."""
    counts = np.bincount(cells)
    return int(cells[0] if counts[cells[0]] == counts.max() else counts.argmax())


def _start_with(data: np.ndarray, starts: np.ndarray, prefix: bytes) -> np.ndarray:
    found = data[starts] == prefix[0]
    for offset in range(1, len(prefix)):  # No line runs out: its newline differs first.
        found[found] = data[starts[found] + offset] == prefix[offset]
    return found


@inline
def _is_gap(byte: int, separator: int) -> bool:
    return (byte == separator) | (byte == _TAB)


@kernel
def _scan_lines(data: np.ndarray, separator: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each line starts, and how many cells it has. `data` ends with a newline."""
    lines = 0
    for at in range(len(data)):
        lines += data[at] == _NEWLINE
    starts, cells = np.empty(lines, np.int64), np.empty(lines, np.int32)
    at = 0
    for line in range(lines):
        starts[line] = at
        count, after_gap, blank = 0, True, True
        while data[at] != _NEWLINE:
            gap = _is_gap(data[at], separator)
            count += after_gap & (not gap)
            blank &= _is_gap(data[at], _SPACE)
            after_gap = gap
            at += 1
        cells[line] = 0 if blank else count
        at += 1
    return starts, cells


@kernel
def _next_column(
    data: np.ndarray, cursors: np.ndarray, space_token: np.ndarray, separator: int
) -> tuple[np.ndarray, np.ndarray]:
    """Arrow's offsets and bytes for the cell at each row's cursor, which is moved past it."""
    offsets, cells = np.empty(len(cursors) + 1, np.int64), np.empty(len(data), np.uint8)
    offsets[0] = size = 0
    for row in range(len(cursors)):
        at = cursors[row]
        if space_token[row]:
            cells[size] = _SPACE
            size += 1
        else:
            while _is_gap(data[at], separator):
                at += 1
            while data[at] != _NEWLINE and not _is_gap(data[at], separator):
                cells[size] = data[at]
                size += 1
                at += 1
        cursors[row], offsets[row + 1] = at, size
    return offsets, cells[:size]
