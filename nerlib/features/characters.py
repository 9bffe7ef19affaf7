"""The columns that templates can name when a position is a character.

A kernel gives each as small integers, its *raw* values. Training spells those out as strings; tagging maps them
straight to a model's value ids.
"""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import ZERO, inline, kernel, step
from nerlib.features.frame import Frame
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts, decode, substrings

# Where raw values come from. Those from _POS on belong to the character's word, and their raw 0 is "none".
_CHAR, _PLAIN, _CLASS, _POSITION, _FROM, _TO, _POS, _WORD, _FIRST, _LAST, _LENGTH = range(11)


class _Column(NamedTuple):
    source: int
    word_shift: int = 0


COLUMNS = {
    "char": _Column(_CHAR),
    "plain": _Column(_PLAIN),
    "class": _Column(_CLASS),
    "position": _Column(_POSITION),
    "longest_from": _Column(_FROM),
    "longest_to": _Column(_TO),
    "pos": _Column(_POS),
    "previous_pos": _Column(_POS, -1),
    "next_pos": _Column(_POS, 1),
    "word": _Column(_WORD),
    "previous_word": _Column(_WORD, -1),
    "next_word": _Column(_WORD, 1),
    "word_first": _Column(_FIRST),
    "word_last": _Column(_LAST),
    "word_length": _Column(_LENGTH),
}

_CLASSES = ["other", "han", "numeral", "digit", "upper", "lower", "space", "punctuation"]
_OTHER, _HAN, _NUMERAL, _DIGIT, _UPPER, _LOWER, _SPACE, _PUNCTUATION = range(len(_CLASSES))
_CATEGORIES = {"Nd": _DIGIT, "Lu": _UPPER, "Ll": _LOWER, "Zs": _SPACE, "Cc": _SPACE}
_ASTRAL, _ASTRAL_HAN, _AFTER_HAN = 0x10000, 0x20000, 0x40000
_POSITIONS = ["M", "B", "E", "S"]  # bit 0: the word starts here; bit 1: it ends here
_LONGEST = 7
_A, _Z, _ZERO, _NINE, _TO_LOWER = *b"AZ09", ord("a") - ord("A")


class Recipe(NamedTuple):
    """How to fill each column."""

    sources: np.ndarray  # int64[columns, 2]: a _Column
    classes: np.ndarray  # uint8, by code point below _ASTRAL
    ids: np.ndarray  # int32: the value id of a column's raw value is ids[first_ids[column] + raw]; empty for raw values
    first_ids: np.ndarray  # int64[columns]


def make_recipe(names: list[str], ids: list[np.ndarray]) -> Recipe:
    sources = np.array([COLUMNS[name] for name in names], np.int64).reshape(-1, 2)
    return Recipe(sources, _classes(), np.concatenate([np.empty(0, np.int32), *ids]), np.cumsum([0, *map(len, ids)]))


def character_frame(names: list[str], sentences: Texts, words: Words, segmenter: Segmenter) -> Frame:
    raw = _raw_columns(make_recipe(names, []), sentences, words)
    columns = {}
    for name, values in zip(names, raw, strict=True):
        encoded = pa.array(values).dictionary_encode()
        columns[name] = pa.DictionaryArray.from_arrays(
            encoded.indices, _spell(name, encoded.dictionary.to_numpy(), segmenter)
        )
    starts = np.arange(len(sentences.codes))
    return Frame(sentences.bounds, columns, starts, starts + 1)


def ids_by_raw_value(name: str, vocabulary: pa.LargeStringArray, segmenter: Segmenter) -> np.ndarray:
    """For each raw value of a column, its place in `vocabulary` from 1, or 0."""
    source, values = COLUMNS[name].source, decode(vocabulary)
    lengths = np.diff(values.bounds)
    if source == _WORD:
        size, raw = segmenter.entry_count + 1, segmenter.find(values) + 1
        known = (raw > 0) | (lengths == 0)
    elif source in (_CHAR, _PLAIN, _FIRST, _LAST):
        raw, known = np.append(values.codes, 0)[values.bounds[:-1]], lengths == 1
        size = int(raw.max(initial=0)) + 2  # Higher code points are read as the last, which is unknown.
    else:
        places = {value: place for place, value in enumerate(vocabulary.to_pylist(), 1)}
        return np.array([places.get(value, 0) for value in _listed_values(source, segmenter)], np.int32)
    ids = np.zeros(size, np.int32)
    ids[raw[known]] = np.flatnonzero(known) + 1
    return ids


def _spell(name: str, raw: np.ndarray, segmenter: Segmenter) -> pa.Array:
    source = COLUMNS[name].source
    if source == _WORD:
        return segmenter.entries().take(pa.array(raw - 1, mask=raw == 0)).fill_null("")
    if source in (_CHAR, _PLAIN, _FIRST, _LAST):
        return substrings(raw.copy(), np.arange(len(raw)), np.arange(len(raw)) + 1)
    return pa.array(_listed_values(source, segmenter)).take(raw)


