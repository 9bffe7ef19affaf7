"""Labelled column files: from rows of tokens and tags to texts and spans."""

import numpy as np
import pyarrow as pa

from nerlib.dataset import Dataset, Rows
from nerlib.formats.columns import Columns
from nerlib.formats.labelled.layout import drop_non_rows, find_columns, is_among, split_labelled
from nerlib.formats.labelled.tags import Tags
from nerlib.text.characters import FIRST_CJK
from nerlib.text.codepoints import Texts, decode
from nerlib.text.ranges import ranges
from nerlib.text.sentences import sentence_bounds
from nerlib.text.spans import NO_SPANS, Spans

_LONGEST_MEAN_SENTENCE = 500  # rows; sequences that are longer on average are whole documents
# By code point. The last stands for all from FIRST_CJK up.
_IS_ALPHABETIC = np.array([*(chr(code).isalnum() for code in range(FIRST_CJK)), False])


def rows_to_dataset(
    text: str, source: str, token_column: int | None, label_column: int | None, first_line: int
) -> Dataset:
    table = split_labelled(text, source, first_line)
    token, label = find_columns(table, source, token_column, label_column)
    return columns_to_dataset(drop_non_rows(table, source, label), source, token, label)


def columns_to_dataset(table: Columns, source: str, token: int, label: int) -> Dataset:
    tags = Tags(table.columns[label], table.bounds)
    notes = _suspicions(tags, table.lines)
    if (token, label) != (0, len(table.columns) - 1):
        notes.append(f"tokens are column {token} and labels column {label}, counting from 0")

    codes, starts, ends = _join(table.columns[token], table.bounds)
    features = [column for number, column in enumerate(table.columns) if number not in (token, label)]
    rows = Rows(table.bounds, starts, ends, [table.columns[token], *features], table.columns[label])
    sequences = len(rows.bounds) - 1
    if sequences == 1 or len(starts) > _LONGEST_MEAN_SENTENCE * sequences:
        rows = rows._replace(bounds=_cut_sentences(codes, rows, tags.spans))
        if len(rows.bounds) > len(table.bounds):
            notes.append("cut into sentences at final punctuation, for want of blank lines")

    unknown = Spans(starts[tags.unknown], ends[tags.unknown], np.zeros(tags.unknown.sum(), np.int32))
    texts, entities, scheme = _texts(codes, rows), rows.in_characters(tags.spans), tags.scheme
    return Dataset(source, texts, entities, scheme.types, unknown, rows, scheme.plain, notes=tuple(notes))


def _suspicions(tags: Tags, lines: np.ndarray) -> list[str]:
    found = {
        f"suspicious tag {tags.written[label]!r}, taken as unknown": lines[tags.path == label]
        for label in np.flatnonzero(tags.mistyped)[:10]
    }
    found["suspicious entities that lack their first or last tag"] = lines[tags.ill_formed.starts]
    return [f"{what}: {len(where):,}, first on line {where[0]}" for what, where in found.items() if len(where)]


def _join(column: pa.Array, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The tokens' codes, with a space between alphabetic words of a sequence; and where each token starts and ends."""
    codes, edges = decode(column)
    starts, ends = edges[:-1], edges[1:]
    if len(codes) == len(column):
        return codes, starts, ends
    alphabetic = _are_alphabetic(codes[starts])
    if (ends - starts > 1)[alphabetic].sum() <= 0.2 * alphabetic.sum():  # Words are spelt out, a letter to a row.
        return codes, starts, ends
    spaced = alphabetic & _are_alphabetic(codes[starts - 1])
    spaced[bounds[:-1]] = False
    shifts = np.cumsum(spaced)
    return np.insert(codes, starts[spaced], ord(" ")), starts + shifts, ends + shifts


def _are_alphabetic(codes: np.ndarray) -> np.ndarray:
    return _IS_ALPHABETIC.take(codes, mode="clip")


def _texts(codes: np.ndarray, rows: Rows) -> Texts:
    return Texts(codes, np.append(rows.starts[rows.bounds[:-1]], len(codes)))


def _cut_sentences(codes: np.ndarray, rows: Rows, entities: Spans) -> np.ndarray:
    """Bounds of rows where the tagger would cut, and after alphabetic text's full stops, but never within an entity."""
    opens = np.isin(rows.starts, sentence_bounds(_texts(codes, rows), NO_SPANS))
    is_word = (rows.ends - rows.starts > 1) & _are_alphabetic(codes[rows.starts])
    is_stop = is_among(rows.columns[0], {"."})
    opens[2:] |= is_word[:-2] & is_stop[1:-1]
    opens[ranges(entities.starts + 1, entities.ends)] = False
    return np.append(np.flatnonzero(opens), len(opens))
