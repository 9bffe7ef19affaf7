"""The tagger's stages in a single call, for one short text: calling each from Python costs more than its work."""

from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import kernel
from nerlib.compiled.pinned import Pinned
from nerlib.crf.viterbi import best_paths
from nerlib.entities.brackets import balance
from nerlib.entities.overlaps import Rules, combine
from nerlib.entities.scheme import Reading, read_spans
from nerlib.features.lookup import LookupTables, look_up
from nerlib.segment.segmenter import SegmenterTables, segment_texts
from nerlib.text.codepoints import Texts
from nerlib.text.fold import fold
from nerlib.text.markup import find_markup
from nerlib.text.sentences import sentence_bounds
from nerlib.text.wrapping import find_breaks


class Stages(NamedTuple):
    fold: np.ndarray
    segmenter: Pinned[SegmenterTables]
    lookup: Pinned[LookupTables]
    reading: Reading
    rules: Pinned[Rules]


@kernel
def tag_short(pinned: Pinned[Stages], utf32: bytearray) -> np.ndarray | None:
    """A row (start, end, type) for each entity of a text that is one chunk; None if it may be hard-wrapped."""
    stages = pinned.tables
    codes, bounds = fold(np.frombuffer(utf32, np.int32), stages.fold), np.zeros(2, np.int64)
    bounds[1] = len(codes)
    text = Texts(codes, bounds)
    if find_breaks(text) is not None:
        return None
    markup = find_markup(text)
    sentences = sentence_bounds(text, markup)
    words = segment_texts(stages.segmenter, text)
    lattice = look_up(stages.lookup, Texts(codes, sentences), words)
    path, _ = best_paths(lattice)
    names = read_spans(stages.reading, path, sentences)
    balance(names, codes, sentences)
    starts, ends, types = combine(stages.rules, text, names, markup, words.bounds)
    rows = np.empty((len(starts), 3), np.int64)
    for row in range(len(rows)):
        rows[row, 0], rows[row, 1], rows[row, 2] = starts[row], ends[row], types[row]
    return rows
