"""From labelled datasets to encoded shards."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nerlib.crf.encoded import concatenate
from nerlib.dataset import Dataset
from nerlib.entities.scheme import Scheme
from nerlib.features.columns import require_computable, rows_frame, text_frame
from nerlib.features.counting import Counts, count_features
from nerlib.features.frame import Frame
from nerlib.features.index import TemplateIndex
from nerlib.features.templates import TemplateSet
from nerlib.segment.dictionary import UserWord
from nerlib.segment.segmenter import Segmenter
from nerlib.tagger import fold_words
from nerlib.text.codepoints import Texts
from nerlib.text.fold import fold, fold_table
from nerlib.text.ranges import ranges
from nerlib.text.sentences import sentence_bounds
from nerlib.text.spans import NO_SPANS, Spans
from nerlib.training.gradient import Shard

_ANY_LABEL, _OUTSIDE_OR_UNLABELLED = ~0, ~1


class Part(NamedTuple):
    """Some of one file's texts, and how much each counts."""

    dataset: Dataset
    weight: float = 1.0


def deal(parts: Sequence[Part], shards: int) -> list[list[Part]]:
    """Every shard gets an even share of every part."""
    return [
        [Part(data.take(np.arange(shard, len(data), shards)), weight) for data, weight in parts]
        for shard in range(shards)
    ]


@dataclass(frozen=True)
class Preparer:
    """Reads training text the way that the tagger will read its input."""

    templates: TemplateSet
    scheme: Scheme
    fold: np.ndarray
    user_words: tuple[UserWord, ...] = ()

    @cached_property
    def segmenter(self) -> Segmenter:
        return Segmenter(fold_words(self.user_words, fold_table(self.fold)))

    def frame(self, dataset: Dataset) -> Frame:
        texts = Texts(fold(dataset.texts.codes, fold_table(self.fold)), dataset.texts.bounds)
        if frame := rows_frame(self.templates, dataset, texts.codes):
            return frame
        require_computable(self.templates, dataset.source)
        sentences = texts if self.scheme.plain else Texts(texts.codes, training_sentences(texts, dataset.entities))
        return text_frame(self.templates, sentences, self.segmenter.segment(texts), self.segmenter)

    def count(self, part: Part) -> Counts:
        return count_features(self.templates, self.frame(part.dataset))

    def encode(self, parts: Sequence[Part], index: TemplateIndex) -> Shard:
        encoded, labels, weights = [], [], []
        choices = [np.ones(len(self.scheme.labels), bool)]
        for dataset, weight in parts:
            frame = self.frame(dataset)
            encoded.append(index.encode(frame, len(self.scheme.labels)))
            path, outside = gold_labels(self.scheme, dataset, frame)
            labels.append(np.where(path == _OUTSIDE_OR_UNLABELLED, ~len(choices), path))
            choices.append(outside)
            weights.append(np.full(len(frame.bounds) - 1, float(weight)))
        return Shard(concatenate(encoded), np.concatenate(labels), np.array(choices), np.concatenate(weights))


def training_sentences(texts: Texts, entities: Spans) -> np.ndarray:
    """The tagger's sentence bounds, less any that would cut an entity."""
    bounds = sentence_bounds(texts, NO_SPANS)
    return bounds[np.searchsorted(entities.starts, bounds) == np.searchsorted(entities.ends, bounds, "right")]


def gold_labels(scheme: Scheme, dataset: Dataset, frame: Frame) -> tuple[np.ndarray, np.ndarray]:
    """Each position's label, and the labels that may be right outside the dataset's entities.

    Those are O and the labels of any type that the dataset does not mark. If there is such a type, positions outside
    entities get `_OUTSIDE_OR_UNLABELLED`.
    """
    outside = ~np.isin(
        scheme.label_types, [number for number, name in enumerate(scheme.types) if name in dataset.types]
    )
    if scheme.plain:
        assert dataset.rows is not None
        numbers = {label: number for number, label in enumerate(scheme.labels)}
        tags = dataset.rows.tags.dictionary_encode()
        by_row = np.array([numbers.get(tag, _ANY_LABEL) for tag in tags.dictionary.to_pylist()], np.int32)[
            tags.indices.to_numpy()
        ]
        path = by_row[np.searchsorted(dataset.rows.starts[1:], frame.starts, "right")]
        doubtful = _covering(dataset.unknown, frame)
    else:
        types = np.array([scheme.types.index(name) if name in scheme.types else -1 for name in dataset.types], np.int32)
        spans = _covering(dataset.entities, frame)
        spans = Spans(spans.starts, spans.ends, types[spans.types])
        # An entity that starts or ends inside a word cannot be spelled by labels on words.
        fits = spans.ends > spans.starts
        fits[fits] = (frame.starts[spans.starts[fits]] == dataset.entities.starts[fits]) & (
            frame.ends[spans.ends[fits] - 1] == dataset.entities.ends[fits]
        )
        path = scheme.path(spans.take(fits & (spans.types >= 0)), len(frame.starts))
        if outside.sum() > 1:
            path[path == 0] = _OUTSIDE_OR_UNLABELLED
        doubtful = Spans(*map(np.concatenate, zip(_covering(dataset.unknown, frame), spans.take(~fits), strict=True)))
    path[ranges(doubtful.starts, doubtful.ends)] = _ANY_LABEL
    return path, outside


def _covering(spans: Spans, frame: Frame) -> Spans:
    """The positions that each span of the text touches."""
    return Spans(
        np.searchsorted(frame.ends, spans.starts, "right"), np.searchsorted(frame.starts, spans.ends), spans.types
    )
