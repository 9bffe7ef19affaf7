"""Precision, recall and F1 of predicted entities."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from nerlib.text.spans import NO_SPANS, Spans


class Counts(NamedTuple):
    gold: int = 0
    predicted: int = 0
    correct: int = 0

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.gold + self.predicted, 1)

    def to_dict(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **self._asdict()}


@dataclass(frozen=True)
class Scores:
    """Counts by type. The overall figures are micro-averages, from 0 to 1."""

    types: dict[str, Counts]

    @staticmethod
    def merge(parts: Iterable["Scores"]) -> "Scores":
        types: dict[str, Counts] = {}
        for part in parts:
            for name, counts in part.types.items():
                types[name] = _add([types.get(name, Counts()), counts])
        return Scores(dict(sorted(types.items())))

    @property
    def total(self) -> Counts:
        return _add(self.types.values())

    @property
    def precision(self) -> float:
        return self.total.precision

    @property
    def recall(self) -> float:
        return self.total.recall

    @property
    def f1(self) -> float:
        return self.total.f1

    @property
    def weighted_f1(self) -> float:
        """The mean of the types' F1, weighted by their gold counts."""
        return sum(counts.f1 * counts.gold for counts in self.types.values()) / max(self.total.gold, 1)

    def to_dict(self) -> dict[str, Any]:
        return {**self.total.to_dict(), "types": {name: counts.to_dict() for name, counts in self.types.items()}}


def score(
    gold: Spans,
    gold_types: Sequence[str],
    predicted: Spans,
    predicted_types: Sequence[str],
    unknown: Spans = NO_SPANS,
) -> Scores:
    """Count the predictions whose start, end and type are right.

    Those of a type that is not in `gold_types`, or that touch an `unknown` stretch, are neither right nor wrong.
    """
    predicted = select_types(predicted, predicted_types, gold_types)
    predicted = predicted.take(~overlaps(predicted, unknown))
    correct = predicted.types[matches(predicted, gold)]
    return count_labels(gold.types, predicted.types, correct, gold_types)


def count_labels(gold: np.ndarray, predicted: np.ndarray, correct: np.ndarray, names: Sequence[str]) -> Scores:
    """Tally three arrays of indexes into `names`."""
    tallies = [np.bincount(each, minlength=len(names)).tolist() for each in (gold, predicted, correct)]
    return Scores({name: Counts(*counts) for name, *counts in zip(names, *tallies, strict=True)})


def select_types(spans: Spans, names: Sequence[str], wanted: Sequence[str]) -> Spans:
    """The spans whose type, an index into `names`, is in `wanted`; their types now index that."""
    numbers = {name: number for number, name in enumerate(wanted)}
    types = np.array([numbers.get(name, -1) for name in names], np.int32)[spans.types]
    return Spans(spans.starts, spans.ends, types).take(types >= 0)


def matches(spans: Spans, others: Spans) -> np.ndarray:
    """Whether each of `spans` is also in `others`."""
    if not len(others.starts):
        return np.zeros(len(spans.starts), bool)
    nearest = others.take(np.searchsorted(others.starts[:-1], spans.starts))
    return (nearest.starts == spans.starts) & (nearest.ends == spans.ends) & (nearest.types == spans.types)


def overlaps(spans: Spans, others: Spans) -> np.ndarray:
    """Whether each of `spans` shares a position with any of `others`."""
    return np.searchsorted(others.ends, spans.starts, "right") < np.searchsorted(others.starts, spans.ends)


def _add(counts: Iterable[Counts]) -> Counts:
    return Counts(*map(sum, zip(*counts, strict=True)))