def _listed_values(source: int, segmenter: Segmenter) -> list[str]:
    if source in (_FROM, _TO):
        return [f"{pos}:{length}" if length else "" for pos in segmenter.pos_names for length in range(_LONGEST + 1)]
    lengths = [str(length) for length in range(_LONGEST + 1)]
    return {_CLASS: _CLASSES, _POSITION: _POSITIONS, _POS: ["", *segmenter.pos_names], _LENGTH: lengths}[source]


@cache
def _classes() -> np.ndarray:
    classes = np.full(_ASTRAL, _OTHER, np.uint8)
    for code in (*range(0x530), *range(0x2000, 0x2070), *range(0x3000, 0x3040), *range(0xFE30, 0xFF66)):
        category = unicodedata.category(chr(code))
        classes[code] = _PUNCTUATION if category[0] == "P" else _CATEGORIES.get(category, _OTHER)
    classes[0x3400:0xA000] = _HAN
    classes[[ord(numeral) for numeral in "〇○零一二两三四五六七八九十百千万亿"]] = _NUMERAL
    return classes


@kernel
def _raw_columns(recipe: Recipe, sentences: Texts, words: Words) -> np.ndarray:
    columns = np.empty((len(recipe.sources), len(sentences.codes)), np.int32)
    fill_columns(recipe, sentences, words, ZERO, columns)
    return columns


@kernel
def fill_columns(recipe: Recipe, sentences: Texts, words: Words, margin: int, columns: np.ndarray) -> None:
    """Fill `columns[column, slot]`, leaving `margin` slots untouched before and after each sentence."""
    codes, bounds = sentences
    word_of = np.zeros(len(codes) + 1, np.uint32)
    for word in range(1, len(words.bounds)):
        word_of[words.bounds[word]] = word
    latest = np.uint32(0)
    for position in range(len(word_of)):
        word_of[position] = latest = max(latest, word_of[position])

    values = np.empty(len(codes) + 1, np.int32)
    for column in range(len(recipe.sources)):
        source, word_shift = recipe.sources[column, 0], recipe.sources[column, 1]
        by_word = source >= _POS
        count = len(words.pos) + 1 if by_word else len(codes)
        if by_word:
            _word_values(source, codes, words, values)
        else:
            _character_values(source, codes, words, word_of, recipe.classes, values)
        if len(recipe.ids):
            ids = recipe.ids[recipe.first_ids[column] : recipe.first_ids[column + 1]]
            for index in range(count):
                values[index] = ids[min(np.uint32(values[index]), np.uint32(len(ids) - 1))]
        for sentence in range(len(bounds) - 1):
            start, end = bounds[sentence], bounds[sentence + 1]
            slots = columns[column, start + margin * (2 * sentence + 1) :]
            if by_word:
                _spread(values[:count], word_of[start:end], word_shift, slots)
            else:
                own = values[start:end]
                for index in range(len(own)):
                    slots[index] = own[index]


@inline
def _spread(values: np.ndarray, word_of: np.ndarray, shift: int, slots: np.ndarray) -> None:
    """Give each character of a sentence the value of the word `shift` from its own. The last value is "none"."""
    for index in range(len(word_of)):
        word = word_of[index] + shift
        slots[index] = values[np.uint64(word if word_of[0] <= word <= word_of[len(word_of) - 1] else len(values) - 1)]


@inline
def _plain(code: int) -> int:
    """Capitals as small letters, and every digit as 0."""
    return _ZERO if _ZERO <= code <= _NINE else code + _TO_LOWER * (_A <= code <= _Z)


@step
def _character_values(
    source: int, codes: np.ndarray, words: Words, word_of: np.ndarray, classes: np.ndarray, values: np.ndarray
) -> None:
    if source == _CLASS:
        for at in range(len(codes)):
            code = np.uint32(codes[at])
            values[at] = classes[code] if code < _ASTRAL else _HAN if _ASTRAL_HAN <= code < _AFTER_HAN else _OTHER
    elif source == _POSITION:
        starts = True
        for at in range(len(codes)):
            ends = word_of[at] != word_of[at + 1]
            values[at], starts = starts + 2 * ends, ends
    else:
        copied = words.longest_from if source == _FROM else words.longest_to if source == _TO else codes
        for at in range(len(codes)):
            values[at] = _plain(copied[at]) if source == _PLAIN else copied[at]


@step
def _word_values(source: int, codes: np.ndarray, words: Words, values: np.ndarray) -> None:
    for word in range(len(words.pos)):
        start, end = np.uint64(words.bounds[word]), np.uint64(words.bounds[word + 1])
        if source == _POS:
            values[word] = words.pos[word] + 1
        elif source == _WORD:
            values[word] = words.entries[word] + 1
        elif source == _LENGTH:
            values[word] = min(np.int64(end - start), _LONGEST)
        else:
            values[word] = _plain(codes[start if source == _FIRST else end - np.uint64(1)])
    values[len(words.pos)] = 0
