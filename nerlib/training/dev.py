"""Scoring weights on held-out data while they are trained."""

from collections.abc import Iterator, Sequence

import numpy as np

from nerlib.crf.encoded import build_lattice, flatten
from nerlib.crf.lattice import Lattice, make_mask
from nerlib.crf.viterbi import best_paths
from nerlib.dataset import Dataset
from nerlib.entities.confidence import certainty, fit_calibration
from nerlib.entities.scoring import Scores, matches, overlaps, score, select_types
from nerlib.features.frame import Frame
from nerlib.features.index import TemplateIndex
from nerlib.text.spans import Spans
from nerlib.training.examples import Preparer, gold_labels


class DevSet:
    def __init__(self, datasets: Sequence[Dataset], preparer: Preparer, index: TemplateIndex) -> None:
        self._scheme = preparer.scheme
        self._mask = make_mask(len(self._scheme.labels), np.float32, self._scheme.mask())
        frames = [(dataset, preparer.frame(dataset)) for dataset in datasets]
        self._parts = [(dataset, frame, index.encode(frame, len(self._scheme.labels))) for dataset, frame in frames]

    def f1(self, weights: np.ndarray) -> float:
        """Entity F1 or, for plain labels, accuracy."""
        if self._scheme.plain:
            right = [
                path == gold_labels(self._scheme, dataset, frame)[0]
                for dataset, frame, _, path in self._decode(weights)
            ]
            return float(np.concatenate(right).mean())
        scores = []
        for dataset, frame, _, path in self._decode(weights):
            found = _place(self._scheme.spans(path, frame.bounds), frame)
            scores.append(score(dataset.entities, dataset.types, found, self._scheme.types, dataset.unknown))
        return Scores.merge(scores).f1

    def calibration(self, weights: np.ndarray) -> tuple[float, float]:
        probabilities, right = [], []
        for dataset, frame, lattice, path in self._decode(weights):
            spans = self._scheme.spans(path, frame.bounds)
            judged = np.isin(self._scheme.types, dataset.types)[spans.types] & ~overlaps(
                _place(spans, frame), dataset.unknown
            )
            spans = spans.take(judged)
            probabilities.append(certainty(lattice, path, spans, self._scheme)[0])
            right.append(
                matches(select_types(_place(spans, frame), self._scheme.types, dataset.types), dataset.entities)
            )
        return fit_calibration(np.concatenate(probabilities), np.concatenate(right))

    def _decode(self, weights: np.ndarray) -> Iterator[tuple[Dataset, Frame, Lattice, np.ndarray]]:
        flat = flatten(weights, np.float32)
        for dataset, frame, encoded in self._parts:
            lattice = build_lattice(encoded, flat, self._mask)
            yield dataset, frame, lattice, best_paths(lattice)[0]


def _place(spans: Spans, frame: Frame) -> Spans:
    return Spans(frame.starts[spans.starts], frame.ends[spans.ends - 1], spans.types)
