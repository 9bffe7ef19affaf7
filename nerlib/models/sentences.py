"""Labelled sentences as plain Python values, for the steps that edit them one at a time."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nerlib.dataset import Dataset
from nerlib.text.codepoints import Texts, decode, substrings, to_arrow
from nerlib.text.spans import Spans

TYPES = ("LOC", "ORG", "PER")


class Name(NamedTuple):
    start: int
    end: int
    type: str


class Sentence(NamedTuple):
    text: str
    names: list[Name]


def group_by_text(texts: Texts, spans: Spans, types: Sequence[str]) -> list[list[Name]]:
    """Each text's spans, with offsets from its own start."""
    firsts = np.searchsorted(spans.starts, texts.bounds)
    origins = np.repeat(texts.bounds[:-1], np.diff(firsts))
    kinds = [types[kind] for kind in spans.types.tolist()]
    names = list(map(Name, (spans.starts - origins).tolist(), (spans.ends - origins).tolist(), kinds))
    return [names[first:end] for first, end in pairwise(firsts.tolist())]


def dataset_to_sentences(dataset: Dataset) -> list[Sentence]:
    codes, bounds = dataset.texts
    texts = substrings(codes, bounds[:-1], bounds[1:]).to_pylist()
    return list(map(Sentence, texts, group_by_text(dataset.texts, dataset.entities, dataset.types)))


def sentences_to_texts(sentences: Sequence[Sentence]) -> Texts:
    return decode(to_arrow([sentence.text for sentence in sentences]))


def sentences_to_dataset(sentences: Sequence[Sentence], source: str) -> Dataset:
    texts = sentences_to_texts(sentences)
    rows = [
        (origin + start, origin + end, TYPES.index(kind))
        for origin, sentence in zip(texts.bounds.tolist(), sentences, strict=False)
        for start, end, kind in sentence.names
    ]
    starts, ends, types = np.array(rows, np.int64).reshape(-1, 3).T.copy()
    return Dataset(source, texts, Spans(starts, ends, types.astype(np.int32)), TYPES)
