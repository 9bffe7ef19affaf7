"""Words and parts of speech exactly as `jieba.posseg.cut` gives them.

The likeliest route through the dictionary fixes the words of two or more characters. What lies between them is cut by
the HMM if it is Han, and by character class if it is not.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numba import int64, uint64

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.pinned import Pinned, pin
from nerlib.segment.dictionary import FIRST_HAN, LATIN_POS, NUMBER_POS, OTHER_POS, UserWord, add_user_words
from nerlib.segment.hmm import Hmm, Trellis, align, closes_word, new_trellis, viterbi
from nerlib.segment.jieba_data import jieba_checksum, load_tables
from nerlib.segment.route import (
    DIGIT,
    DOT,
    HAN,
    LETTER,
    Lexicon,
    Route,
    build_lexicon,
    character_index,
    entry_between,
    find_route,
    length_and_pos,
)
from nerlib.text.codepoints import Texts, substrings
from nerlib.text.trie import NONE, build_trie, find_words

__all__ = ["Segmenter", "Words", "jieba_checksum"]

_RETURN, _NEWLINE = ord("\r"), ord("\n")


class Words(NamedTuple):
    bounds: np.ndarray  # int64[words + 1]: the words tile the codes
    pos: np.ndarray  # int32[words], into Segmenter.pos_names
    entries: np.ndarray  # int32[words]: the word's entry in the dictionary, or -1
    # int32[characters]: pos * 8 + min(length, 7) of the longest entry of two or more characters that starts here, or 0
    longest_from: np.ndarray
    longest_to: np.ndarray  # the same for the longest whose last character is here


class SegmenterTables(NamedTuple):
    lexicon: Lexicon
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
        self.tables = pin(SegmenterTables(build_lexicon(dictionary, self._trie), align(hmm)))

    def segment(self, texts: Texts) -> Words:
        return segment_texts(self.tables, texts)

    def entries(self) -> pa.LargeStringArray:
        """The word of each entry. Entries are numbered afresh for each user dictionary."""
        return substrings(self._words.codes, self._words.bounds[:-1], self._words.bounds[1:])

    def find(self, texts: Texts) -> np.ndarray:
        """The entry of each whole text, or -1, as int32."""
        return find_words(self._trie, texts)


@kernel
def segment_texts(pinned: Pinned[SegmenterTables], texts: Texts) -> Words:
    codes, bounds = texts
    tables, size = pinned.tables, len(codes)
    route = find_route(tables.lexicon, codes, bounds)
    words = Words(
        np.empty(size + 1, np.int64),
        np.empty(size, np.int32),
        np.empty(size, np.int32),
        route.longest_from,
        route.longest_to,
    )
    count = _follow_route(tables, new_trellis(size), codes, bounds, route, words)
    return Words(words.bounds[: count + 1], words.pos[:count], words.entries[:count], *words[3:])


@step
def _follow_route(
    tables: SegmenterTables, trellis: Trellis, codes: np.ndarray, bounds: np.ndarray, route: Route, words: Words
) -> int:
    """Fill in `words`, and return how many there are."""
    lexicon = tables.lexicon
    words.bounds[0] = count = int64(0)
    for text in range(len(bounds) - 1):
        position, end = bounds[text], bounds[text + 1]
        loose = 0  # the last so many words are single characters that may yet be joined
        while position < end:
            entry, character = route.chosen[uint64(position)], character_index(codes, position)
            length, pos = length_and_pos(lexicon, entry, character)
            if character == _RETURN and position + 1 < end and codes[position + 1] == _NEWLINE:
                length = 2
            loose = (loose + 1) * ((length == 1) & (lexicon.classes[character] != 0))
            position += length
            count = _add(words, count, position, pos, entry)
            following = min(position, end - 1)
            next_character = character_index(codes, following)
            next_length, _ = length_and_pos(lexicon, route.chosen[uint64(following)], next_character)
            closed = (position == end) | (next_length > 1) | (lexicon.classes[next_character] == 0)
            if (loose > 1) & closed and entry_between(lexicon, route, position - loose, position) == NONE:
                count = _cut_loose(tables, trellis, codes, position - loose, position, route, words, count - loose)
    return count


@inline
def _add(words: Words, count: int, end: int, pos: int, entry: int) -> int:
    words.bounds[uint64(count + 1)], words.pos[uint64(count)], words.entries[uint64(count)] = end, pos, entry
    return count + 1


@inline
def _cut_loose(
    tables: SegmenterTables,
    trellis: Trellis,
    codes: np.ndarray,
    start: int,
    end: int,
    route: Route,
    words: Words,
    count: int,
) -> int:
    """Add the words in a stretch where the route takes a character at a time, and return the new count."""
    lexicon, hmm, path = tables.lexicon, tables.hmm, route.chosen  # The route is done with up to `end`.
    while start < end:
        kind = lexicon.classes[character_index(codes, start)]
        if kind & (DIGIT | DOT):
            continuing, pos = DIGIT | DOT, NUMBER_POS
        elif kind == LETTER:
            continuing, pos = LETTER | DIGIT, LATIN_POS
        else:
            continuing, pos = kind, OTHER_POS
        stop = start + 1
        while stop < end and lexicon.classes[character_index(codes, stop)] & continuing:
            stop += 1
        if kind == HAN and stop == start + 1:
            pos = hmm.lone_pos[codes[start] - FIRST_HAN]
        elif kind == HAN:
            viterbi(hmm, trellis, codes, start, stop, path)
            for after in range(start + 1, stop):
                state = path[after - 1]
                if closes_word(state):
                    count = _add(words, count, after, hmm.state_pos[state], entry_between(lexicon, route, start, after))
                    start = after
            pos = hmm.state_pos[path[stop - 1]]
        count = _add(words, count, stop, pos, entry_between(lexicon, route, start, stop))
        start = stop
    return count
