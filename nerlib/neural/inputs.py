"""What a network reads: an id for each character in each of some columns. Id 0 is any unknown value."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.features.characters import character_frame, fill_columns, ids_by_raw_value, make_recipe
from nerlib.segment.segmenter import Segmenter, Words
from nerlib.text.codepoints import Texts

_MIN_COUNT = 2  # Rarer values are read as unknown, which teaches the network what to do with new ones.


class Vocabulary(NamedTuple):
    columns: dict[str, pa.LargeStringArray]  # each column's values, from id 1
    bigrams: np.ndarray | None = None  # sorted int64: the first column's ids here and at the next character

    @property
    def sizes(self) -> dict[str, int]:
        """How many ids each column has, in the order that a reader gives them."""
        sizes = {name: len(values) + 1 for name, values in self.columns.items()}
        return sizes if self.bigrams is None else sizes | {"bigram": len(self.bigrams) + 1}

    def reader(self, segmenter: Segmenter) -> Callable[[Texts, Words], np.ndarray]:
        """A function from folded sentences and their words to int32 `[characters, columns]`."""
        ids = [ids_by_raw_value(name, values, segmenter) for name, values in self.columns.items()]
        recipe, width = make_recipe(list(self.columns), ids, segmenter), len(self.sizes)

        def read(sentences: Texts, words: Words) -> np.ndarray:
            columns = np.empty((width, len(sentences.codes)), np.int32)
            fill_columns(recipe, sentences, words, 0, columns)
            if self.bigrams is not None:
                keys = _bigram_keys(columns[0], sentences.bounds)
                places = np.searchsorted(self.bigrams, keys, "right")
                is_known = places > np.searchsorted(self.bigrams, keys)
                columns[-1] = np.where(is_known, places, 0)
            return columns.T

        return read


def learn_vocabulary(names: list[str], corpus: Sequence[tuple[Texts, Words]], segmenter: Segmenter) -> Vocabulary:
    """The values of these columns that recur in the corpus, and the bigrams of the first."""
    columns = {}
    for name in names:
        values = [character_frame([name], *part, segmenter).columns[name].cast(pa.large_string()) for part in corpus]
        distinct, counts = pa.chunked_array(values).value_counts().flatten()
        columns[name] = distinct.filter(counts.to_numpy() >= _MIN_COUNT)
    read = Vocabulary({names[0]: columns[names[0]]}).reader(segmenter)
    keys = [_bigram_keys(read(sentences, words)[:, 0], sentences.bounds) for sentences, words in corpus]
    distinct, counts = np.unique(np.concatenate(keys), return_counts=True)
    return Vocabulary(columns, distinct[counts >= _MIN_COUNT])


def _bigram_keys(ids: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    following = np.append(ids[1:], 0)
    following[bounds[1:] - 1] = 0
    return ids.astype(np.int64) << 32 | following
