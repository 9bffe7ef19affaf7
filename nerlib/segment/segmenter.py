"""Words and parts of speech exactly as `jieba.posseg.cut` gives them.

The likeliest route through the dictionary fixes the words of two or more characters. What lies between them is cut by
the HMM if it is Han, and by character class if it is not.
"""

import math
import string
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.pinned import Pinned, pin
from nerlib.compiled.vectors import prefetch
from nerlib.segment.dictionary import (
    FIRST_HAN,
    LAST_HAN,
    LATIN_POS,
    LONGEST_WORD,
    NUMBER_POS,
    OTHER_POS,
    UserWord,
    add_user_words,
)
from nerlib.segment.hmm import END, MIDDLE, SINGLE, Hmm, Trellis, align, new_trellis, viterbi
from nerlib.segment.jieba_data import jieba_checksum, load_tables
from nerlib.text.codepoints import Texts, substrings
from nerlib.text.trie import NONE, Trie, build_trie, find_words, longest_words

__all__ = ["Segmenter", "Words", "jieba_checksum"]

# Classes of characters, as bits. A character of none is a word by itself.
_HAN, _DIGIT, _DOT, _LETTER, _SYMBOL = (1 << bit for bit in range(5))
_RETURN, _NEWLINE = ord("\r"), ord("\n")
_LOOKAHEAD = 16  # positions between prefetching an entry and reading it
# `weight` is the log probability, and `shorter` the longest other entry that begins this one.
_ENTRY = np.dtype([("weight", "f8"), ("shorter", "i4"), ("length", "i2"), ("pos", "i2")], align=True)


class Words(NamedTuple):
    bounds: np.ndarray  # int64[words + 1]: the words tile the codes
    pos: np.ndarray  # int32[words], into Segmenter.pos_names
    entries: np.ndarray  # int32[words]: the word's entry in the dictionary, or -1
    # int32[characters]: pos * 8 + min(length, 7) of the longest entry of two or more characters that starts here, or 0
    longest_from: np.ndarray
    longest_to: np.ndarray  # the same for the longest whose last character is here


class _Tables(NamedTuple):
    trie: Trie
    entries: np.ndarray  # _ENTRY; the last, which NONE indexes, stands for a character that starts no word
    classes: np.ndarray  # uint8, by code point up to LAST_HAN + 1
    character_pos: np.ndarray  # likewise
    hmm: Hmm


class Segmenter:
    """jieba's dictionary plus `user_words`, each (word, frequency or None, part of speech or None). Thread-safe."""

    def __init__(self, user_words: Sequence[UserWord] = ()) -> None:
        dictionary, hmm = load_tables()
        if user_words:
            dictionary = add_user_words(dictionary, user_words)
        self.pos_names: tuple[str, ...] = tuple(dictionary.pos_names.tolist())
        self.entry_count = len(dictionary.lengths)
        self._words = dictionary.words()
        self._trie = build_trie(self._words)
        entries = np.empty(self.entry_count + 1, _ENTRY)
        entries["weight"] = _logarithms(np.append(dictionary.frequencies, 1)) - math.log(int(dictionary.total))
        entries["shorter"] = np.append(self._trie.shorter, NONE)
        entries["length"] = np.append(dictionary.lengths, 1)
        entries["pos"] = np.append(dictionary.pos, OTHER_POS)
        self._tables = pin(_Tables(self._trie, entries, _classes(), dictionary.character_pos, align(hmm)))

    def segment(self, texts: Texts) -> Words:
        return Words(*_segment(self._tables, texts.codes, texts.bounds))

    def entries(self) -> pa.LargeStringArray:
        """The word of each entry. Entries are numbered afresh for each user dictionary."""
        return substrings(self._words.codes, self._words.bounds[:-1], self._words.bounds[1:])

    def find(self, texts: Texts) -> np.ndarray:
        """The entry of each whole text, or -1, as int32."""
        return find_words(self._trie, texts)


def _classes() -> np.ndarray:
    classes = np.zeros(LAST_HAN + 2, np.uint8)
    classes[FIRST_HAN : LAST_HAN + 1] = _HAN
    for members, bit in ((string.digits, _DIGIT), (".", _DOT), (string.ascii_letters, _LETTER), ("+#&_", _SYMBOL)):
        classes[list(members.encode())] = bit
    return classes


@kernel
def _logarithms(values: np.ndarray) -> np.ndarray:
    """As `math.log` gives them; NumPy's can differ in the last bit."""
    for index in range(len(values)):
        values[index] = math.log(values[index])
    return values


@kernel
def _segment(pinned: Pinned[_Tables], codes: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, ...]:
    tables, size = pinned.tables, len(codes)
    words = Words(
        np.empty(size + 1, np.int64),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        np.zeros(size, np.int32),
    )
    longest = longest_words(tables.trie, codes)
    route, ahead = np.empty(size, np.int32), np.empty(LONGEST_WORD + 1, np.float64)
    trellis = new_trellis(size)
    words.bounds[0] = count = np.int64(0)
    for text in range(len(bounds) - 1):
        _find_route(tables, codes, bounds[text], bounds[text + 1], longest, ahead, route, words)
        count = _follow_route(tables, trellis, codes, bounds[text], bounds[text + 1], longest, route, words, count)
    return words.bounds[: count + 1], words.pos[:count], words.entries[:count], words.longest_from, words.longest_to


