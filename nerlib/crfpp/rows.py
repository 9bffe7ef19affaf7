"""A column file's rows as a model reads them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from nerlib.crf.lattice import Lattice
from nerlib.dataset import Dataset, Rows
from nerlib.errors import NerlibError
from nerlib.formats.columns import Columns
from nerlib.model import Model
from nerlib.text.codepoints import Texts, decode
from nerlib.text.fold import fold, fold_table
from nerlib.text.spans import NO_SPANS

if TYPE_CHECKING:
    from nerlib.tagger import Tagger


def pieces(file: Columns, size: int) -> Iterator[Columns]:
    """Runs of whole sequences with about `size` rows."""
    edges = np.searchsorted(file.bounds, np.arange(0, file.bounds[-1], size))
    for first, last in pairwise(dict.fromkeys([*edges.tolist(), len(file.bounds) - 1])):
        start, end = file.bounds[first], file.bounds[last]
        columns = [column[start:end] for column in file.columns]
        yield Columns(columns, file.bounds[first : last + 1] - start, file.lines[start:end])


def as_dataset(file: Columns, source: str) -> Dataset:
    """Unlabelled rows. A sequence's text is its first column."""
    tokens = decode(file.columns[0])
    rows = Rows(file.bounds, tokens.bounds[:-1], tokens.bounds[1:], file.columns, None)
    return Dataset(source, Texts(tokens.codes, tokens.bounds[file.bounds]), NO_SPANS, (), rows=rows)


class RowScorer:
    """Gives the lattice of rows. A model that needs none of their columns reads their characters as text.

    Only such a model needs a tagger, which is slow to make, so `make_tagger` is called on first use.
    """

    def __init__(self, model: Model, make_tagger: Callable[[], "Tagger"]) -> None:
        self._model, self._make_tagger = model, make_tagger
        self._mask, self._fold = model.mask(np.float64), fold_table(model.fold)
        index = getattr(model.network, "index", None)
        columns = index.templates.columns if index else []
        self._columns_needed = max((int(name) + 1 for name in columns if name.isdigit()), default=1)

    def lattice(self, file: Columns, source: str) -> Lattice:
        if len(file.columns) < self._columns_needed:
            raise NerlibError(
                f"{source}, line {file.lines[0]}: the model reads {self._columns_needed} columns, but there are "
                f"{len(file.columns)}; give the columns that it was trained on"
            )
        dataset = as_dataset(file, source)
        texts = Texts(fold(dataset.texts.codes, self._fold), dataset.texts.bounds)
        if scored := self._model.network.score_rows(dataset, texts.codes, self._mask):
            return scored.lattice
        lattice = self._tagger.recogniser.score(texts).lattice
        if not len(file.lines) == len(texts.codes) == len(lattice.emissions):
            raise NerlibError(
                f"{source}: these rows are not the model's positions; give it one character a row, "
                "or the columns that it was trained on, or use `nerlib tag` on the text"
            )
        return lattice

    @cached_property
    def _tagger(self) -> "Tagger":
        return self._make_tagger()
