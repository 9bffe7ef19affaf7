"""The few facts about labelled data from which training is planned."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from nerlib.dataset import Dataset
from nerlib.entities.scheme import WORD
from nerlib.errors import NerlibError
from nerlib.text.characters import FIRST_CJK
from nerlib.training.stored import digest

_SAMPLE_TEXTS = 199
_WORD_LENGTH = 1.1  # Rows that are longer on average hold words.


class Survey(NamedTuple):
    source: str
    weight: float
    texts: int
    characters: int
    entities: int  # or, for plain labels, labelled rows
    names: tuple[str, ...]  # of the types, or the plain labels
    plain: bool
    template: str  # the built-in one that suits
    digest: str
    sample: Dataset  # a few of a column file's sequences, to which templates are fitted

    def describe(self) -> dict[str, str | float]:
        """For the model's record, which has no paths."""
        return {
            "name": PurePath(self.source).name,
            "weight": self.weight,
            "texts": self.texts,
            "characters": self.characters,
        }


def survey(dataset: Dataset, weight: float = 1.0) -> Survey:
    spans, names = dataset.labelled_spans()
    content = digest((dataset.texts, dataset.entities, names, dataset.unknown, dataset.rows))
    sample = dataset.take(np.arange(0, len(dataset), 1 + len(dataset) // _SAMPLE_TEXTS) if dataset.rows else [])
    sizes = len(dataset), len(dataset.texts.codes), len(spans.starts)
    return Survey(dataset.source, weight, *sizes, names, dataset.plain, _template_for(dataset), content, sample)


def merge_surveys(source: str, parts: Sequence[Survey]) -> Survey:
    """Of the files of one folder."""
    return parts[0]._replace(
        source=source,
        texts=sum(each.texts for each in parts),
        characters=sum(each.characters for each in parts),
        entities=sum(each.entities for each in parts),
        names=tuple(sorted({name for each in parts for name in each.names})),
        digest=digest([each.digest for each in parts]),
    )


def label_names(surveys: Sequence[Survey]) -> list[str]:
    """The types, or the plain labels, of data that can be trained on together."""
    plain, with_entities = ([each.source for each in surveys if each.plain == kind] for kind in (True, False))
    if plain and with_entities:
        raise NerlibError(
            f"{plain[0]} has plain labels, in no known scheme, but {with_entities[0]} marks entities; "
            "train on them apart, or mend the former's labels"
        )
    if not any(each.entities for each in surveys):
        raise NerlibError(
            f"{sources(surveys)}: no entity is labelled, so there is nothing to learn; "
            "check the file, --label-column and --rename"
        )
    return sorted({name for each in surveys for name in each.names})


def sources(surveys: Sequence[Survey]) -> str:
    return ", ".join(each.source for each in surveys[:3]) + ", …" * (len(surveys) > 3)


def _template_for(dataset: Dataset) -> str:
    if dataset.types == (WORD,):
        return "segmentation"
    rows = dataset.rows
    if rows is None or (rows.ends - rows.starts).sum() <= _WORD_LENGTH * len(rows.starts):
        return "default"
    return "alphabetic" if np.mean(dataset.texts.codes[rows.starts] < FIRST_CJK) > 0.7 else "chinese-words"
