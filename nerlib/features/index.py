"""The features that a template model knows, and the plain way from a frame to their rows of weights."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import kernel
from nerlib.crf.encoded import Encoded, Features
from nerlib.features.frame import Frame
from nerlib.features.keys import TupleTable
from nerlib.features.templates import MAX_SHIFT, Cell, Family, TemplateSet, boundary_token

UNKNOWN = 0  # the id of a value that is not in its column's vocabulary
BOUNDARY_TOKENS = pa.array(
    [boundary_token(shift) for shift in range(-MAX_SHIFT, MAX_SHIFT + 1) if shift], pa.large_string()
)


@dataclass(frozen=True)
class TemplateIndex:
    """Features are numbered family by family. A value's id is its place in its column's vocabulary, from 1."""

    templates: TemplateSet
    vocabularies: dict[str, pa.LargeStringArray]
    values: list[np.ndarray]  # for each family, int32[features, cells]

    def __len__(self) -> int:
        return int(self.first_features[-1])

    @cached_property
    def first_features(self) -> np.ndarray:
        """The number of each family's first feature, and then the number of features."""
        return np.cumsum([0, *map(len, self.values)])

    @cached_property
    def singles(self) -> int:
        """How many features score a label. The rest, which follow them, score a pair of labels."""
        return sum(len(values) for family, values in self.by_family() if not family.scores_pairs)

    def by_family(self) -> Iterator[tuple[Family, np.ndarray]]:
        return zip(self.templates.families, self.values, strict=True)

    def radices(self, family: Family) -> list[int]:
        return [len(self.vocabularies[column]) + 1 for column in family.columns]

    def row_count(self, labels: int) -> int:
        return labels + self.singles + (len(self) - self.singles) * labels

    def by_row(self, by_feature: np.ndarray, labels: int, transitions: float) -> np.ndarray:
        """A value for each feature as one for each row of weights, with `transitions` for the first rows."""
        parts = [
            np.full(labels, transitions, by_feature.dtype),
            by_feature[: self.singles],
            np.repeat(by_feature[self.singles :], labels),
        ]
        return np.concatenate(parts)

    def encode(self, frame: Frame, labels: int) -> Encoded:
        positions = len(frame.starts)
        cells = self.read_cells(frame)
        families = dict(zip(self.templates.families, zip(self._tables, self.first_features, strict=False), strict=True))

        def features(pairs: bool) -> Features:
            templates = [each for each in self.templates.templates if each.family.scores_pairs == pairs]
            numbers = np.empty((len(templates), positions), np.int32)
            first_rows = np.empty(len(templates), np.int64)
            for at, template in enumerate(templates):
                table, first = families[template.family]
                numbers[at] = table.find([cells[cell] for cell in template.cells], positions)
                first_rows[at] = labels + (self.singles + (first - self.singles) * labels if pairs else first)
            if pairs:
                numbers[:, frame.firsts] = -1
            rows = np.empty(np.count_nonzero(numbers >= 0), np.uint32)
            return Features(_gather_rows(numbers, first_rows, labels if pairs else 1, rows), rows, np.empty(0))

        return Encoded(frame.bounds, features(pairs=False), features(pairs=True))

    def read_cells(self, frame: Frame) -> dict[Cell, np.ndarray]:
        """Each cell's value id at every position."""
        ids = {}
        for name in self.vocabularies:
            column = frame.columns[name]
            ids[name] = self.value_ids(name, column.dictionary.to_pylist())[column.indices.to_numpy()]
        cells = {cell for template in self.templates.templates for cell in template.cells}
        return {cell: self._shift(ids[cell.column], frame.bounds, cell) for cell in cells}

    def value_ids(self, column: str, values: list[str]) -> np.ndarray:
        ids = self._ids[column]
        return np.array([ids.get(value, UNKNOWN) for value in values], np.int32)

    def translate(self, other: "TemplateIndex") -> list[list[np.ndarray]]:
        """The features of an index of the same templates, as an array of this index's value ids for each cell."""
        ids = {
            name: np.pad(self.value_ids(name, values.to_pylist()), (1, 0))
            for name, values in other.vocabularies.items()
        }
        return [
            [ids[name][values[:, cell]] for cell, name in enumerate(family.columns)]
            for family, values in other.by_family()
        ]

    def find(self, other: "TemplateIndex") -> np.ndarray:
        """The number here of each feature of an index of the same templates, or -1."""
        numbers = [np.empty(0, np.int64)]
        for table, first, cells, values in zip(
            self._tables, self.first_features, self.translate(other), other.values, strict=False
        ):
            found = table.find(cells, len(values))
            numbers.append(np.where(found < 0, -1, found + first))
        return np.concatenate(numbers)

    def select(self, kept: np.ndarray) -> "TemplateIndex":
        """Only the features for which `kept` is true, and the values that they use."""
        values = [
            each[kept[first : first + len(each)]] for each, first in zip(self.values, self.first_features, strict=False)
        ]
        cells = [
            (name, each[:, cell])
            for family, each in replace(self, values=values).by_family()
            for cell, name in enumerate(family.columns)
        ]
        used = {name: np.zeros(len(vocabulary) + 1, bool) for name, vocabulary in self.vocabularies.items()}
        for name, ids in cells:
            used[name][ids] = True
        for name, ids in cells:
            ids[:] = np.cumsum(used[name])[ids]
        return TemplateIndex(
            self.templates, {name: each.filter(used[name][1:]) for name, each in self.vocabularies.items()}, values
        )

    def spell(self, features: np.ndarray) -> pa.LargeStringArray:
        """Features, in rising order, as CRF++ writes them: the template with values in place of its cells."""
        import pyarrow.compute as pc

        spelled = [pa.array([], pa.large_string())]
        edges = np.searchsorted(features, self.first_features)
        for at, (family, values) in enumerate(self.by_family()):
            chosen = values[features[edges[at] : edges[at + 1]] - self.first_features[at]]
            parts = [pa.repeat(pa.scalar(family.pieces[0], pa.large_string()), len(chosen))]
            for cell, (name, piece) in enumerate(zip(family.columns, family.pieces[1:], strict=True)):
                parts += [self.vocabularies[name].take(chosen[:, cell] - 1), pa.scalar(piece, pa.large_string())]
            spelled.append(pc.binary_join_element_wise(*parts, pa.scalar("", pa.large_string())))
        return pa.concat_arrays(spelled)

    @cached_property
    def _ids(self) -> dict[str, dict[str, int]]:
        return {
            name: {value: at for at, value in enumerate(values.to_pylist(), 1)}
            for name, values in self.vocabularies.items()
        }

    @cached_property
    def _tables(self) -> list[TupleTable]:
        tables = []
        for family, values in self.by_family():
            tables.append(TupleTable(self.radices(family), len(values)))
            tables[-1].add(list(values.T), len(values))
        return tables

    def _shift(self, ids: np.ndarray, bounds: np.ndarray, cell: Cell) -> np.ndarray:
        shifted = np.roll(ids, -cell.shift)
        for inward in range(abs(cell.shift)):
            reached = np.diff(bounds) > inward
            if cell.shift < 0:
                positions, outside = bounds[:-1][reached] + inward, cell.shift + inward
            else:
                positions, outside = bounds[1:][reached] - 1 - inward, cell.shift - inward
            shifted[positions] = self.value_ids(cell.column, [boundary_token(outside)])
        return shifted


@kernel
def _gather_rows(numbers: np.ndarray, first_rows: np.ndarray, rows_each: int, rows: np.ndarray) -> np.ndarray:
    """Fill `rows` from `numbers[template, position]`, where -1 is no feature, and return each position's offset."""
    offsets = np.empty(numbers.shape[1] + 1, np.int64)
    offsets[0] = count = 0
    for position in range(numbers.shape[1]):
        for template in range(len(numbers)):
            if numbers[template, position] >= 0:
                rows[count] = first_rows[template] + numbers[template, position] * rows_each
                count += 1
        offsets[position + 1] = count
    return offsets
