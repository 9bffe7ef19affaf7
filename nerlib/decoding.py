"""What a model can say about one sequence beyond its best labels."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from nerlib.crf.forward_backward import Posteriors, posteriors
from nerlib.crf.lattice import Lattice, widen
from nerlib.crf.nbest import n_best_paths
from nerlib.crf.viterbi import best_paths
from nerlib.errors import NerlibError
from nerlib.text.codepoints import decode_one, to_arrow

if TYPE_CHECKING:
    from nerlib.tagger import Tagger

FREE = -1  # in place of a label's number: not pinned


class Path(NamedTuple):
    labels: list[Any]
    probability: float
    log_probability: float  # A long sequence's probability is too small for a float.


class Decoder:
    """The labellings of one sequence. `Tagger.decode` and `CRF.decode` make one.

    Attributes:
        labels: the model's labels.
        tokens: the text at each position, unless the sequence was given as features.
    """

    def __init__(self, lattice: Lattice, labels: Sequence[Hashable], tokens: Sequence[str] | None = None) -> None:
        self.labels, self.tokens = tuple(labels), tokens
        bounds, *scores = lattice
        self._lattice = Lattice(bounds, *(widen(each[..., : len(labels)], np.float64) for each in scores))

    def __len__(self) -> int:
        return len(self._lattice.emissions)

    def __repr__(self) -> str:
        return f"<Decoder of {len(self)} positions and {len(self.labels)} labels>"

    def best(self) -> Path:
        return self.nbest(1)[0]

    def nbest(self, n: int) -> list[Path]:
        """The `n` likeliest labellings, in order; fewer if there are no more."""
        paths, (scores,) = n_best_paths(self._lattice, n)
        return [self._path(path, score) for path, score in zip(paths.tolist(), scores, strict=True) if score > -np.inf]

    def marginals(self) -> list[dict[Any, float]]:
        """Each label's probability at each position."""
        return [dict(zip(self.labels, row, strict=False)) for row in self._posteriors.marginals.tolist()]

    def path(self, labels: Sequence[Hashable]) -> Path:
        """The given labelling with its probability, which is 0 if the tag scheme or a pin forbids it."""
        if len(labels) != len(self):
            raise NerlibError(f"{len(labels)} labels for {len(self)} positions; give one for each")
        path, (score,) = best_paths(pin_labels(self._lattice, self._numbers(dict(enumerate(labels)))))
        return self._path(path.tolist(), score)._replace(labels=list(labels))

    def pin(self, pins: Mapping[int, Hashable]) -> "Decoder":
        """Only the labellings with these labels at these positions. Probabilities are then conditional on that."""
        lattice = pin_labels(self._lattice, self._numbers(pins))
        if best_paths(lattice)[1][0] == -np.inf:
            raise NerlibError("no labelling obeys both the pins and the tag scheme; change or remove a pin")
        return Decoder(lattice, self.labels, self.tokens)

    @cached_property
    def _posteriors(self) -> Posteriors:
        return posteriors(self._lattice)

    def _path(self, path: list[int], score: float) -> Path:
        log_probability = min(float(score - self._posteriors.log_totals[0]), 0.0)
        return Path([self.labels[label] for label in path], float(np.exp(log_probability)), log_probability)

    def _numbers(self, pins: Mapping[int, Hashable]) -> np.ndarray:
        known = {label: number for number, label in enumerate(self.labels)}
        numbers = np.full(len(self), FREE)
        for position, label in pins.items():
            if not (isinstance(position, int | np.integer) and -len(self) <= position < len(self)):
                raise NerlibError(f"no position {position!r} among {len(self)}; positions count from 0")
            if label not in known:
                raise NerlibError(f"the model has no label {label!r}; choose from {', '.join(map(str, self.labels))}")
            numbers[position] = known[label]
        return numbers


def decode(tagger: "Tagger", sequence: str | Sequence[Sequence[str]]) -> Decoder:
    """The decoder of a text, taken as one sentence, or of one sequence's rows of columns."""
    from nerlib.crfpp.rows import RowScorer
    from nerlib.formats.columns import Columns

    labels = tagger.model.labels
    if not len(sequence):
        steps = tagger.model.mask(np.float64).steps
        return Decoder(Lattice(np.zeros(2, np.int64), steps[:0], steps[np.newaxis]), labels, [])
    if isinstance(sequence, str):
        lattice, places = tagger.recogniser.score(tagger.fold(decode_one(sequence)))
        tokens = list(sequence) if places is None else [sequence[start:end] for start, end in zip(*places, strict=True)]
        return Decoder(lattice, labels, tokens)
    rows = [[row] if isinstance(row, str) else row for row in sequence]
    if len(set(map(len, rows))) > 1 or not all(row and all(row) for row in rows):
        raise NerlibError("the rows differ in length or have an empty cell; give every row the same columns")
    columns = [to_arrow(column) for column in zip(*rows, strict=True)]
    file = Columns(columns, np.array([0, len(rows)]), np.arange(1, len(rows) + 1))
    return Decoder(RowScorer(tagger.model, lambda: tagger).lattice(file, "the rows"), labels, columns[0].to_pylist())


def pin_labels(lattice: Lattice, pins: np.ndarray) -> Lattice:
    """A copy that forbids every other label where `pins[position]` is not FREE."""
    pins = pins[:, np.newaxis]
    allowed = (pins == FREE) | (pins == np.arange(lattice.emissions.shape[1]))
    return lattice._replace(emissions=np.where(allowed, lattice.emissions, -np.inf))