@inline
def _character(codes: np.ndarray, position: int) -> np.uint64:
    """An index into the tables of characters."""
    return np.uint64(min(codes[np.uint64(position)], LAST_HAN + 1))


@inline
def _no_longer_than(entries: np.ndarray, entry: int, length: int) -> int:
    while entries[entry].length > length:
        entry = entries[entry].shorter
    return entry


@step
def _find_route(
    tables: _Tables,
    codes: np.ndarray,
    start: int,
    end: int,
    longest: np.ndarray,
    ahead: np.ndarray,
    route: np.ndarray,
    words: Words,
) -> None:
    """For each position of a text, the entry that begins the likeliest way to its end; of equals, the longest.

    `ahead` is a ring with the log probabilities of those ways.
    """
    entries = tables.entries
    ahead[end & LONGEST_WORD] = 0.0
    for position in range(end - 1, start - 1, -1):
        here = np.uint64(position)
        prefetch(entries["weight"], longest[np.uint64(max(position - _LOOKAHEAD, 0))])
        entry = _no_longer_than(entries, longest[here], end - position)
        words.longest_from[here] = _describe(entries, entry)
        best, best_score = entry, -np.inf
        while True:
            length = entries[entry].length
            score = entries[entry].weight + ahead[(position + length) & LONGEST_WORD]
            best, best_score = (entry, score) if score > best_score else (best, best_score)
            words.longest_to[np.uint64(position + length - 1)] = _describe(entries, entry)
            entry = entries[entry].shorter
            if entry == NONE:
                break
        route[here] = best
        ahead[position & LONGEST_WORD] = best_score if tables.classes[_character(codes, position)] else 0.0


@inline
def _describe(entries: np.ndarray, entry: int) -> int:
    length = entries[entry].length
    return (entries[entry].pos * 8 + min(length, 7)) * (length > 1)


@step
def _follow_route(
    tables: _Tables,
    trellis: Trellis,
    codes: np.ndarray,
    start: int,
    end: int,
    longest: np.ndarray,
    route: np.ndarray,
    words: Words,
    count: int,
) -> int:
    """Add the words of a text to the `count` that there are, and return the new count."""
    position, loose = start, 0  # the last `loose` words are single characters that may yet be joined
    while position <= end:
        entry, length, joins, pos = NONE, 1, False, OTHER_POS
        if position < end:
            entry, character = route[np.uint64(position)], _character(codes, position)
            length = tables.entries[entry].length
            joins = (length == 1) & (tables.classes[character] != 0)
            pos = tables.character_pos[character] if length == 1 else tables.entries[entry].pos
        if (loose > 1) & (not joins) and _entry(tables, longest, position - loose, position) == NONE:
            count = _cut_loose(tables, trellis, codes, position - loose, position, longest, route, words, count - loose)
        if position == end:
            break
        if character == _RETURN and position + 1 < end and codes[position + 1] == _NEWLINE:
            length = 2
        loose = (loose + 1) * joins
        position += length
        count = _add(words, count, position, pos, entry)
    return count


@inline
def _add(words: Words, count: int, end: int, pos: int, entry: int) -> int:
    words.bounds[np.uint64(count + 1)], words.pos[np.uint64(count)], words.entries[np.uint64(count)] = end, pos, entry
    return count + 1


@inline
def _entry(tables: _Tables, longest: np.ndarray, start: int, end: int) -> int:
    entry = _no_longer_than(tables.entries, longest[np.uint64(start)], end - start)
    return entry if tables.entries[entry].length == end - start else NONE


@step
def _cut_loose(
    tables: _Tables,
    trellis: Trellis,
    codes: np.ndarray,
    start: int,
    end: int,
    longest: np.ndarray,
    path: np.ndarray,
    words: Words,
    count: int,
) -> int:
    """Add the words in a stretch where the route takes a character at a time."""
    while start < end:
        kind = tables.classes[_character(codes, start)]
        if kind & (_DIGIT | _DOT):
            continuing, pos = _DIGIT | _DOT, NUMBER_POS
        elif kind == _LETTER:
            continuing, pos = _LETTER | _DIGIT, LATIN_POS
        else:
            continuing, pos = kind, OTHER_POS
        stop = start + 1
        while stop < end and tables.classes[_character(codes, stop)] & continuing:
            stop += 1
        if kind == _HAN and stop > start + 1:
            viterbi(tables.hmm, trellis, codes, start, stop, path)
            count = _add_path(tables, start, stop, longest, path, words, count)
        else:
            pos = tables.hmm.lone_pos[codes[start] - FIRST_HAN] if kind == _HAN else pos
            count = _add(words, count, stop, pos, _entry(tables, longest, start, stop))
        start = stop
    return count


@inline
def _add_path(
    tables: _Tables, start: int, end: int, longest: np.ndarray, path: np.ndarray, words: Words, count: int
) -> int:
    """A word closes at an End or Single state, or with the run. All its states have its part of speech."""
    for position in range(start, end):
        state = path[np.uint64(position)]
        if (END <= state < MIDDLE) | (state >= SINGLE) | (position == end - 1):
            entry = _entry(tables, longest, start, position + 1)
            count = _add(words, count, position + 1, tables.hmm.state_pos[state], entry)
            start = position + 1
    return count
