"""Finding the features of a corpus: each frame is counted by itself, and the counts are merged."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.features.frame import Frame
from nerlib.features.index import BOUNDARY_TOKENS, TemplateIndex
from nerlib.features.keys import TupleTable
from nerlib.features.templates import TemplateSet

# Occurrences of one family's features: the value ids for each cell, and how much each occurrence counts.
_Occurrences = tuple[list[np.ndarray], np.ndarray]


class Counts(NamedTuple):
    features: TemplateIndex
    counts: np.ndarray  # float64[features]


def count_features(templates: TemplateSet, frame: Frame) -> Counts:
    blank = _blank_index(templates, {name: [frame.columns[name].dictionary] for name in templates.columns})
    cells = blank.read_cells(frame)
    everywhere = np.ones(len(frame.starts))
    after_first = everywhere.copy()
    after_first[frame.firsts] = 0
    occurrences = [
        [
            ([cells[cell] for cell in each.cells], after_first if family.scores_pairs else everywhere)
            for each in templates.templates
            if each.family == family
        ]
        for family in templates.families
    ]
    return _tally(blank, occurrences)


def merge_counts(parts: Sequence[Counts], min_count: float = 1) -> Counts:
    """The features seen `min_count` times, commonest first in each family, whatever way the corpus was divided."""
    templates = parts[0].features.templates
    blank = _blank_index(
        templates, {name: [part.features.vocabularies[name] for part in parts] for name in templates.columns}
    )
    by_part = [
        zip(blank.translate(index), np.split(counts, index.first_features[1:-1]), strict=False)
        for index, counts in parts
    ]
    index, counts = _tally(blank, [list(family) for family in zip(*by_part, strict=True)])

    index, counts = index.select(counts >= min_count), counts[counts >= min_count]
    values = []
    for family_values, family_counts in zip(index.values, np.split(counts, index.first_features[1:-1]), strict=False):
        order = np.lexsort([*family_values.T, -family_counts])
        values.append(family_values[order])
        family_counts[:] = family_counts[order]
    return Counts(replace(index, values=values), counts)


def _blank_index(templates: TemplateSet, values: dict[str, list[pa.Array]]) -> TemplateIndex:
    """An index with no features yet, whose vocabularies are all of `values`, sorted."""
    vocabularies = {
        name: pa.concat_arrays([BOUNDARY_TOKENS, *(array.cast(pa.large_string()) for array in arrays)]).unique().sort()
        for name, arrays in values.items()
    }
    return TemplateIndex(templates, vocabularies, [])


def _tally(blank: TemplateIndex, occurrences: list[list[_Occurrences]]) -> Counts:
    values, counts = [], [np.empty(0)]
    for family, batches in zip(blank.templates.families, occurrences, strict=True):
        table = TupleTable(blank.radices(family))
        numbered = [table.add(cells, len(amounts)) for cells, amounts in batches]
        values.append(np.empty((len(table), len(family.columns)), np.int32))
        counts.append(np.zeros(len(table)))
        for numbers, (cells, amounts) in zip(numbered, batches, strict=True):
            counts[-1] += np.bincount(numbers, amounts, len(table))
            for cell, ids in enumerate(cells):
                values[-1][:, cell][numbers] = ids
    return Counts(replace(blank, values=values), np.concatenate(counts))
