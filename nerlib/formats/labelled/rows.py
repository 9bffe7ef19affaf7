"""Labelled column files: from rows of tokens and tags to texts and spans."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.dataset import Dataset, Rows
from nerlib.entities.scheme import BEGIN, OUTSIDE, Scheme, parse_label
from nerlib.entities.scoring import matches
from nerlib.errors import NerlibError
from nerlib.formats.columns import Columns
from nerlib.formats.labelled.layout import UNKNOWN_TAG, drop_non_rows, find_columns, is_among, split_labelled
from nerlib.text.codepoints import Texts, decode
from nerlib.text.ranges import ranges
from nerlib.text.spans import Spans

_FINAL_MARKS, _CLOSING_MARKS = "。！？!?", "”’」』）)"
_LONGEST_MEAN_SENTENCE = 500  # rows; sequences that are longer on average are whole documents
_FIRST_CJK = 0x2E80
_IS_ALPHABETIC = np.array([*(chr(code).isalnum() for code in range(_FIRST_CJK)), False])


class Tags:
    """A column of tags as a path through a scheme. `?` and the odd mistyped tag are unknown, and read as `O`."""

    def __init__(self, column: pa.Array, bounds: np.ndarray) -> None:
        encoded = pc.dictionary_encode(column)
        self.written: list[str] = encoded.dictionary.to_pylist()
        self.path = encoded.indices.to_numpy().copy()
        counts = np.bincount(self.path, minlength=len(self.written))
        parsed = [parse_label(label) for label in self.written]
        asked = np.array([label == UNKNOWN_TAG for label in self.written])
        odd = np.array([each is None for each in parsed]) & ~asked
        typed = np.array([bool(each and each[1]) for each in parsed])
        self.mistyped = odd if counts[odd].sum() < counts[typed].sum() else np.zeros_like(odd)
        self.unknown = (asked | self.mistyped)[self.path]
        labels = ["O" if unknown else label for label, unknown in zip(self.written, asked | self.mistyped, strict=True)]
        self.scheme = Scheme(labels)
        self.spans = self.scheme.spans(self.path, bounds, strict=False)
        opening_roles = self.scheme.roles[self.path[self.spans.starts]]
        # In IOB1, `B` only parts two neighbouring entities.
        begun = self.spans.starts[opening_roles == BEGIN]
        self.iob1 = bool(np.isin(begun, self.spans.ends).all())
        if self.iob1:
            self.scheme = Scheme(labels, iob1=True)


def rows_to_dataset(text: str, source: str, token_column: int | None, label_column: int | None) -> Dataset:
    table = _split(text, source)
    token, label = find_columns(table, source, token_column, label_column)
    table = drop_non_rows(table, label)
    if not len(table.lines):
        raise NerlibError(f"{source}: it has only comments or a header; check that it is the right file")
    return columns_to_dataset(table, source, token, label)


def _split(text: str, source: str) -> Columns:
    try:
        return split_labelled(text, source)
    except NerlibError as error:
        widths = {len(line.split()) for line in text[:2000].split("\n") if line[:1] != "#"}
        if len(widths) > 4:
            raise NerlibError(f"{error}, or add --segmented if this is text with spaces between words") from None
        raise


def columns_to_dataset(table: Columns, source: str, token: int, label: int) -> Dataset:
    tokens, tags, bounds = table.columns[token], Tags(table.columns[label], table.bounds), table.bounds
    notes = _suspicions(tags, table)
    if (token, label) != (0, len(table.columns) - 1):
        notes.append(f"tokens are column {token} and labels column {label}, counting from 0")
    if len(bounds) == 2 or len(tokens) > _LONGEST_MEAN_SENTENCE * (len(bounds) - 1):
        bounds = np.union1d(bounds, _sentence_starts(tokens, tags.spans))
        if len(bounds) > len(table.bounds):
            notes.append("cut into sentences at final punctuation, for want of blank lines")

    texts, starts, ends = _join(tokens, bounds)
    features = [column for number, column in enumerate(table.columns) if number not in (token, label)]
    rows = Rows(bounds, starts, ends, [tokens, *features], table.columns[label])
    entities = Spans(starts[tags.spans.starts], ends[tags.spans.ends - 1], tags.spans.types)
    unknown = Spans(starts[tags.unknown], ends[tags.unknown], np.zeros(tags.unknown.sum(), np.int32))
    return Dataset(source, texts, entities, tags.scheme.types, unknown, rows, tags.scheme.plain, notes=tuple(notes))


def _suspicions(tags: Tags, table: Columns) -> list[str]:
    notes = []
    for label in np.flatnonzero(tags.mistyped)[:10]:
        lines = table.lines[tags.path == label]
        notes.append(
            f"suspicious tag {tags.written[label]!r}, taken as unknown: {len(lines):,}, first on line {lines[0]}"
        )
    ill_formed = tags.spans.starts[~matches(tags.spans, tags.scheme.spans(tags.path, table.bounds))]
    if len(ill_formed):
        notes.append(
            f"suspicious entities that lack their first or last tag, kept: {len(ill_formed):,}, "
            f"first on line {table.lines[ill_formed[0]]}"
        )
    return notes


def _sentence_starts(tokens: pa.Array, entities: Spans) -> np.ndarray:
    """The rows that follow final punctuation, and any quotation mark after it, and are not within an entity."""
    final = is_among(tokens, _FINAL_MARKS + ("." if _has_words(decode(tokens)) else ""))
    closing = is_among(tokens, _CLOSING_MARKS)
    final[1:] |= final[:-1] & closing[1:]
    starts = np.flatnonzero(final[:-1] & ~(final | closing)[1:]) + 1
    return np.setdiff1d(starts, ranges(entities.starts + 1, entities.ends))


def _is_alphabetic(codes: np.ndarray) -> np.ndarray:
    return _IS_ALPHABETIC.take(codes, mode="clip")


def _has_words(tokens: Texts) -> bool:
    """Whether letters and digits come a word to a row, and not a character to a row."""
    if len(tokens.codes) == len(tokens.bounds) - 1:
        return False
    lengths = np.diff(tokens.bounds)[_is_alphabetic(tokens.codes[tokens.bounds[:-1]])]
    return bool((lengths > 1).sum() > 0.2 * len(lengths))


def _join(column: pa.Array, bounds: np.ndarray) -> tuple[Texts, np.ndarray, np.ndarray]:
    """Each sequence as a text, with a space between alphabetic words; and where each token starts and ends."""
    tokens = decode(column)
    codes, starts, ends = tokens.codes, tokens.bounds[:-1], tokens.bounds[1:]
    if _has_words(tokens):
        spaced = _is_alphabetic(codes[starts]) & _is_alphabetic(codes[starts - 1])
        spaced[bounds[:-1]] = False
        codes, shifts = np.insert(codes, starts[spaced], ord(" ")), np.cumsum(spaced)
        starts, ends = starts + shifts, ends + shifts
    return Texts(codes, np.append(starts[bounds[:-1]], len(codes))), starts, ends
