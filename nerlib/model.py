"""A trained model, as it is stored: labels, how text is prepared, and a network that scores the labels."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from nerlib.crf.lattice import Lattice, Mask, make_mask
from nerlib.dataset import Dataset
from nerlib.entities.scheme import Scheme
from nerlib.segment.dictionary import UserWord
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts

Arrays: TypeAlias = dict[str, np.ndarray | pa.Array]  # numbers of any shape, or strings


class Scored(NamedTuple):
    lattice: Lattice
    places: tuple[np.ndarray, np.ndarray] | None = None  # each position's start and end in the text; None: a character


class Network(Protocol):
    """What gives labels their scores. Each kind is listed in nerlib.formats.model_file, and has a `from_parts`."""

    kind: ClassVar[str]

    def text_scorer(self, segmenter: Segmenter, mask: Mask, source: str) -> Callable[[Texts, Words], Scored]:
        """A thread-safe function from folded sentences and their words to a float32 lattice with `mask` applied."""

    def score_rows(self, dataset: Dataset, folded: np.ndarray, mask: Mask) -> Scored | None:
        """The lattice of a column file's own rows, or None if the network reads the text instead."""

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        """Settings for JSON, and arrays."""


@dataclass(frozen=True)
class Model:
    labels: tuple[str, ...]
    network: Network
    constrained: bool = True  # whether paths must obey the tag scheme
    fold: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int32))  # rows of code points (from, to)
    user_words: tuple[UserWord, ...] = ()  # the user dictionary that it was trained with
    numeric: bool = False  # whether the rule-made types are on unless others are asked for
    calibration: tuple[float, float] = (1.0, 0.0)  # a score's log-odds are a * (the span's log-odds) + b
    training: dict[str, Any] = field(default_factory=dict)  # how it was trained, for people to read

    @cached_property
    def scheme(self) -> Scheme:
        return Scheme(self.labels)

    def mask(self, dtype: DTypeLike) -> Mask:
        return make_mask(len(self.labels), dtype, self.scheme.mask() if self.constrained else None)
