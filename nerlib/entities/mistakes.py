"""Where predictions differ from the gold data."""

from collections.abc import Sequence
from itertools import islice, repeat
from typing import NamedTuple

import numpy as np

from nerlib.dataset import Dataset
from nerlib.entities.excerpts import excerpt, to_text
from nerlib.entities.scoring import matches, overlaps
from nerlib.text.spans import Spans

_CONTEXT = 12  # characters on each side


class Mistake(NamedTuple):
    kind: str  # missed, spurious, wrong type or wrong boundary
    source: str
    sentence: int  # from 1
    gold: str  # The same stretch of text twice, with entities written `[text TYPE]`.
    predicted: str
    entity: str  # The text and type of the gold entity, or of the spurious one.


def find_mistakes(dataset: Dataset, gold: Spans, predicted: Spans, types: Sequence[str], limit: int) -> list[Mistake]:
    """The first `limit` of the gold spans that were not found and the predictions that touch no gold span."""
    if limit <= 0:
        return []
    lost = gold.take(~matches(gold, predicted))
    invented = predicted.take(~overlaps(predicted, gold))
    retyped = matches(_untyped(lost), _untyped(predicted))
    kinds = np.select([retyped, overlaps(lost, predicted)], ["wrong type", "wrong boundary"], "missed")
    found = [
        *islice(zip(*lost, kinds, strict=True), limit),
        *islice(zip(*invented, repeat("spurious"), strict=False), limit),
    ]

    codes, bounds = dataset.texts
    mistakes = []
    for start, end, type_number, kind in sorted(found)[:limit]:
        sentence = int(np.searchsorted(bounds, start, "right"))
        first, last = max(start - _CONTEXT, bounds[sentence - 1]), min(end + _CONTEXT, bounds[sentence])
        right, given = (excerpt(codes, first, last, spans, types) for spans in (gold, predicted))
        entity = f"{to_text(codes[start:end])} {types[type_number]}"
        mistakes.append(Mistake(str(kind), dataset.source, sentence, right, given, entity))
    return mistakes


def _untyped(spans: Spans) -> Spans:
    return spans._replace(types=np.zeros_like(spans.types))
