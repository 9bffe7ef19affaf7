"""Dividing a batch into runs of sentences whose working arrays fit in the processor's cache."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nerlib.text.codepoints import Texts

CHUNK_CHARACTERS = 8_000


class Chunk(NamedTuple):
    start: int  # in the batch's codes
    pieces: Texts  # whole texts, or parts of a long one
    sentences: Texts  # the same codes


def chunks(texts: Texts, sentence_bounds: np.ndarray) -> Iterator[Chunk]:
    """A long text is cut into pieces at places that depend on it alone, so its result never depends on the batch."""
    if len(texts.codes) <= CHUNK_CHARACTERS:
        yield Chunk(0, texts, Texts(texts.codes, sentence_bounds))
        return
    piece_bounds = texts.bounds
    if len(long := np.flatnonzero(np.diff(texts.bounds) > CHUNK_CHARACTERS)):
        marks = np.concatenate([np.arange(texts.bounds[at], texts.bounds[at + 1], CHUNK_CHARACTERS) for at in long])
        piece_bounds = np.union1d(piece_bounds, sentence_bounds[np.searchsorted(sentence_bounds, marks)])
    marks = np.append(np.arange(0, len(texts.codes), CHUNK_CHARACTERS), len(texts.codes))
    edges = np.unique(piece_bounds[np.searchsorted(piece_bounds, marks)])
    pieces, sentences = np.searchsorted(piece_bounds, edges).tolist(), np.searchsorted(sentence_bounds, edges).tolist()
    for at, (start, end) in enumerate(pairwise(edges.tolist())):
        codes = texts.codes[start:end]
        yield Chunk(
            start,
            Texts(codes, piece_bounds[pieces[at] : pieces[at + 1] + 1] - start),
            Texts(codes, sentence_bounds[sentences[at] : sentences[at + 1] + 1] - start),
        )
