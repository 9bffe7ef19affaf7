"""A trie over code points, for exact look-ups and for the longest word at every position of a text.

Its nodes are the slots of one open-addressed table, hashed by parent and code point.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.masks import choose
from nerlib.compiled.vectors import prefetch
from nerlib.text.codepoints import Texts

NONE = -1

# The columns of a node. CHILDREN has bit `code % 32` set for each child, which saves most failing look-ups.
_PARENT, _CODE, _WORD, _CHILDREN = range(4)
_SLOT = _PARENT
_EMPTY, _ROOT = -1, -2  # values of _PARENT
_WINDOW = 256  # walks that advance together


class Trie(NamedTuple):
    nodes: np.ndarray  # int32[slots, 4]
    shorter: np.ndarray  # int32[words]: the longest other word that begins this one, or NONE
    # int32[code point, 4]: a copy of the root's child, with its slot in place of its parent. The last is no child.
    firsts: np.ndarray


def build_trie(words: Texts) -> Trie:
    """A word's index is its place in `words`; of equal words the first counts, and the empty word is never found.

    Earlier words are found a little sooner.
    """
    nodes = np.full((len(words.codes) * 3 // 2 + 1, 4), NONE, np.int32)
    shorter = np.empty(len(words.bounds) - 1, np.int32)
    _insert_words(nodes, shorter, words.codes, words.bounds)
    slots = np.flatnonzero(nodes[:, _PARENT] == _ROOT)
    codes = nodes[slots, _CODE]
    firsts = np.full((codes.max(initial=0) + 2, 4), NONE, np.int32)
    firsts[:, _CHILDREN] = 0
    firsts[codes], firsts[codes, _SLOT] = nodes[slots], slots
    return Trie(nodes, shorter, firsts)


@inline
def _home(nodes: np.ndarray, parent: int, code: int) -> int:
    """The slot where the search for a node begins: Fibonacci hashing, scaled to the table."""
    mixed = uint64(int64(parent) << 21 | code) * uint64(0x9E3779B97F4A7C15)
    return (mixed >> uint64(32)) * uint64(len(nodes)) >> uint64(32)


@inline
def _after(nodes: np.ndarray, slot: int) -> int:
    return choose(slot + 1 < len(nodes), slot + 1, 0)


@inline
def _probe(nodes: np.ndarray, parent: int, code: int) -> int:
    """The slot of this child, or the empty one where it would go."""
    slot = _home(nodes, parent, code)
    while (nodes[slot, _PARENT] != _EMPTY) & ((nodes[slot, _PARENT] != parent) | (nodes[slot, _CODE] != code)):
        slot = uint64(_after(nodes, int64(slot)))
    return slot


@kernel
def _insert_words(nodes: np.ndarray, shorter: np.ndarray, codes: np.ndarray, bounds: np.ndarray) -> None:
    reached = shorter  # Until the end, it holds each word's node.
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
        shorter[word] = NONE if node == _ROOT else nodes[node, _WORD]


@inline
def find_word(trie: Trie, codes: np.ndarray, start: int, end: int) -> int:
    """The index of the word `codes[start:end]`, or NONE."""
    node, word = int64(_ROOT), NONE
    for position in range(start, end):
        node = int64(_probe(trie.nodes, node, codes[position]))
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
def longest_words(trie: Trie, codes: np.ndarray, wanted: np.ndarray | None) -> np.ndarray:
    """The longest word that starts at each position, or NONE, as int32. `trie.shorter` leads to the others.

    Given `wanted`, only the positions where it is true are looked at.
    """
    longest = np.empty(len(codes), np.int32)
    walks = np.empty((_WINDOW, 4), np.int64)
    for first in range(0, len(codes), _WINDOW):
        _walk_window(trie, codes, wanted, first, walks, longest)
    return longest


@step
def _walk_window(
    trie: Trie, codes: np.ndarray, wanted: np.ndarray | None, first: int, walks: np.ndarray, longest: np.ndarray
) -> None:
    """Walk from each position, all by one probe at a time, so that cache misses overlap and no branch waits for one.

    A walk is its start, the position that it looks for, the node that it has reached, and the slot to probe.
    """
    nodes, firsts = trie.nodes, trie.firsts
    count, last = int64(0), len(codes) - 1
    for start in range(first, min(first + _WINDOW, len(codes))):
        is_wanted = True if wanted is None else wanted[uint64(start)]
        row = uint64(min(codes[uint64(start)], len(firsts) - 1))
        longest[uint64(start)] = choose(is_wanted, firsts[row, _WORD], NONE)
        slot, following = int64(firsts[row, _SLOT]), codes[uint64(min(start + 1, last))]
        _queue(walks, count, start, start + 1, slot, int64(_home(nodes, slot, following)))
        count += is_wanted & (start < last) & firsts[row, _CHILDREN] >> (following & 31)
    while count:
        for walk in range(count):
            prefetch(nodes, (walks[walk, 3], 0))
        alive = int64(0)
        for walk in range(count):
            start, position, parent, slot = walks[walk, 0], walks[walk, 1], walks[walk, 2], walks[walk, 3]
            node, origin = uint64(slot), uint64(start)
            hit = (nodes[node, _PARENT] == parent) & (nodes[node, _CODE] == codes[uint64(position)])
            longest[origin] = choose(hit & (nodes[node, _WORD] != NONE), nodes[node, _WORD], longest[origin])
            following = codes[uint64(min(position + 1, last))]
            may_descend = (position < last) & nodes[node, _CHILDREN] >> (following & 31)
            next_slot = choose(hit, _home(nodes, slot, following), _after(nodes, slot))
            _queue(walks, alive, start, position + hit, choose(hit, slot, parent), next_slot)
            alive += choose(hit, may_descend, nodes[node, _PARENT] != _EMPTY)
        count = alive


@inline
def _queue(walks: np.ndarray, place: int, start: int, position: int, parent: int, slot: int) -> None:
    row = uint64(place)
    walks[row, 0], walks[row, 1], walks[row, 2], walks[row, 3] = start, position, parent, slot
