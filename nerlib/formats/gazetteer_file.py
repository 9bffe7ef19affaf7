"""Gazetteer files: a name and its type on each line, tab-separated or CSV."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from nerlib.errors import NerlibError
from nerlib.formats.encoding import read_text

LONGEST_NAME = 255
_DELIMITERS = "\t,;，|"  # in order of preference
_SAMPLE = 1 << 16
_NAME_HEADINGS = {"name", "text", "entity", "word", "term", "名称", "名字", "实体", "词语", "名稱", "實體", "詞語"}
_TYPE_HEADINGS = {"type", "label", "tag", "category", "类型", "类别", "标签", "類型", "類別", "標籤"}


def read_gazetteer(path: str | Path) -> tuple[pa.LargeStringArray, pa.LargeStringArray]:
    """The names and their types, trimmed. With a header row the two may be any columns."""
    names, types = [], []
    columns = None
    for line, cells in _rows(path):
        if not names and columns is None and (columns := _header(cells)):
            continue
        if columns:
            cells = [cells[column] if column < len(cells) else "" for column in columns]
        name, kind = cells[0].strip(), cells[1].strip() if len(cells) > 1 else ""
        if not name or not kind or (len(cells) > 2 and "".join(cells[2:]).strip()):
            raise NerlibError(
                f"{path}, line {line}: expected a name and a type but got {str(cells)[:80]}; "
                "part them by a tab or a comma, and name the columns 'name' and 'type' in line 1 if there are more"
            )
        if len(name) > LONGEST_NAME or "\n" in name or "\n" in kind:
            raise NerlibError(
                f"{path}, line {line}: a name must fit one line and {LONGEST_NAME} characters; "
                "shorten it, or close its quote"
            )
        names.append(name)
        types.append(kind)
    if not names:
        raise NerlibError(f"{path}: no names; write a name, a tab and a type on each line")
    return pa.array(names, pa.large_string()), pa.array(types, pa.large_string())


def _rows(path: str | Path) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, with its line number."""
    text = read_text(path)
    lines = text[:_SAMPLE].splitlines()
    delimiter = max(_DELIMITERS, key=lambda each: sum(each in line for line in lines))
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield reader.line_num, cells
    except csv.Error:
        raise NerlibError(f"{path}, line {reader.line_num}: a field runs on; close the quote above it") from None


def _header(cells: list[str]) -> list[int] | None:
    """The columns of the name and the type, if these are headings."""
    headings = [re.sub(r"^(entity[ _]?|实体|實體)(?=.)", "", cell.strip().lower()) for cell in cells]
    name, kind = (
        [at for at, each in enumerate(headings) if each in known] for known in (_NAME_HEADINGS, _TYPE_HEADINGS)
    )
    if kind and (name or len(cells) == 2):
        return [name[0] if name else 1 - kind[0], kind[0]]
    return None
