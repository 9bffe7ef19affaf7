"""Scoring weights on held-out data while they are trained."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from nerlib.crf.encoded import build_lattice, flatten, require_room_for_steps
from nerlib.crf.lattice import Lattice, make_mask
from nerlib.crf.viterbi import best_paths
from nerlib.dataset import Dataset
from nerlib.entities.confidence import certainty, fit_calibration
from nerlib.entities.scheme import Scheme
from nerlib.entities.scoring import Scores, matches, overlaps, score, select_types
from nerlib.features.frame import Frame
from nerlib.features.index import TemplateIndex
from nerlib.training.examples import Preparer, gold_labels


class Judge:
    """Scores a lattice for each dataset, whose positions are those of its frame."""

    def __init__(self, scheme: Scheme, datasets: Sequence[Dataset], frames: Sequence[Frame]) -> None:
        self._scheme, self._datasets, self._frames = scheme, datasets, frames

    @property
    def measure(self) -> str:
        return "accuracy" if self._scheme.plain else "F1"

    def f1(self, scored: Any) -> float:
        """Entity F1 or, for plain labels, accuracy."""
        if self._scheme.plain:
            right = [
                (path == gold)[gold >= 0]
                for dataset, frame, _, path in self._decode(scored)
                for gold in gold_labels(self._scheme, dataset, frame)[:1]
            ]
            return float(np.concatenate(right).mean())
        scores = []
        for dataset, frame, _, path in self._decode(scored):
            found = self._scheme.spans(path, frame.bounds).placed(frame.starts, frame.ends)
            scores.append(score(dataset.entities, dataset.types, found, self._scheme.types, dataset.unknown))
        return Scores.merge(scores).f1

    def calibration(self, scored: Any) -> tuple[float, float]:
        probabilities, right = [], []
        for dataset, frame, lattice, path in self._decode(scored):
            spans = self._scheme.spans(path, frame.bounds)
            in_text = spans.placed(frame.starts, frame.ends)
            judged = np.isin(self._scheme.types, dataset.types)[spans.types] & ~overlaps(in_text, dataset.unknown)
            probabilities.append(certainty(lattice, path, spans.take(judged), self._scheme)[0])
            right.append(
                matches(select_types(in_text.take(judged), self._scheme.types, dataset.types), dataset.entities)
            )
        return fit_calibration(np.concatenate(probabilities), np.concatenate(right))

    def _lattices(self, scored: Any) -> Iterable[Lattice]:
        return scored

    def _decode(self, scored: Any) -> Iterator[tuple[Dataset, Frame, Lattice, np.ndarray]]:
        for dataset, frame, lattice in zip(self._datasets, self._frames, self._lattices(scored), strict=True):
            yield dataset, frame, lattice, best_paths(lattice)[0]


class DevSet(Judge):
    """Scores a table of weights for `index`, [rows, labels], in place of lattices."""

    def __init__(self, datasets: Sequence[Dataset], preparer: Preparer, index: TemplateIndex) -> None:
        super().__init__(preparer.scheme, datasets, list(map(preparer.frame, datasets)))
        labels = len(self._scheme.labels)
        self._mask = make_mask(labels, np.float32, self._scheme.mask())
        self._encoded = [index.encode(frame, labels) for frame in self._frames]
        if index.singles < len(index):
            require_room_for_steps(max(len(frame.starts) for frame in self._frames), self._mask)

    def _lattices(self, scored: np.ndarray) -> Iterable[Lattice]:
        flat = flatten(scored, np.float32)
        return (build_lattice(encoded, flat, self._mask) for encoded in self._encoded)
