"""A trie over code points, for exact look-ups and for the longest word at every position of a text.

Its nodes are the slots of one open-addressed table, hashed by parent and code point.
"""

from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.vectors import prefetch
from nerlib.text.codepoints import Texts

NONE = -1

# The columns of a node. CHILDREN has bit `code % 32` set for each child, which saves most failing look-ups.
_PARENT, _CODE, _WORD, _CHILDREN = range(4)
_EMPTY, _ROOT = -1, -2  # values of _PARENT
_WINDOW = 256  # walks that advance together


class Trie(NamedTuple):
    nodes: np.ndarray  # int32[slots, 4]
    shorter: np.ndarray  # int32[words]: the longest other word that begins this one, or NONE


def build_trie(words: Texts) -> Trie:
    """A word's index is its place in `words`; of equal words the first counts, and the empty word is never found.

    Earlier words are found a little sooner.
    """
    trie = Trie(np.full((len(words.codes) * 3 // 2 + 1, 4), NONE, np.int32), np.empty(len(words.bounds) - 1, np.int32))
    _insert_words(trie, words.codes, words.bounds)
    return trie


@inline
def _home(nodes: np.ndarray, parent: int, code: int) -> np.uint64:
    """The slot where the search for a node begins: Fibonacci hashing, scaled to the table."""
    mixed = np.uint64(np.int64(parent) << 21 | code) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed >> np.uint64(32)) * np.uint64(len(nodes)) >> np.uint64(32)


@inline
def _probe(nodes: np.ndarray, parent: int, code: int) -> np.uint64:
    """The slot of this child, or the empty one where it would go."""
    slot = _home(nodes, parent, code)
    while (nodes[slot, _PARENT] != _EMPTY) & ((nodes[slot, _PARENT] != parent) | (nodes[slot, _CODE] != code)):
        slot = slot + np.uint64(1) if slot < np.uint64(len(nodes) - 1) else np.uint64(0)
    return slot


@kernel
def _insert_words(trie: Trie, codes: np.ndarray, bounds: np.ndarray) -> None:
    nodes, reached = trie.nodes, trie.shorter
    for first in range(0, len(reached), _WINDOW):
        last = min(first + _WINDOW, len(reached))
        longest = 0
        for word in range(first, last):
            reached[word] = _ROOT
            longest = max(longest, bounds[word + 1] - bounds[word])
        for depth in range(longest):
            for word in range(first, last):
                position = bounds[word] + depth
                if position < bounds[word + 1]:
                    slot = _probe(nodes, reached[word], codes[position])
                    if nodes[slot, _PARENT] == _EMPTY:
                        nodes[slot, _PARENT], nodes[slot, _CODE] = reached[word], codes[position]
                        nodes[slot, _CHILDREN] = 0
                    reached[word] = slot
                    if position + 1 < bounds[word + 1]:
                        nodes[slot, _CHILDREN] |= 1 << (codes[position + 1] & 31)
                        prefetch(nodes, (_home(nodes, reached[word], codes[position + 1]), 0))
                    elif nodes[slot, _WORD] == NONE:
                        nodes[slot, _WORD] = word
    for word in range(len(reached)):
        node = _ROOT if reached[word] == _ROOT else nodes[reached[word], _PARENT]
        while node != _ROOT and nodes[node, _WORD] == NONE:
            node = nodes[node, _PARENT]
        trie.shorter[word] = NONE if node == _ROOT else nodes[node, _WORD]


@inline
def find_word(trie: Trie, codes: np.ndarray, start: int, end: int) -> int:
    """The index of the word `codes[start:end]`, or NONE."""
    node, word = np.int64(_ROOT), NONE
    for position in range(start, end):
        node = np.int64(_probe(trie.nodes, node, codes[position]))
        word = trie.nodes[node, _WORD]
        if trie.nodes[node, _PARENT] == _EMPTY:
            break
    return word


@kernel
def find_words(trie: Trie, texts: Texts) -> np.ndarray:
    """The index of each whole text, or NONE, as int32."""
    words = np.empty(len(texts.bounds) - 1, np.int32)
    for text in range(len(words)):
        words[text] = find_word(trie, texts.codes, texts.bounds[text], texts.bounds[text + 1])
    return words


@kernel
def longest_words(trie: Trie, codes: np.ndarray) -> np.ndarray:
    """The longest word that starts at each position, or NONE, as int32. `trie.shorter` leads to the others."""
    longest = np.empty(len(codes), np.int32)
    walks = np.empty((_WINDOW, 2), np.int64)
    for first in range(0, len(codes), _WINDOW):
        _walk_window(trie.nodes, codes, first, walks, longest)
    return longest


@step
def _walk_window(nodes: np.ndarray, codes: np.ndarray, first: int, walks: np.ndarray, longest: np.ndarray) -> None:
    """Walk from each position, all a level at a time, so that cache misses overlap and few branches depend on them."""
    count = min(_WINDOW, len(codes) - first)
    for walk in range(count):
        walks[walk, 0], walks[walk, 1] = first + walk, _ROOT
        longest[np.uint64(first + walk)] = NONE
    depth, last = 0, len(codes) - 1
    while count:
        alive = 0
        for walk in range(count):
            start, parent = walks[walk, 0], walks[walk, 1]
            slot = _probe(nodes, parent, codes[np.uint64(start + depth)])
            word, known = nodes[slot, _WORD], longest[np.uint64(start)]
            longest[np.uint64(start)] = known if word == NONE else word
            following = codes[np.uint64(min(start + depth + 1, last))]
            walks[np.uint64(alive), 0], walks[np.uint64(alive), 1] = start, slot
            alive += (
                (nodes[slot, _PARENT] != _EMPTY) & (start + depth < last) & nodes[slot, _CHILDREN] >> (following & 31)
            )
        count, depth = alive, depth + 1
        for walk in range(count):
            prefetch(nodes, (_home(nodes, walks[walk, 1], codes[np.uint64(walks[walk, 0] + depth)]), 0))
