"""Finding the row that names the columns of a CSV or TSV file, and with it the file's delimiter."""

import csv
import io
import re
from typing import NamedTuple

_DELIMITERS = ",;\t|"
_EXCEL_LINE = re.compile(r"sep=([,;|\t])[\r\n]")
_MOST_TITLES = 10


class Header(NamedTuple):
    format: str  # csv or tsv
    delimiter: str
    names: tuple[str, ...]  # none, if the file is blank
    rows: int  # how many come before the first record, itself included and blank ones not
    end: int  # where it ends in the text


def find_header(start: str, named: str, text_field: str) -> Header:
    """The reading of a file's `start` under which the text field is a column; failing that, the widest one.

    A file that is `named` TSV is read as CSV if only that finds the field, as when R has put every cell in quotes.
    """
    if declared := _EXCEL_LINE.match(start):
        dialects = [(named, declared[1])]
    else:
        dialects = [("csv", delimiter) for delimiter in _DELIMITERS] + ([("tsv", "\t")] if named == "tsv" else [])
    headers = [_read_header(start, *dialect, text_field) for dialect in dialects]
    return max(headers, key=lambda each: (text_field in each.names, each.format == named, -each.rows, len(each.names)))


def _read_header(start: str, kind: str, delimiter: str, text_field: str) -> Header:
    """The first row, unless there are only titles and comments above one that has the text field."""
    file = io.StringIO(start, newline="")
    candidates: list[Header] = []
    rows = end = 0
    for cells in csv.reader(file, delimiter=delimiter, quoting=csv.QUOTE_NONE if kind == "tsv" else csv.QUOTE_MINIMAL):
        written, end = start[end : file.tell()], file.tell()
        rows += bool(written.replace(delimiter, "").strip())
        names = [cell.strip() for cell in cells]
        if not any(names) or _EXCEL_LINE.match(written):
            continue
        if text_field not in names:  # It may be written in another case.
            names = [text_field if name.lower() == text_field.lower() else name for name in names]
        candidates.append(Header(kind, delimiter, _distinct(names), rows, end))
        if text_field in names and (len(candidates) == 1 or len(names) > 1):
            return candidates[-1]
        is_title = sum(map(bool, names)) == 1 or names[0].startswith("#")
        if not is_title or len(candidates) > _MOST_TITLES:
            break
    return candidates[0] if candidates else Header(kind, delimiter, (), rows, 0)


def _distinct(header: list[str]) -> tuple[str, ...]:
    """A name that is empty or repeated gets its column's number."""
    names: dict[str, None] = {}
    for number, name in enumerate(header, 1):
        while not name or name in names:
            name = f"{name or 'column'}_{number}"
        names[name] = None
    return tuple(names)
