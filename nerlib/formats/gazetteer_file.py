"""Gazetteer files: a name and its type on each line, tab-separated or CSV."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from unicodedata import normalize

import pyarrow as pa

from nerlib.errors import NerlibError
from nerlib.formats.encoding import LARGEST_DICTIONARY, read_text

LONGEST_NAME = 255
_TOO_LONG = f"a name must fit one line and {LONGEST_NAME} characters; shorten it, or close its quote"
_BAD_QUOTE = "a quote is out of place; put the whole name in quotes and double those within it"
_DELIMITERS = "\t,;，|"  # in order of preference
_SAMPLE = 1 << 16
_TITLE_ROWS = 10
_USUAL_TYPES = frozenset(("PER", "LOC", "ORG"))
_NAME_HEADINGS = {"name", "text", "entity", "word", "term", "名称", "名字", "实体", "词", "词语", "术语"}
_NAME_HEADINGS |= {"名稱", "實體", "詞", "詞語", "術語"}
_TYPE_HEADINGS = {"type", "label", "tag", "category", "类型", "类别", "标签", "類型", "類別", "標籤"}


def read_gazetteer(path: str | Path) -> tuple[pa.LargeStringArray, pa.LargeStringArray]:
    """The names and their types, trimmed. Under a header row, which titles may precede, they can be any two columns."""
    rows = _rows(path)
    top = list(islice(rows, _TITLE_ROWS))
    first, columns = _find_header([cells for _, cells in top])
    names, types = [], []
    spellings: dict[str, str] = {}  # of each type, by what is left without its case and width
    for line, cells in chain(top[first:], rows):
        if columns:
            cells = [cells[column] if column < len(cells) else "" for column in columns]
        name, kind, *others = map(str.strip, (*cells, ""))
        if not name or not kind or any(others):
            raise NerlibError(
                f"{path}, line {line}: expected a name and a type but got {str(cells)[:80]}; "
                "part them by a tab or a comma, and head the columns 'name' and 'type' if there are more"
            )
        if len(name) > LONGEST_NAME or "\n" in name or "\n" in kind:
            raise NerlibError(f"{path}, line {line}: {_TOO_LONG}")
        if (other := spellings.setdefault(normalize("NFKC", kind).casefold(), kind)) != kind:
            raise NerlibError(f"{path}, line {line}: the type {kind} is spelt {other} above; write both the same way")
        names.append(name)
        types.append(kind)
    if not names:
        raise NerlibError(f"{path}: no names; write a name, a tab and a type on each line")
    if not columns and _USUAL_TYPES.isdisjoint(types) and not _USUAL_TYPES.isdisjoint(names):
        raise NerlibError(f"{path}: the types seem to come first; swap the columns, or head them 'type' and 'name'")
    return pa.array(names, pa.large_string()), pa.array(types, pa.large_string())


def _rows(path: str | Path) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its line number."""
    text = read_text(path, limit=LARGEST_DICTIONARY)
    lines = text[:_SAMPLE].splitlines()
    delimiter = max(_DELIMITERS, key=lambda each: sum(each in line for line in lines))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 0
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line + 1, cells
            line = reader.line_num
    except csv.Error as error:
        raise NerlibError(f"{path}, line {line + 1}: {_TOO_LONG if 'limit' in str(error) else _BAD_QUOTE}") from None


def _find_header(top: list[list[str]]) -> tuple[int, tuple[int, int] | None]:
    """How many rows come before the names, and the columns of the name and the type if a header gives them."""
    for row, cells in enumerate(top):
        headings = [re.sub(r"^(entity[ _]?|实体|實體)(?=.)", "", cell.strip().lower()) for cell in cells]
        name = next((at for at, heading in enumerate(headings) if heading in _NAME_HEADINGS), None)
        kind = next((at for at, heading in enumerate(headings) if heading in _TYPE_HEADINGS), None)
        if kind is not None and name is None and len(cells) == 2:
            name = 1 - kind
        if kind is not None and name is not None:
            return row + 1, (name, kind)
        if sum(bool(heading) for heading in headings) > 1 and not headings[0].startswith("#"):
            break  # A title has one cell; this may be a name.
    return 0, None
