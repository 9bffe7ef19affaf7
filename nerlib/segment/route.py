"""The likeliest route through a text by way of dictionary words, with jieba's order of additions and its ties."""

import math
import string
from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.masks import choose
from nerlib.compiled.vectors import prefetch
from nerlib.segment.dictionary import FIRST_HAN, LAST_HAN, LONGEST_WORD, Dictionary
from nerlib.text.trie import NONE, Trie, longest_words

# Classes of characters, as bits. A character of none is a word by itself.
HAN, DIGIT, DOT, LETTER, SYMBOL = (1 << bit for bit in range(5))
_LOOKAHEAD = 16  # positions between prefetching an entry and reading it
_LENGTHS = 8  # that a summary tells apart
_ENTRY = np.dtype(
    [
        ("weight", "f8"),  # the log probability
        ("shorter", "i4"),  # the longest other entry that begins this one
        ("length", "u2"),
        ("summary", "u2"),  # pos * 8 + min(length, 7), or 0 for a single character
    ],
    align=True,
)


class Lexicon(NamedTuple):
    trie: Trie
    entries: np.ndarray  # _ENTRY, by entry + 1, so that NONE stands for a character that starts no word
    classes: np.ndarray  # uint8, by `character_index`
    character_pos: np.ndarray  # int16, likewise


class Route(NamedTuple):
    """int32 arrays by position."""

    longest: np.ndarray  # the longest entry that starts here, even if it runs into the next text
    chosen: np.ndarray  # the entry that begins the likeliest way from here
    longest_from: np.ndarray  # the summary of the longest entry that starts here
    longest_to: np.ndarray  # and of the longest whose last character is here


def build_lexicon(dictionary: Dictionary, trie: Trie) -> Lexicon:
    entries = np.empty(len(dictionary.lengths) + 1, _ENTRY)
    entries["weight"] = _logarithms(np.append(1, dictionary.frequencies)) - math.log(int(dictionary.total))
    entries["shorter"] = np.append(NONE, trie.shorter)
    entries["length"] = lengths = np.append(1, dictionary.lengths)
    entries["summary"] = (np.append(0, dictionary.pos) * _LENGTHS + np.minimum(lengths, _LENGTHS - 1)) * (lengths > 1)
    classes = np.zeros(LAST_HAN + 2, np.uint8)
    classes[FIRST_HAN : LAST_HAN + 1] = HAN
    for members, bit in ((string.digits, DIGIT), (".", DOT), (string.ascii_letters, LETTER), ("+#&_", SYMBOL)):
        classes[list(members.encode())] = bit
    return Lexicon(trie, entries, classes, dictionary.character_pos)


@kernel
def _logarithms(values: np.ndarray) -> np.ndarray:
    """As `math.log` gives them; NumPy's can differ in the last bit."""
    for index in range(len(values)):
        values[index] = math.log(values[index])
    return values


@inline
def character_index(codes: np.ndarray, position: int) -> int:
    return uint64(min(codes[uint64(position)], LAST_HAN + 1))


@inline
def length_and_pos(lexicon: Lexicon, entry: int, character: int) -> tuple[int, int]:
    """Those of an entry that starts with `character`, or for NONE of the character itself."""
    record = _read(lexicon.entries, entry)
    return int64(record.length), choose(
        record.length == 1, lexicon.character_pos[character], record.summary // _LENGTHS
    )


@inline
def entry_between(lexicon: Lexicon, route: Route, start: int, end: int) -> int:
    """The entry that spells `codes[start:end]`, or NONE."""
    entry = _no_longer_than(lexicon.entries, route.longest[uint64(start)], end - start)
    return entry if _read(lexicon.entries, entry).length == end - start else NONE


@inline
def _read(entries: np.ndarray, entry: int) -> Any:
    return entries[uint64(entry + 1)]


@inline
def _no_longer_than(entries: np.ndarray, entry: int, length: int) -> int:
    while _read(entries, entry).length > length:
        entry = _read(entries, entry).shorter
    return entry


@kernel
def find_route(lexicon: Lexicon, codes: np.ndarray, bounds: np.ndarray) -> Route:
    size = len(codes)
    longest = longest_words(lexicon.trie, codes, None)
    route = Route(longest, np.empty(size, np.int32), np.empty(size, np.int32), np.zeros(size, np.int32))
    _choose_entries(lexicon, codes, bounds, route, np.empty(LONGEST_WORD + 1, np.float64))
    return route


@step
def _choose_entries(lexicon: Lexicon, codes: np.ndarray, bounds: np.ndarray, route: Route, ahead: np.ndarray) -> None:
    """From the end backwards; of equally likely entries the longest wins.

    `ahead` is a ring with the log probability of the best way from each position to the end of its run of classed
    characters.
    """
    entries, longest = lexicon.entries, route.longest
    for entry in longest[-2 * _LOOKAHEAD :]:
        prefetch(entries["weight"], entry + 1)
    for text in range(len(bounds) - 2, -1, -1):
        end = bounds[text + 1]
        ahead[end & LONGEST_WORD] = 0.0
        for position in range(end - 1, bounds[text] - 1, -1):
            here = uint64(position)
            prefetch(entries["weight"], longest[uint64(max(position - 2 * _LOOKAHEAD, 0))] + 1)
            prefetch(entries["weight"], _read(entries, longest[uint64(max(position - _LOOKAHEAD, 0))]).shorter + 1)
            entry = _no_longer_than(entries, int64(longest[here]), end - position)
            route.longest_from[here] = _read(entries, entry).summary
            best, best_score = entry, -np.inf
            while True:
                # Two entries a round, the shortest twice if need be: then one round is predictably enough.
                for _ in range(2):
                    record = _read(entries, entry)
                    score = record.weight + ahead[(position + record.length) & LONGEST_WORD]
                    best, best_score = choose(score > best_score, entry, best), max(score, best_score)
                    route.longest_to[uint64(position + record.length - 1)] = record.summary
                    entry = choose(record.shorter == NONE, entry, record.shorter)
                if record.shorter == NONE:
                    break
            route.chosen[here] = best
            ahead[position & LONGEST_WORD] = best_score * (lexicon.classes[character_index(codes, position)] != 0)
