"""The columns that templates can name when a position is a character.

A kernel gives each as small integers, its *raw* values. Training spells those out as strings; tagging maps them
straight to a model's value ids.
"""

import unicodedata
from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import ZERO, inline, kernel, step
from nerlib.features.frame import Frame
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts, decode, substrings, to_arrow

# Where raw values come from. Those from _POS on belong to the character's word, and their raw 0 is "none".
_CHAR, _PLAIN, _CLASS, _POSITION, _FROM, _TO, _STYLE, _POS, _WORD, _FIRST, _LAST, _LENGTH = range(12)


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
    "style": _Column(_STYLE),
}

_CLASSES = ["other", "han", "numeral", "digit", "upper", "lower", "space", "punctuation"]
_OTHER, _HAN, _NUMERAL, _DIGIT, _UPPER, _LOWER, _SPACE, _PUNCTUATION = range(len(_CLASSES))
_CATEGORIES = {"Nd": _DIGIT, "Lu": _UPPER, "Ll": _LOWER, "Zs": _SPACE, "Cc": _SPACE}
_ASTRAL, _ASTRAL_HAN, _AFTER_HAN = 0x10000, 0x20000, 0x40000
_POSITIONS = ["M", "B", "E", "S"]  # bit 0: the word starts here; bit 1: it ends here
_STYLES = ["-", "0", "+"]
_CLEAR_STYLE = 4  # A sentence whose cues sum to this much either way has that sign as its style.
_LONGEST = 7
_A, _Z, _ZERO, _NINE, _TO_LOWER = *b"AZ09", ord("a") - ord("A")


class Recipe(NamedTuple):
    """How to fill each column."""

    sources: np.ndarray  # int64[columns, 2]: a _Column
    classes: np.ndarray  # uint8, by code point below _ASTRAL
    ids: np.ndarray  # int32: the value id of a column's raw value is ids[first_ids[column] + raw]; empty for raw values
    first_ids: np.ndarray  # int64[columns]
    cues: np.ndarray  # int8, by dictionary entry plus one; empty if there are none


def make_recipe(
    names: list[str], ids: list[np.ndarray], segmenter: Segmenter, cues: Mapping[str, int] | None = None
) -> Recipe:
    sources = np.array([COLUMNS[name] for name in names], np.int64).reshape(-1, 2)
    sways = np.zeros(segmenter.entry_count + 1 if cues else 0, np.int8)
    if cues:
        sways[segmenter.find(decode(to_arrow(list(cues)))) + 1] = list(cues.values())
        sways[0] = 0  # for words that are not in the dictionary
    return Recipe(
        sources, _classes(), np.concatenate([np.empty(0, np.int32), *ids]), np.cumsum([0, *map(len, ids)]), sways
    )


def character_frame(
    names: list[str], sentences: Texts, words: Words, segmenter: Segmenter, cues: Mapping[str, int] | None = None
) -> Frame:
    raw = _raw_columns(make_recipe(names, [], segmenter, cues), sentences, words)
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
    return {
        _CLASS: _CLASSES,
        _POSITION: _POSITIONS,
        _POS: ["", *segmenter.pos_names],
        _LENGTH: lengths,
        _STYLE: _STYLES,
    }[source]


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
    """Fill `columns[column, slot]`, with `margin` slots of no meaning before and after each sentence."""
    codes, bounds = sentences
    word_of = np.zeros(len(codes) + 1, np.uint32)
    _number_words(words.bounds, word_of)
    # Where each slot's raw value is, for a column by character, by word, and by a word beside that.
    places = np.zeros((3, columns.shape[1]), np.uint32)
    for sentence in range(len(bounds) - 1):
        start, slot = bounds[sentence], bounds[sentence] + margin * (2 * sentence + 1)
        own_words, by_character, by_word = word_of[start : bounds[sentence + 1]], places[0, slot:], places[1, slot:]
        for index in range(len(own_words)):
            by_character[index], by_word[index] = start + index, own_words[index]

    values = np.zeros(len(codes) + 1, np.int32)
    for column in range(len(recipe.sources)):
        source, word_shift = recipe.sources[column, 0], recipe.sources[column, 1]
        if word_shift:
            _neighbours(bounds, word_of, word_shift, margin, places[2])
        if source >= _POS:
            _word_values(source, codes, words, values)
        elif source == _STYLE:
            _styles(recipe.cues, bounds, words, word_of, values)
        else:
            _character_values(source, codes, words, word_of, recipe.classes, values)
        ids = recipe.ids[recipe.first_ids[column] : recipe.first_ids[column + 1]] if len(recipe.ids) else recipe.ids
        _gather(values, places[(source >= _POS) + abs(word_shift)], ids, columns[column])


@step
def _gather(values: np.ndarray, places: np.ndarray, ids: np.ndarray, slots: np.ndarray) -> None:
    last = np.uint32(len(ids) - 1)
    for slot in range(len(slots)):
        raw = values[places[slot]]
        slots[slot] = ids[min(np.uint32(raw), last)] if len(ids) else raw


@inline
def _number_words(word_bounds: np.ndarray, word_of: np.ndarray) -> None:
    for word in range(1, len(word_bounds)):
        word_of[np.uint64(word_bounds[word])] = word
    latest = np.uint32(0)
    for position in range(len(word_of)):
        word_of[position] = latest = max(latest, word_of[position])


@step
def _neighbours(bounds: np.ndarray, word_of: np.ndarray, shift: int, margin: int, places: np.ndarray) -> None:
    """The word `shift` from each slot's own; outside the sentence, the word count, whose raw value is "none"."""
    for sentence in range(len(bounds) - 1):
        own = word_of[bounds[sentence] : bounds[sentence + 1]]
        slots = places[bounds[sentence] + margin * (2 * sentence + 1) :]
        for index in range(len(own)):
            word = own[index] + shift
            slots[index] = word if own[0] <= word <= own[-1] else word_of[-1]


@inline
def _plain(code: int) -> int:
    """Capitals as small letters, and every digit as 0."""
    return _ZERO if (code >= _ZERO) & (code <= _NINE) else code + _TO_LOWER * ((code >= _A) & (code <= _Z))


@step
def _character_values(
    source: int, codes: np.ndarray, words: Words, word_of: np.ndarray, classes: np.ndarray, values: np.ndarray
) -> None:
    if source == _CLASS:
        for at in range(len(codes)):
            code = np.uint32(codes[at])
            values[at] = classes[code] if code < _ASTRAL else _HAN if _ASTRAL_HAN <= code < _AFTER_HAN else _OTHER
    elif source == _POSITION:
        for at in range(len(codes)):
            values[at] = 2 * (word_of[at] != word_of[at + 1])
        for start in words.bounds[:-1]:
            values[np.uint64(start)] += 1
    else:
        copied = words.longest_from if source == _FROM else words.longest_to if source == _TO else codes
        for at in range(len(codes)):
            values[at] = _plain(copied[at]) if source == _PLAIN else copied[at]


@step
def _styles(cues: np.ndarray, bounds: np.ndarray, words: Words, word_of: np.ndarray, values: np.ndarray) -> None:
    for sentence in range(len(bounds) - 1):
        own, sway = values[bounds[sentence] : bounds[sentence + 1]], 0
        for entry in words.entries[word_of[bounds[sentence]] : word_of[bounds[sentence + 1]] if len(cues) else 0]:
            sway += cues[np.uint32(entry + 1)]
        style = 1 + (sway >= _CLEAR_STYLE) - (sway <= -_CLEAR_STYLE)
        for at in range(len(own)):
            own[at] = style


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
