"""A neural network as it is stored. Only scoring text needs torch."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from nerlib.crf.lattice import Mask
from nerlib.dataset import Dataset
from nerlib.features.characters import COLUMNS
from nerlib.model import Arrays, Scored
from nerlib.neural import FAMILIES, require_extra
from nerlib.neural.inputs import Vocabulary
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts, to_arrow


@dataclass(frozen=True)
class NeuralWeights:
    family: str
    config: dict[str, Any]  # the family's sizes
    vocabulary: Vocabulary = field(repr=False)
    safetensors: np.ndarray  # uint8: the bytes of a safetensors file

    kind: ClassVar[str] = "neural"

    def text_scorer(self, segmenter: Segmenter, mask: Mask, source: str) -> Callable[[Texts, Words], Scored]:
        require_extra(source)
        from nerlib.neural.hardware import find_hardware, threads
        from nerlib.neural.storage import load_scorer

        hardware, read = find_hardware(), self.vocabulary.reader(segmenter)
        with threads(1):
            scorer = load_scorer(self, len(mask.steps), hardware, source)

        def score(sentences: Texts, words: Words) -> Scored:
            with threads(1):  # As for any model, the caller decides how many threads tag.
                return Scored(scorer.lattice(read(sentences, words), sentences.bounds, hardware, mask))

        return score

    def score_rows(self, dataset: Dataset, folded: np.ndarray, mask: Mask) -> None:
        return None

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        columns, bigrams = self.vocabulary
        arrays: Arrays = {f"vocabulary/{name}": values for name, values in columns.items()}
        arrays |= {"safetensors": self.safetensors} | ({} if bigrams is None else {"bigrams": bigrams})
        return {"family": self.family, "config": self.config, "columns": list(columns)}, arrays

    @classmethod
    def from_parts(cls, header: dict[str, Any], arrays: Arrays, labels: int) -> "NeuralWeights":
        if header["family"] not in FAMILIES or not header["columns"] or set(header["columns"]) - set(COLUMNS):
            raise ValueError("its family or columns are not known")
        columns = {name: to_arrow(arrays[f"vocabulary/{name}"]) for name in header["columns"]}
        vocabulary = Vocabulary(columns, arrays.get("bigrams"))
        return cls(header["family"], dict(header["config"]), vocabulary, arrays["safetensors"])
