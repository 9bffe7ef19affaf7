"""CSV and TSV. Arrow's reader cannot say which bytes a bad row had, and lets a stray quote swallow later rows."""

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import inline, kernel
from nerlib.features.strings import as_bytes
from pipeline.reading.arrays import from_buffers
from pipeline.reading.layout import Layout

_QUOTE, _RETURN = b'"\r'


def split_rows(rows: pa.LargeStringArray, layout: Layout) -> tuple[pa.RecordBatch, dict[int, str]]:
    """A string column for each name in the header, and what is wrong with each bad row."""
    width = len(layout.header)
    bounds, data = as_bytes(rows)
    data, offsets, counts = _split_cells(data, bounds, ord(layout.delimiter), layout.format == "csv", width)
    cells = from_buffers(data, offsets, pa.large_string())
    columns = [cells.take(np.arange(column, len(cells), width)).cast(pa.string()) for column in range(width)]
    faults = {
        row: f"wrong number of columns: {counts[row]}, not {width}" if counts[row] else "a quote that does not close"
        for row in np.flatnonzero(counts != width).tolist()
    }
    return pa.record_batch(columns, names=layout.header), faults


@inline
def _closing_quote(units: np.ndarray, opening: int, end: int) -> int:
    """Where the quote that opened is closed, or `end`. Two quotes stand for one."""
    at = opening + 1
    while at < end:
        if units[at] == _QUOTE:
            if at + 1 == end or units[at + 1] != _QUOTE:
                return at
            at += 1
        at += 1
    return end


@kernel
def find_row_ends(units: np.ndarray, delimiter: int, newline: int, patience: int) -> np.ndarray:
    """The line ends that are outside quotes.

    A quote is taken to be a stray one if it closes in the middle of a cell, or not at all. But if it is among the last
    `patience` units, what follows them may yet close it, so the search stops there.
    """
    ends = np.empty(len(units), np.int64)
    count = at = 0
    cell_starts = True
    while at < len(units):
        if cell_starts and units[at] == _QUOTE:
            closing = _closing_quote(units, at, len(units))
            if closing + 1 >= len(units) and len(units) - at <= patience:
                break
            after = units[closing + 1] if closing + 1 < len(units) else newline
            if closing < len(units) and (after == delimiter or after == newline or after == _RETURN):  # noqa: SIM109
                at = closing
        elif units[at] == newline:
            ends[count] = at
            count += 1
        cell_starts = units[at] == delimiter or units[at] == newline
        at += 1
    return ends[:count]


@kernel
def _split_cells(
    data: np.ndarray, rows: np.ndarray, delimiter: int, quoting: bool, width: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The bytes and offsets of `width` cells a row, and how many cells each row has: 0 if its quoting is broken.

    Empty cells beyond `width` do not count.
    """
    cells = np.empty(rows[-1] - rows[0], np.uint8)
    offsets = np.zeros((len(rows) - 1) * width + 1, np.int64)
    counts = np.zeros(len(rows) - 1, np.int64)
    size = 0
    for row in range(len(counts)):
        at, end, column = rows[row], rows[row + 1], 0
        while at <= end:
            before = size
            if quoting and at < end and data[at] == _QUOTE:
                closing = _closing_quote(data, at, end)
                if closing == end or (closing + 1 < end and data[closing + 1] != delimiter):
                    counts[row] = 0
                    break
                at += 1
                while at < closing:
                    cells[size] = data[at]
                    size += 1
                    at += 2 if data[at] == _QUOTE else 1
                at += 1
            while at < end and data[at] != delimiter:
                cells[size] = data[at]
                size += 1
                at += 1
            at += 1
            column += 1
            if column <= width:
                offsets[row * width + column] = size
            if column <= width or size > before:
                counts[row] = column
        # The cells that a short row lacks are empty, and a long row's last cell takes in the surplus.
        for missing in range(min(column + 1, width), width + 1):
            offsets[row * width + missing] = size
    return cells[:size], offsets, counts
