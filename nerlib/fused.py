"""Several stages in one compiled call, for models whose scorer is a `Lookup`.

Each call from Python costs a microsecond or two and a turn of the GIL, which on a short text is more than the work.
"""

from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import kernel
from nerlib.compiled.pinned import Pinned
from nerlib.crf.lattice import Lattice
from nerlib.crf.viterbi import best_paths
from nerlib.entities.brackets import balance
from nerlib.entities.overlaps import Rules, combine
from nerlib.entities.scheme import Reading, read_spans
from nerlib.features.lookup import LookupTables, look_up
from nerlib.segment.segmenter import SegmenterTables, Words, segment_texts
from nerlib.text.codepoints import Texts
from nerlib.text.fold import fold
from nerlib.text.markup import find_markup
from nerlib.text.sentences import sentence_bounds
from nerlib.text.spans import Spans
from nerlib.text.wrapping import find_breaks


class CompiledModel(NamedTuple):
    segmenter: Pinned[SegmenterTables]
    lookup: Pinned[LookupTables]
    reading: Reading


class CompiledTagger(NamedTuple):
    fold: np.ndarray
    model: Pinned[CompiledModel]
    rules: Pinned[Rules]


@kernel
def decode_chunk(
    pinned: Pinned[CompiledModel], pieces: Texts, sentences: Texts
) -> tuple[Words, Lattice, np.ndarray, Spans]:
    """The words, the lattice, its best path and the names on that."""
    model = pinned.tables
    words = segment_texts(model.segmenter, pieces)
    lattice = look_up(model.lookup, sentences, words)
    path, _ = best_paths(lattice)
    return words, lattice, path, read_spans(model.reading, path, sentences.bounds)


@kernel
def tag_short(pinned: Pinned[CompiledTagger], utf32: bytearray) -> np.ndarray | None:
    """A row (start, end, type) for each entity of a text that is one chunk; None if it may be hard-wrapped."""
    tagger = pinned.tables
    codes, bounds = fold(np.frombuffer(utf32, np.int32), tagger.fold), np.zeros(2, np.int64)
    bounds[1] = len(codes)
    text = Texts(codes, bounds)
    if find_breaks(text) is not None:
        return None
    markup = find_markup(text)
    sentences = sentence_bounds(text, markup)
    words, _, _, names = decode_chunk(tagger.model, text, Texts(codes, sentences))
    balance(names, codes, sentences)
    starts, ends, types = combine(tagger.rules, text, names, markup, words.bounds)
    rows = np.empty((len(starts), 3), np.int64)
    for row in range(len(rows)):
        rows[row, 0], rows[row, 1], rows[row, 2] = starts[row], ends[row], types[row]
    return rows
