"""`nerlib.cut`: jieba's words and parts of speech, with offsets."""

import os
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from nerlib.schema import TOKEN
from nerlib.segment.segmenter import Segmenter
from nerlib.text.codepoints import Strings, decode_batch, decode_one
from nerlib.text.spans import spans_to_arrow

_new_tuple = tuple.__new__  # Calling the class itself takes twice as long, and longer than finding the word.


class Token(NamedTuple):
    start: int
    end: int
    text: str
    pos: str


def cut(text: str, *, user_dict: str | Path | None = None) -> list[Token]:
    """The words of `jieba.posseg.cut(text)`, after `jieba.load_userdict(user_dict)` if one is given."""
    segmenter = _segmenter(user_dict)
    words = segmenter.segment(decode_one(text))
    bounds, names = words.bounds.tolist(), segmenter.pos_names
    return [
        _new_tuple(Token, (start, end, text[start:end], names[pos]))
        for start, end, pos in zip(bounds, bounds[1:], words.pos.tolist(), strict=False)
    ]


def cut_batch(texts: Strings, *, user_dict: str | Path | None = None) -> pa.ListArray:
    """`cut` for each text, as Arrow lists of `struct<start, end, text, pos>`. None gives null."""
    segmenter = _segmenter(user_dict)
    batch, nulls = decode_batch(texts)
    words = segmenter.segment(batch)
    pos = pa.array(segmenter.pos_names).take(words.pos)
    return spans_to_arrow(batch, words.bounds[:-1], words.bounds[1:], TOKEN, {"pos": pos}, nulls)


def _segmenter(user_dict: str | Path | None) -> Segmenter:
    """A segmenter that is kept until its dictionary changes."""
    try:
        status = None if user_dict is None else os.stat(user_dict)
    except OSError:  # The reader says what is wrong.
        status = None
    return _load(user_dict, status and (status.st_ino, status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=4)
def _load(user_dict: str | Path | None, revision: object) -> Segmenter:
    if user_dict is None:
        return Segmenter()
    from nerlib.formats.user_dict import read_user_dict

    return Segmenter(read_user_dict(user_dict))
