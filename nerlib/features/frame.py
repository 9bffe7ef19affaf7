"""Sequences as columns of strings: what templates are applied to."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa


class Frame(NamedTuple):
    bounds: np.ndarray  # int64[sequences + 1], in positions
    columns: dict[str, pa.DictionaryArray]  # a value for each position
    starts: np.ndarray  # int64[positions]: where each position lies in the text's code points
    ends: np.ndarray

    @property
    def firsts(self) -> np.ndarray:
        """The positions that open a sequence. No step leads into them, so they have no label-pair features."""
        return self.bounds[:-1][np.diff(self.bounds) > 0]
