import numpy as np

from nerlib.formats.labelled import to_datasets
from nerlib.training.swapping import swap_entities


def taken_apart(dataset):
    """Each text with types in place of its entities, and the entities."""
    pieces, names = list(map(chr, dataset.texts.codes)), []
    for start, end, kind in zip(*dataset.entities, strict=True):
        names.append((kind, "".join(pieces[start:end])))
        pieces[start:end] = [dataset.types[kind]] + [""] * (end - start - 1)
    return ["".join(each) for each in np.split(pieces, dataset.texts.bounds[1:-1])], names


def test_entities_change_places_within_their_type_and_nothing_else_moves(invent):
    at_the_edges = {"text": "欧阳小明", "entities": [{"start": 0, "end": 4, "type": "PER"}]}
    (dataset,) = to_datasets([at_the_edges, *invent(30), at_the_edges, at_the_edges])
    texts, names = taken_apart(dataset)
    new_texts, new_names = taken_apart(swap_entities(dataset, np.random.default_rng(0)))
    assert new_texts == texts
    assert new_names != names
    assert sorted(new_names) == sorted(names)
