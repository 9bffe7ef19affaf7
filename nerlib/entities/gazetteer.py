"""Finding a user's own names in text."""

from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import kernel
from nerlib.compiled.pinned import Pinned, pin
from nerlib.text.codepoints import Texts
from nerlib.text.spans import Spans
from nerlib.text.trie import NONE, Trie, build_trie, longest_words


class _Tables(NamedTuple):
    trie: Trie
    lengths: np.ndarray  # int32[names]
    types: np.ndarray  # int32[names]


class Gazetteer:
    """Names with a type each. Of equal names the first counts. Thread-safe."""

    def __init__(self, names: Texts, types: np.ndarray) -> None:
        self._tables = pin(_Tables(build_trie(names), np.diff(names.bounds).astype(np.int32), types.astype(np.int32)))

    def find(self, texts: Texts, word_edges: np.ndarray | None) -> Spans:
        """The leftmost longest matches among those that start and end where `word_edges` is true, or among all."""
        edges = np.ones(len(texts.codes) + 1, bool) if word_edges is None else word_edges
        return Spans(*_find(self._tables, texts.codes, texts.bounds, edges))


@kernel
def _find(pinned: Pinned[_Tables], codes: np.ndarray, bounds: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, ...]:
    trie, lengths, types = pinned.tables
    longest = longest_words(trie, codes, edges)
    found = Spans(np.empty(len(codes), np.int64), np.empty(len(codes), np.int64), np.empty(len(codes), np.int32))
    count = end = 0
    for text in range(len(bounds) - 1):
        for start in range(bounds[text], bounds[text + 1]):
            name = longest[start]
            while name != NONE and start >= end:
                stop = start + lengths[name]
                if stop <= bounds[text + 1] and edges[stop]:
                    found.starts[count], found.ends[count], found.types[count] = start, stop, types[name]
                    count, end = count + 1, stop
                name = trie.shorter[name]
    return found.starts[:count], found.ends[:count], found.types[:count]
