"""`nerlib.CRF`: a scikit-learn style estimator with sklearn-crfsuite's names."""

import math
import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, fields
from functools import cached_property
from itertools import chain, pairwise
from numbers import Real
from operator import eq
from typing import Any

import numpy as np
import pyarrow as pa

from nerlib.cores import thread_count
from nerlib.crf.encoded import build_lattice, flatten, table_rows
from nerlib.crf.forward_backward import posteriors
from nerlib.crf.lattice import Lattice, make_mask
from nerlib.crf.viterbi import best_paths
from nerlib.decoding import Decoder
from nerlib.errors import NerlibError
from nerlib.features.attributes import Attributes, number_distinct, read_attributes
from nerlib.features.single import SingleEncoder
from nerlib.features.strings import StringTable

Labels = Iterable[Sequence[Hashable]]


class NotFittedError(NerlibError, AttributeError):
    """So that `hasattr` is false for what `fit` gives."""


class _Fitted:
    def __init__(self, labels: list[Any], names: pa.LargeStringArray, table: np.ndarray) -> None:
        self.labels, self.names = labels, names
        self._flat, self._rows = flatten(table, np.float64), StringTable(names)
        self._mask = make_mask(len(labels), np.float64)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Fitted, (self.labels, self.names, self.table)

    @property
    def table(self) -> np.ndarray:
        return table_rows(self._flat, len(self.labels))

    def lattice(self, batch: Attributes) -> Lattice:
        found = self._rows.find(batch.names)
        return build_lattice(batch.encode(np.where(found < 0, 0, found + len(self.labels))), self._flat, self._mask)

    def single_lattice(self, sequence: Any) -> Lattice:
        if encoded := self._encoder.encode(sequence):
            return build_lattice(encoded, self._flat, self._mask)
        return self.lattice(*read_attributes([sequence]))

    @cached_property
    def _encoder(self) -> SingleEncoder:
        return SingleEncoder(self.names.to_pylist(), len(self.labels))

    def marginals(self, lattice: Lattice) -> list[dict[Any, float]]:
        rows = posteriors(lattice).marginals[:, : len(self.labels)].tolist()
        return [dict(zip(self.labels, row, strict=True)) for row in rows]

    def best_labels(self, lattice: Lattice) -> list[Any]:
        return list(map(self.labels.__getitem__, best_paths(lattice)[0].tolist()))

    def predict(self, batches: Iterable[Attributes]) -> Iterator[list[Any]]:
        for batch in batches:
            yield from _split(self.best_labels(self.lattice(batch)), batch.bounds)

    def features(self, names: Sequence[Any], table: np.ndarray) -> dict[tuple[Any, Any], float]:
        places = zip(*(each.tolist() for each in table.nonzero()), table[table != 0].tolist(), strict=True)
        return {(names[row], self.labels[label]): weight for row, label, weight in places}


