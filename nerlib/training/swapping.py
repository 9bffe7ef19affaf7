"""More examples from few: copies of the data in which entities of one type have changed places."""

import numpy as np

from nerlib.dataset import Dataset
from nerlib.entities.scheme import WORD
from nerlib.text.codepoints import Texts
from nerlib.text.ranges import bounds_of, ranges
from nerlib.text.spans import Spans

_SWAPPED_SHARE = 0.5


def can_swap(dataset: Dataset) -> bool:
    return len(dataset.entities.starts) > 0 and not len(dataset.unknown.starts) and dataset.types != (WORD,)


def swap_entities(dataset: Dataset, random: np.random.Generator) -> Dataset:
    """The copy has texts and entities, but no rows."""
    (codes, bounds), (starts, ends, types) = dataset.texts, dataset.entities
    swapped, taken = random.random(len(types)) < _SWAPPED_SHARE, np.arange(len(types))
    for kind in range(len(dataset.types)):
        places = np.flatnonzero(swapped & (types == kind))
        taken[places] = random.permutation(places)

    # The new text is pieces of the old: a gap, an entity, a gap and so on.
    firsts, lasts = np.empty((2, 2 * len(types) + 1), np.int64)
    firsts[::2], lasts[::2] = np.append(0, ends), np.append(starts, len(codes))
    firsts[1::2], lasts[1::2] = starts[taken], ends[taken]
    edges = bounds_of(lasts - firsts)
    entities = Spans(edges[1:-1:2].copy(), edges[2::2].copy(), types)
    shifts = np.append(0, entities.ends - ends)[np.searchsorted(starts, bounds)]
    return Dataset(dataset.source, Texts(codes[ranges(firsts, lasts)], bounds + shifts), entities, dataset.types)
