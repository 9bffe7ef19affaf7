"""Weights over template features: the network of an ordinary CRF."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from nerlib.crf.encoded import build_lattice, flatten
from nerlib.crf.lattice import Mask
from nerlib.dataset import Dataset
from nerlib.features.columns import require_computable, rows_frame, text_frame
from nerlib.features.frame import Frame
from nerlib.features.index import TemplateIndex
from nerlib.features.lookup import Lookup, can_compile
from nerlib.features.templates import parse_templates
from nerlib.model import Arrays, Scored
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts, to_arrow


@dataclass(frozen=True)
class TemplateWeights:
    index: TemplateIndex
    table: np.ndarray  # [rows, labels] as nerlib.crf.encoded describes; floats, or int8 if quantised
    scale: float = 1.0  # what a 1 in the table is worth

    kind: ClassVar[str] = "templates"

    def text_scorer(self, segmenter: Segmenter, mask: Mask, source: str) -> Callable[[Texts, Words], Scored]:
        require_computable(self.index.templates, source)
        if can_compile(self.index):
            return Lookup(self.index, self.table, self.scale, mask, segmenter)
        return lambda sentences, words: self.score_frame(
            text_frame(self.index.templates, sentences, words, segmenter), mask
        )

    def score_rows(self, dataset: Dataset, folded: np.ndarray, mask: Mask) -> Scored | None:
        frame = rows_frame(self.index.templates, dataset, folded)
        return frame and self.score_frame(frame, mask)

    def score_frame(self, frame: Frame, mask: Mask) -> Scored:
        lattice = build_lattice(self.index.encode(frame, self.table.shape[1]), self._flat, mask)
        return Scored(lattice, (frame.starts, frame.ends))

    @cached_property
    def _flat(self) -> np.ndarray:
        return flatten(self.table * self.scale, np.float32)

    def to_parts(self) -> tuple[dict[str, Any], Arrays]:
        arrays: Arrays = {"weights": self.table}
        arrays |= {f"vocabulary/{name}": values for name, values in self.index.vocabularies.items()}
        arrays |= {f"features/{family}": values for family, values in enumerate(self.index.values)}
        return {"templates": self.index.templates.text, "scale": self.scale}, arrays

    @classmethod
    def from_parts(cls, header: dict[str, Any], arrays: Arrays, labels: int) -> "TemplateWeights":
        templates = parse_templates(header["templates"], "its template")
        vocabularies = {name: to_arrow(arrays[f"vocabulary/{name}"]) for name in templates.columns}
        index = TemplateIndex(
            templates, vocabularies, [arrays[f"features/{at}"] for at in range(len(templates.families))]
        )
        for family, values in index.by_family():
            if values.dtype != np.int32 or values.shape[1:] != (len(family.columns),):
                raise ValueError("its features do not fit its template")
            if len(values) and not all(
                0 < ids.min() <= ids.max() < radix for ids, radix in zip(values.T, index.radices(family), strict=True)
            ):
                raise ValueError("a feature has a value that is not in its vocabulary")
        table, scale = arrays["weights"], float(header["scale"])
        if table.shape != (index.row_count(labels), labels) or table.dtype not in (np.int8, np.float32, np.float64):
            raise ValueError("its weights do not fit its features")
        if not np.isfinite([scale, table.min(), table.max()]).all():
            raise ValueError("a weight is not finite")
        return cls(index, table, scale)
