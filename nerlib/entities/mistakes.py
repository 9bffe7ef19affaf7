"""Where predictions differ from the gold data."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nerlib.dataset import Dataset
from nerlib.entities.excerpts import excerpt
from nerlib.entities.scoring import matches, overlaps
from nerlib.text.spans import Spans

_CONTEXT = 12  # characters on each side


class Mistake(NamedTuple):
    kind: str  # missed, spurious, wrong type or wrong boundary
    source: str
    sentence: int  # from 1
    gold: str  # The same stretch of text twice, with entities written `[text TYPE]`.
    predicted: str


def find_mistakes(dataset: Dataset, gold: Spans, predicted: Spans, types: Sequence[str], limit: int) -> list[Mistake]:
    """The first `limit` of the gold spans that were not found and the predictions that touch no gold span."""
    lost = gold.take(~matches(gold, predicted))
    invented = predicted.take(~overlaps(predicted, gold))
    retyped = matches(*(spans._replace(types=np.zeros_like(spans.types)) for spans in (lost, predicted)))
    kinds = np.select([retyped[:limit], overlaps(lost, predicted)[:limit]], ["wrong type", "wrong boundary"], "missed")
    found = [
        *zip(lost.starts, lost.ends, kinds.tolist(), strict=False),
        *zip(invented.starts[:limit], invented.ends, ["spurious"] * len(invented.starts), strict=False),
    ]

    codes, bounds = dataset.texts
    mistakes = []
    for start, end, kind in sorted(found)[:limit]:
        sentence = int(np.searchsorted(bounds, start, "right"))
        first, last = max(start - _CONTEXT, bounds[sentence - 1]), min(end + _CONTEXT, bounds[sentence])
        excerpts = [excerpt(codes, first, last, spans, types) for spans in (gold, predicted)]
        mistakes.append(Mistake(kind, dataset.source, sentence, *excerpts))
    return mistakes