@dataclass(eq=False, repr=False)
class CRF:
    """A linear-chain CRF over features as python-crfsuite takes them: a dict or a list of strings for each position.

    As in sklearn-crfsuite, None means the default.

    Args:
        algorithm: only "lbfgs".
        c1: the L1 penalty; 0.
        c2: the L2 penalty; 1.
        max_iterations: no limit.
        min_freq: drop a feature whose values with its label add up to less; 0.
        all_possible_states: give an attribute a weight for the labels that it was never seen with too.
        all_possible_transitions: the same for pairs of labels.
        period: see `delta`; 10.
        delta: stop when the objective falls by less than this share in `period` iterations; 1e-5.
        verbose: print each iteration.
        n_jobs: threads for training; one for each core.
    """

    algorithm: str | None = None
    _: KW_ONLY
    c1: float | None = None
    c2: float | None = None
    max_iterations: int | None = None
    min_freq: float | None = None
    all_possible_states: bool | None = None
    all_possible_transitions: bool | None = None
    period: int | None = None
    delta: float | None = None
    verbose: bool = False
    n_jobs: int | None = None

    def fit(
        self, X: Iterable[Any], y: Labels, X_dev: Iterable[Any] | None = None, y_dev: Labels | None = None
    ) -> "CRF":
        """Train on sequences of features and their labels. With `verbose`, dev data is scored at each iteration."""
        from nerlib.training.lbfgs import LbfgsSettings
        from nerlib.training.sparse import Selection, select_features
        from nerlib.training.unmasked import fit_unmasked

        if self.algorithm not in (None, "lbfgs"):
            raise NerlibError(f"nerlib.CRF has no algorithm {self.algorithm!r}; use 'lbfgs'")
        if (X_dev is None) != (y_dev is None):
            raise NerlibError("give both X_dev and y_dev, or neither")
        period = int(self._number("period", 10, 1))
        settings = LbfgsSettings(
            l1=float(self._number("c1", 0, 0)),
            l2=float(self._number("c2", 1, 0)),
            max_iterations=int(self._number("max_iterations", sys.maxsize, 1)),
            tolerance=self._number("delta", 1e-5, 0) / period,
            patience=period,
        )
        min_freq = self._number("min_freq", 0, -math.inf)
        selection = Selection(min_freq, bool(self.all_possible_states), bool(self.all_possible_transitions))
        threads = thread_count(int(max(self._number("n_jobs", -1, -1), 0)) or None)

        batches, labels, gold = _read_labelled(X, y)
        dev = None if X_dev is None or y_dev is None else _read_labelled(X_dev, y_dev)
        names, trainable, parts = select_features(batches, gold, len(labels), selection, threads)

        def report(iteration: int, objective: float, table: np.ndarray) -> None:
            self.n_iter_, self.objective_ = iteration, objective
            if self.verbose:
                scored = f"  dev accuracy {_accuracy(_Fitted(labels, names, table), *dev):.4f}" if dev else ""
                print(f"{iteration:4}  loss {objective:,.2f}{scored}")

        table = fit_unmasked(parts, gold, len(labels), trainable, settings, threads, report)
        kept = np.count_nonzero(table, axis=1) > 0
        kept[: len(labels)] = True
        self._model = _Fitted(labels, names.filter(kept[len(labels) :]), table[kept])
        return self

    def predict(self, X: Iterable[Any]) -> list[list[Any]]:
        """The best labels of each sequence."""
        return list(self._fitted.predict(read_attributes(X)))

    def predict_single(self, xseq: Any) -> list[Any]:
        fitted = self._fitted
        return fitted.best_labels(fitted.single_lattice(xseq))

    def predict_marginals(self, X: Iterable[Any]) -> list[list[dict[Any, float]]]:
        """Each label's probability at each position of each sequence."""
        fitted, found = self._fitted, []
        for batch in read_attributes(X):
            found += _split(fitted.marginals(fitted.lattice(batch)), batch.bounds)
        return found

    def predict_marginals_single(self, xseq: Any) -> list[dict[Any, float]]:
        fitted = self._fitted
        return fitted.marginals(fitted.single_lattice(xseq))

    def decode(self, xseq: Any) -> Decoder:
        """One sequence's n best labellings, their probabilities, and pins."""
        return Decoder(self._fitted.single_lattice(xseq), self._fitted.labels)

    def score(self, X: Iterable[Any], y: Labels) -> float:
        """The share of positions that get the right label."""
        return _accuracy(self._fitted, *_read_labelled(X, y))

    @property
    def classes_(self) -> list[Any]:
        """In the order in which they were first seen."""
        return list(self._fitted.labels)

    @property
    def attributes_(self) -> list[str]:
        """Those that have a weight."""
        return self._fitted.names.to_pylist()

    @property
    def num_attributes_(self) -> int:
        return len(self._fitted.names)

    @property
    def state_features_(self) -> dict[tuple[str, Any], float]:
        """The weight of each (attribute, label), unless it is 0."""
        return self._fitted.features(self.attributes_, self._fitted.table[len(self.classes_) :])

    @property
    def transition_features_(self) -> dict[tuple[Any, Any], float]:
        """The weight of each (label, next label), unless it is 0."""
        return self._fitted.features(self.classes_, self._fitted.table[: len(self.classes_)])

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> "CRF":
        if unknown := params.keys() - self.get_params().keys():
            raise NerlibError(f"nerlib.CRF has no parameter {min(unknown)}; choose from {', '.join(self.get_params())}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        changed = [field.name for field in fields(self) if getattr(self, field.name) is not field.default]
        return f"CRF({', '.join(f'{name}={getattr(self, name)!r}' for name in changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this. Sequences of labels cannot be stratified, so to it this is no classifier."""
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(two_d_array=False, dict=True, string=True)
        return Tags(estimator_type=None, target_tags=TargetTags(required=True), input_tags=inputs)

    @property
    def _fitted(self) -> _Fitted:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("this CRF is not trained yet; call fit first")
        return self._model

    def _number(self, name: str, default: float, least: float) -> Any:
        value = default if getattr(self, name) is None else getattr(self, name)
        if not (isinstance(value, Real) and least <= float(value) < math.inf):
            raise NerlibError(f"{name} is {value!r}; give a number of at least {least}")
        return value


def _split(values: list[Any], bounds: np.ndarray) -> list[list[Any]]:
    return [values[start:end] for start, end in pairwise(bounds.tolist())]


def _read_labelled(X: Iterable[Any], y: Labels) -> tuple[list[Attributes], list[Any], np.ndarray]:
    """The features, the labels as first seen, and each position's place among those."""
    batches = list(read_attributes(X))
    lengths = [length for batch in batches for length in np.diff(batch.bounds).tolist()]
    labels, gold = number_distinct(chain.from_iterable(_checked(y, lengths)))
    if not len(gold):
        raise NerlibError("X has no positions; give at least one labelled sequence")
    return batches, labels, gold


def _checked(y: Labels, lengths: list[int]) -> Labels:
    sequences, count = iter(y), 0
    for length, labels in zip(lengths, sequences, strict=False):
        if not hasattr(labels, "__len__") or len(labels) != length:
            raise NerlibError(
                f"sequence {count} has {length} positions, but its labels are {labels!r:.60}; give one for each"
            )
        count += 1
        yield labels
    if (count := count + sum(1 for _ in sequences)) != len(lengths):
        raise NerlibError(f"X has {len(lengths):,} sequences and y has {count:,}; give labels for each")


def _accuracy(fitted: _Fitted, batches: list[Attributes], labels: list[Any], gold: np.ndarray) -> float:
    right = map(labels.__getitem__, gold.tolist())
    return float(sum(map(eq, chain.from_iterable(fitted.predict(batches)), right)) / len(gold))
