"""Cutting a stream of bytes into records, before it is decoded, so that offsets are those of the file.

A format's part is one function, which finds the separators between records in an array of code units.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.errors import NerlibError
from pipeline.reading.arrays import slices
from pipeline.reading.delimited import find_row_ends
from pipeline.reading.json_framing import JsonFramer
from pipeline.reading.layout import Layout

RECORD_LIMIT = 64 << 20
KEPT_BYTES = 1 << 20  # of a record over the limit
_SEARCH_BYTES = 1 << 16
_OVERLAP = 1 << 12  # the least that is read at once, and what is kept of the end of a record over the limit

# Takes the units, how many of them it saw in the last call, and whether the file ends here.
Framer = Callable[[np.ndarray, int, bool], np.ndarray]


class Frames(NamedTuple):
    offsets: np.ndarray  # where each record starts in the file
    records: pa.LargeBinaryArray  # without line ends; just the beginning of one that is over the limit
    sizes: np.ndarray
    blank: int  # how many blank lines were left out
    end: int  # where the next record starts


def frame(read: Callable[[int], bytes], layout: Layout, position: int, end: float, size: int) -> Iterator[Frames]:
    """The records that start from `position`, where the stream is, and before `end`; about `size` bytes at a time."""
    unit = unit_type(layout)
    width = unit.itemsize
    find_separators = _framer(layout)
    carry = b""  # the unfinished record that starts at `position`
    dropped = 0  # how many of its bytes were thrown away
    final = False
    while position < end and not final:
        # A long record doubles the reads, since some framers search all of it again each time.
        wanted = int(max(min(size, end - position), min(len(carry), RECORD_LIMIT // 8), _OVERLAP))
        data = read(wanted)
        final = len(data) < wanted
        buffer = carry + data
        units = np.frombuffer(buffer, unit, len(buffer) // width)
        separators = find_separators(units, len(carry) // width, final)
        starts, ends = np.append(0, separators + 1) * width, np.append(separators * width, len(buffer))
        # What follows the last separator is a record only at the end of the file.
        used = len(buffer) if final else int(starts[-1])
        finished = len(separators) + (used > starts[-1])
        offsets = position + starts
        offsets[1:] += dropped
        if count := min(finished, np.count_nonzero(offsets < end)):
            starts, ends = starts[:count], ends[:count]
            if layout.format != "file" and len(units):
                ends_with_return = (ends > starts) & (units[ends // width - 1] == ord("\r"))
                ends -= width * ends_with_return
            sizes = ends - starts
            sizes[0] += dropped
            ends = np.where(sizes > RECORD_LIMIT, starts + KEPT_BYTES, ends)
            records = slices(buffer, starts, ends, pa.large_binary())
            position, dropped = position + used + dropped, 0
            yield _without_blanks(layout, offsets[:count], records, sizes, position)
        carry = buffer[used:]
        if len(carry) > RECORD_LIMIT + 2 * _OVERLAP:
            # The record will be rejected, so its middle can go.
            surplus = (len(carry) - KEPT_BYTES - _OVERLAP) // width * width
            carry, dropped = carry[:KEPT_BYTES] + carry[KEPT_BYTES + surplus :], dropped + surplus
    if final and isinstance(find_separators, JsonFramer) and not find_separators.is_complete:
        raise NerlibError("its JSON does not end, so it is cut short; copy it again")


def next_line(read: Callable[[int], bytes], layout: Layout, position: int, end: int) -> int:
    """Where the line after the stream's `position` starts; `end`, if that is not before `end`."""
    unit = unit_type(layout)
    while position < end and (data := read(_SEARCH_BYTES)):
        found = np.flatnonzero(np.frombuffer(data, unit, len(data) // unit.itemsize) == ord(layout.newline))
        if len(found):
            return position + (int(found[0]) + 1) * unit.itemsize
        position += len(data)
    return end


def unit_type(layout: Layout) -> np.dtype:
    """A code unit: a byte, except in UTF-16 and UTF-32.

    No byte of a GB18030 or Big5 character is a line end, a quote or a comma, so those need no decoding either.
    """
    newline = "\n".encode(layout.encoding)
    return np.dtype(f"{'<' if newline[0] else '>'}u{len(newline)}")


def _framer(layout: Layout) -> Framer:
    newline = ord(layout.newline)

    def lines(units: np.ndarray, seen: int, final: bool) -> np.ndarray:
        return seen + np.flatnonzero(units[seen:] == newline)

    def paragraphs(units: np.ndarray, seen: int, final: bool) -> np.ndarray:
        breaks = lines(units, 0, final)
        starts, ends = np.append(0, breaks + 1) * units.itemsize, np.append(breaks, len(units)) * units.itemsize
        blank = _are_blank(layout, slices(units, starts, ends, pa.large_binary()))
        blank[-1] &= final  # More of the last line may follow.
        return breaks[blank[:-1] | blank[1:]]

    def rows(units: np.ndarray, seen: int, final: bool) -> np.ndarray:
        patience = 0 if final else RECORD_LIMIT // units.itemsize
        return find_row_ends(units.astype(units.dtype.newbyteorder("=")), ord(layout.delimiter), newline, patience)

    if layout.format == "json":
        return JsonFramer(double_byte=not layout.encoding.startswith("utf"))
    if layout.format == "file":
        return lambda units, seen, final: np.empty(0, np.int64)
    return {"paragraph": paragraphs, "csv": rows}.get(layout.format, lines)


def _without_blanks(layout: Layout, offsets: np.ndarray, records: pa.Array, sizes: np.ndarray, end: int) -> Frames:
    kept = ~_are_blank(layout, records) | (sizes > RECORD_LIMIT)
    if kept.all():
        return Frames(offsets, records, sizes, 0, end)
    blank = 0 if layout.format == "json" else len(kept) - int(kept.sum())
    return Frames(offsets[kept], records.filter(kept), sizes[kept], blank, end)


def _are_blank(layout: Layout, records: pa.Array) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(records, _blank_pattern(layout.encoding, layout.delimiter)))


@cache
def _blank_pattern(encoding: str, delimiter: str) -> str:
    """White space, DOS's end-of-file mark, and the delimiters of a row with nothing in it."""
    blanks = {character.encode(encoding, "ignore") for character in " \t\r\n\f\v\x1a\xa0\u3000" + delimiter}
    return "^(?:" + "|".join("".join(f"\\x{byte:02x}" for byte in blank) for blank in sorted(blanks) if blank) + ")*$"
