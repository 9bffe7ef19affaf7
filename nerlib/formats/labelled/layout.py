"""Finding how a labelled column file is laid out: its separator, comments and header, and which column is what."""

import re
from collections import Counter
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.dataset import UNKNOWN_TAG
from nerlib.entities.scheme import OUTSIDE, parse_label
from nerlib.errors import NerlibError
from nerlib.formats.columns import Columns, split_columns
from nerlib.formats.encoding import unify_line_ends

_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 20_000, 5_000
_HEADINGS = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "标签", "标注", "標籤"}
_PLACEHOLDERS = {"-", "_"}
_WIDE_SEPARATOR = re.compile("\u3000(?<=[^\n\t ]\u3000)")  # One that opens a cell is a token.


def split_labelled(text: str, source: str, first_line: int = 1) -> Columns:
    """Split rows whose cells are parted by white space, commas or semicolons."""
    text = unify_line_ends(text)
    lines = [line for line in text[:_SAMPLE_CHARACTERS].split("\n") if line.strip() and line[0] != "#"]

    def most_lines(pattern: str) -> bool:
        return sum(bool(re.search(pattern, line)) for line in lines) > 0.8 * len(lines)

    split = partial(split_columns, source=source, comments=True, first_line=first_line)
    tabs = most_lines("\t")
    for separator in ",;":
        space_within_cell = rf"[^\s{separator}]\s+[^\s{separator}]"
        if not tabs and most_lines(separator) and not most_lines(space_within_cell):
            return split(_to_tabs(text, separator), tabs_only=True)
    try:
        return split(_WIDE_SEPARATOR.sub(" ", text) if "\u3000" in text else text)
    except NerlibError as error:
        if tabs:  # Its tokens may have spaces in them.
            return split(text, tabs_only=True)
        widths = Counter(len(line.split()) for line in lines)
        if 2 * widths[1] > len(lines):
            raise _no_labels(source) from None
        if len(widths) > 2:
            raise NerlibError(f"{error}, or add --segmented if this is text with spaces between words") from None
        raise


def _no_labels(source: str) -> NerlibError:
    return NerlibError(
        f"{source}: no labels found; expected a token and its label on each line, JSON with spans, or Parquet"
    )


def _to_tabs(text: str, separator: str) -> str:
    """Tabs in place of `separator`, except where it is quoted or is a row's token."""
    hidden = "\udc00"  # Decoded text has no lone surrogate.
    quoted_cell = rf'"(?<![^\n{separator}]")((?:[^"\n]|"")*)"(?![^\n{separator}])'
    as_token = rf"(?m)^{separator}(?={separator}[^\n{separator}])"
    padding = rf"(?m){separator} +(?=[^\n{separator}])| +(?<=[^\s{separator}] )$"
    text = re.sub(quoted_cell, lambda cell: cell[1].replace('""', '"').replace(separator, hidden), text)
    text = re.sub(padding, separator, re.sub(as_token, hidden, text))
    return text.replace(separator, "\t").replace(hidden, separator)


def find_columns(table: Columns, source: str, token: int | None, label: int | None) -> tuple[int, int]:
    """The numbers of the token and label columns, where they are not given."""
    width = len(table.columns)
    if width < 2:
        raise _no_labels(source)
    for number in (token, label):
        if number is not None and not -width <= number < width:
            raise NerlibError(f"{source}: there is no column {number}; its columns count from 0 to {width - 1}")
    token, label = (None if number is None else number % width for number in (token, label))
    if token is not None and token == label:
        raise NerlibError(f"{source}: column {token} cannot be both token and label; name two different columns")

    samples = [column[:_SAMPLE_ROWS].to_pylist() for column in table.columns]
    if label is None:
        others = [number for number in range(width) if number != token]
        tagged = [number for number in others if _holds_tags(samples[number])]
        filled = [number for number in others[1:] if not _PLACEHOLDERS.issuperset(samples[number])]
        label = (tagged or filled or others)[-1]
    if token is None:
        others = [number for number in range(width) if number != label]
        token = next((number for number in others if not _numbers_rows(samples[number])), others[0])
    return token, label


def _holds_tags(cells: list[str]) -> bool:
    """Whether most cells are entity tags. Bare B, M, E and S may be a feature, and digits anything."""
    tags = 0
    for cell, count in Counter(cells).items():
        role, name = parse_label(cell) or (None, "")
        if name or cell == UNKNOWN_TAG or (role == OUTSIDE and not cell.isdigit()):
            tags += count
    return 2 * tags > len(cells)


def _numbers_rows(cells: list[str]) -> bool:
    """Whether the cells are rows' numbers, as in CoNLL-U's first column."""
    return sum(cell.isdigit() for cell in cells) >= 0.9 * max(len(cells) - 1, 1)  # One may be a heading.


def drop_non_rows(table: Columns, source: str, label: int) -> Columns:
    """Leave out the header, document marks, and comments that happen to have as many cells as a row."""
    first, tags = table.columns[0], table.columns[label]
    dropped = np.asarray(pc.equal(first, "-DOCSTART-"))
    if tags[0].as_py().lower() in _HEADINGS and not pc.any(pc.equal(tags[1:], tags[0])).as_py():
        dropped[0] = True
    hashed = np.asarray(pc.starts_with(first, "#"))
    if hashed.any():
        # A token may start with # too. Such a row has a tag, or a label that other rows have.
        suspects = tags.filter(hashed)
        labels = {"#", UNKNOWN_TAG, *pc.unique(tags.filter(~hashed)).to_pylist()}
        labels.update(tag for tag in pc.unique(suspects).to_pylist() if parse_label(tag))
        dropped[hashed] = ~is_among(suspects, labels)
    if dropped.all():
        raise NerlibError(f"{source}: it has only comments or a header; check that it is the right file")
    return table.without(dropped)


def is_among(cells: pa.Array, values: set[str]) -> np.ndarray:
    return np.asarray(pc.is_in(cells, pa.array(list(values), cells.type)))
