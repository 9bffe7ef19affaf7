"""The network of a maximum-entropy Markov model: template weights, normalised at each step."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nerlib.crf.lattice import Lattice, Mask, make_mask
from nerlib.dataset import Dataset
from nerlib.features.weights import TemplateWeights
from nerlib.model import Arrays, Scored
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts


@dataclass(frozen=True)
class MemmWeights:
    weights: TemplateWeights

    kind: ClassVar[str] = "memm"

    def text_scorer(self, segmenter: Segmenter, mask: Mask, source: str) -> Callable[[Texts, Words], Scored]:
        score = self.weights.text_scorer(segmenter, _open(mask), source)
        return lambda sentences, words: _normalise(score(sentences, words), mask)

    def score_rows(self, dataset: Dataset, folded: np.ndarray, mask: Mask) -> Scored | None:
        scored = self.weights.score_rows(dataset, folded, _open(mask))
        return scored and _normalise(scored, mask)

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        return self.weights.to_parts()

    @classmethod
    def from_parts(cls, header: dict[str, Any], arrays: Arrays, labels: int) -> "MemmWeights":
        return cls(TemplateWeights.from_parts(header, arrays, labels))


def _open(mask: Mask) -> Mask:
    return make_mask(len(mask.steps), mask.steps.dtype)


def _normalise(scored: Scored, mask: Mask) -> Scored:
    """Make a path's score the sum of log P(label | previous label), and then forbid what `mask` does.

    A step's normaliser depends only on the label before it, so it is taken from that label's emission.
    """
    bounds, emissions, transitions = scored.lattice
    labels, filled = scored.lattice.labels, np.diff(bounds) > 0
    firsts, lasts = bounds[:-1][filled], bounds[1:][filled] - 1
    scores, steps = emissions[:, :labels], transitions[0, :, :labels].astype(np.float64)
    scores -= scores.max(axis=1, keepdims=True)
    factors = np.exp(scores, dtype=np.float64)
    log_totals = np.log(np.einsum("tj,ij->ti", factors, np.exp(steps - steps.max()))) + steps.max()
    log_totals[firsts] = 0
    scores[:-1] -= log_totals[1:]
    scores[firsts] -= np.log(factors[firsts].sum(axis=1, keepdims=True))
    emissions[firsts] += mask.first
    emissions[lasts] += mask.last
    return scored._replace(lattice=Lattice(bounds, emissions, transitions + mask.steps))
