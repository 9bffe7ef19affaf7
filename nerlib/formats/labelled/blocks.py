"""A labelled file as several datasets, for a worker that must not hold all of it."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from nerlib.dataset import Dataset
from nerlib.formats.encoding import decode_blocks, read_blocks, require_size, require_text
from nerlib.formats.labelled import require_path, text_to_dataset
from nerlib.formats.labelled.mend import mend
from nerlib.formats.labelled.records import is_json
from nerlib.formats.labelled.segmented import is_words_with_pos
from nerlib.formats.labelled.tables import is_parquet, parquet_to_datasets

# What stands between two records. The cut is made after its first line feed.
_BETWEEN_OBJECTS, _BLANK_LINES, _LINE_ENDS = ("}\n{", "}\r\n{"), ("\n\n", "\n\r\n"), ("\n",)
_SMALLEST_SHARE = 1 / 8  # of a block. Layouts are recognised block by block, so a shorter end joins the one before.


def read_in_blocks(
    path: str, size: int, *, rename: Mapping[str, str] | None = None, encoding: str | None = None, **layout: Any
) -> Iterator[Dataset]:
    """As `read_labelled`, about `size` bytes at a time. A Parquet file with no rows gives nothing.

    A JSON array, and a column file with no blank line, cannot be cut.
    """
    require_path(path)
    if is_parquet(Path(path)):
        yield from (mend(dataset, rename or {}) for dataset in parquet_to_datasets(path, size))
        return
    blocks = read_blocks(path, size)
    require_text(path, head := next(blocks, b""))
    pieces, first_line = decode_blocks(chain([head], blocks), path, encoding), 1
    for text in _whole_records(pieces, path, size, layout.get("segmented", False)):
        yield mend(text_to_dataset(text, path, first_line=first_line, **layout), rename or {})
        first_line += text.count("\n")


def _whole_records(pieces: Iterator[str], source: str, size: int, segmented: bool) -> Iterator[str]:
    held = [next(pieces).removeprefix("\ufeff")]
    by_lines = segmented or is_words_with_pos(held[0])
    marks = _BETWEEN_OBJECTS if is_json(held[0]) else _LINE_ENDS if by_lines else _BLANK_LINES
    for piece in pieces:
        if len(piece) >= size * _SMALLEST_SHARE and (cut := _last_cut(held[-1], marks)):
            yield "".join([*held[:-1], held[-1][:cut]])
            held = [held[-1][cut:]]
        held.append(piece)
        require_size(source, sum(map(len, held)))
    yield "".join(held)


def _last_cut(text: str, marks: Iterable[str]) -> int:
    found = max(map(text.rfind, marks))
    return text.index("\n", found) + 1 if found >= 0 else 0
