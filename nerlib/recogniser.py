"""Running a model over folded text: segment, score, decode."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nerlib.compiled.pinned import pin
from nerlib.crf.viterbi import best_paths
from nerlib.entities.brackets import balance
from nerlib.entities.confidence import calibrate, certainty
from nerlib.features.lookup import Lookup
from nerlib.fused import CompiledModel, decode_chunk
from nerlib.model import Model, Scored
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.chunks import chunks
from nerlib.text.codepoints import Texts
from nerlib.text.spans import Spans

_NOTHING = np.empty(0, np.int64)


class Recognised(NamedTuple):
    """What was not asked for is empty."""

    names: Spans
    scores: np.ndarray  # of each name
    confidences: np.ndarray  # of each sentence
    word_starts: np.ndarray
    pos: np.ndarray  # of each word


class Recogniser:
    def __init__(self, model: Model, segmenter: Segmenter, source: str) -> None:
        self._model = model
        self._segmenter = segmenter
        self._score = model.network.text_scorer(segmenter, model.mask(np.float32), source)
        self.compiled = None
        if isinstance(self._score, Lookup):
            reading = model.scheme.reading(model.constrained)
            self.compiled = pin(CompiledModel(segmenter.tables, self._score.tables, reading))

    def recognise(self, texts: Texts, sentence_bounds: np.ndarray, *, scores: bool, words: bool) -> Recognised:
        parts = []
        for start, pieces, sentences in chunks(texts, sentence_bounds):
            segmented, scored, path, names = self._decode(pieces, sentences)
            probabilities = confidences = _NOTHING
            if scores:
                probabilities, confidences = certainty(scored.lattice, path, names, self._model.scheme)
            names = place_in_text(names, scored)
            if start:
                names = Spans(names.starts + start, names.ends + start, names.types.copy())
            word_starts, pos = (segmented.bounds[:-1] + start, segmented.pos.copy()) if words else (_NOTHING, _NOTHING)
            parts.append(Recognised(names, probabilities, confidences, word_starts, pos))
        found = parts[0] if len(parts) == 1 else _join(parts)
        balance(found.names, texts.codes, sentence_bounds)
        return found._replace(scores=calibrate(found.scores, *self._model.calibration)) if scores else found

    def score(self, sentences: Texts, words: Words | None = None) -> Scored:
        """The lattice of folded sentences."""
        return self._score(sentences, words or self._segmenter.segment(sentences))

    def _decode(self, pieces: Texts, sentences: Texts) -> tuple[Words, Scored, np.ndarray, Spans]:
        if self.compiled is not None:
            words, lattice, path, names = decode_chunk(self.compiled, pieces, sentences)
            return words, Scored(lattice), path, names
        words = self._segmenter.segment(pieces)
        scored = self._score(sentences, words)
        path, _ = best_paths(scored.lattice)
        return words, scored, path, find_names(self._model, scored, path)


def find_names(model: Model, scored: Scored, path: np.ndarray) -> Spans:
    """The entities on a path, in the lattice's positions. An unconstrained model's are read by conlleval's rule."""
    return model.scheme.spans(path, scored.lattice.bounds, model.constrained)


def place_in_text(spans: Spans, scored: Scored) -> Spans:
    """From the lattice's positions to code points."""
    return spans if scored.places is None else spans.placed(*scored.places)


def _join(parts: Sequence[Recognised]) -> Recognised:
    names, *others = zip(*parts, strict=True)
    return Recognised(Spans(*map(np.concatenate, zip(*names, strict=True))), *map(np.concatenate, others))
