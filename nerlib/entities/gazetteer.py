"""Finding a user's own names in text."""

from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import ZERO, kernel
from nerlib.compiled.pinned import Pinned, pin
from nerlib.text.codepoints import Texts
from nerlib.text.spans import Spans, empty_spans, first_spans, put_span
from nerlib.text.trie import NONE, Trie, build_trie, longest_words


class Gazetteer(NamedTuple):
    trie: Trie
    lengths: np.ndarray  # int32[names]
    types: np.ndarray  # int32[names]


def build_gazetteer(names: Texts, types: np.ndarray) -> Pinned[Gazetteer]:
    """Of equal names the first counts."""
    return pin(Gazetteer(build_trie(names), np.diff(names.bounds).astype(np.int32), types.astype(np.int32)))


@kernel
def find_listed(pinned: Pinned[Gazetteer], texts: Texts, edges: np.ndarray) -> Spans:
    """The leftmost longest matches among those that start and end where `edges` is true."""
    (trie, lengths, types), (codes, bounds) = pinned.tables, texts
    longest = longest_words(trie, codes, edges)
    found, count, end = empty_spans(len(codes)), ZERO, 0
    for text in range(len(bounds) - 1):
        for start in range(bounds[text], bounds[text + 1]):
            name = longest[start]
            while name != NONE and start >= end:
                stop = start + lengths[name]
                if stop <= bounds[text + 1] and edges[stop]:
                    count, end = put_span(found, count, start, stop, types[name]), stop
                name = trie.shorter[name]
    return first_spans(found, count)
