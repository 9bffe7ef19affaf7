"""Scoring a model, or a file of its predictions, against labelled data."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

import nerlib
from nerlib.dataset import Dataset
from nerlib.entities.mistakes import Mistake, find_mistakes
from nerlib.entities.scheme import Scheme
from nerlib.entities.scoring import Scores, count_labels, overlaps, score, select_types
from nerlib.errors import NerlibError
from nerlib.formats.labelled import Data, Location, to_datasets
from nerlib.formats.labelled.predicted import read_predicted
from nerlib.formats.labelled.tags import Tags
from nerlib.terminal import listed
from nerlib.text.ranges import ranges
from nerlib.text.spans import Spans

if TYPE_CHECKING:
    from nerlib.tagger import Tagger


@dataclass(frozen=True)
class Evaluation(Scores):
    """Scores by the strict rule, under which an ill-formed run of tags is no entity, and what else was found.

    With plain labels, each row counts as an entity, so that precision, recall and F1 are the accuracy.
    """

    conlleval: Scores  # An ill-formed run is an entity.
    tags: Scores  # Of each character, or each row of a column file; without `O`, unless the labels are plain.
    plain: bool
    errors: list[Mistake]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {
            **super().to_dict(),
            **({"accuracy": self.recall} if self.plain else {"rule": "strict", "conlleval": self.conlleval.to_dict()}),
            "tags": {**self.tags.to_dict(), "weighted_f1": self.tags.weighted_f1},
            "errors": [mistake._asdict() for mistake in self.errors],
            "notes": self.notes,
        }


def evaluate(
    data: Data,
    model: "Location | Tagger | None" = None,
    *,
    types: Sequence[str] | None = None,
    errors: int = 0,
    **options: Any,
) -> Evaluation:
    """Score a model (by default the built-in one) on the types that each gold file holds, or on those of `types`.

    The first `errors` mistakes are listed. The other options are those of `read_labelled`, such as `rename`.
    """
    datasets, types = to_datasets(data, **options), types.split(",") if isinstance(types, str) else types
    _check(datasets, types)
    tagger = nerlib.load(model) if model is None or isinstance(model, str | os.PathLike) else model
    parts = []
    for dataset in datasets:
        entities, names, tags = tagger.predict(dataset)
        if dataset.plain:
            parts.append(_compare_plain(dataset, tags, errors))
            continue
        wanted = _chosen(dataset.types, types)
        if wanted and not set(wanted) & set(names):
            raise NerlibError(
                f"{dataset.source}: it has the types {listed(wanted)}, and the model has {listed(names)}; "
                "map them with --rename OLD=NEW, or give another --model"
            )
        part = _compare(dataset, select_types(entities, names, wanted), tags, wanted, errors)
        if unscored := [name for name in names if name not in dataset.types]:
            part.notes.append(f"{dataset.source}: not scored, as the gold data has none: {listed(unscored)}")
        if missing := [name for name in wanted if name not in names]:
            part.notes.append(f"{dataset.source}: the model cannot find {listed(missing)}; see --rename and --types")
        parts.append(part)
    return _merge(parts, errors)


def evaluate_predicted(
    paths: Iterable[Location],
    *,
    types: Sequence[str] | None = None,
    errors: int = 0,
    rename: Mapping[str, str] | None = None,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
) -> Evaluation:
    """Score column files that end with a gold tag and a predicted one. Every type in either column is scored."""
    files = [read_predicted(os.fspath(path), rename or {}, encoding, token_column, label_column) for path in paths]
    _check([dataset for dataset, _ in files], types)
    parts = []
    for dataset, column in files:
        if dataset.plain or not (rows := dataset.rows):
            parts.append(_compare_plain(dataset, column, errors))
            continue
        gold, predicted = Tags(rows.tags, rows.bounds), Tags(column, rows.bounds)
        # The gold tags say what the scheme is: predictions of nothing but `I` do not make it IOB1.
        scheme = Scheme([*predicted.scheme.labels, *gold.scheme.labels], iob1=gold.iob1)
        if scheme.plain:
            raise NerlibError(f"{dataset.source}: its last column does not hold entity tags; check the file")
        wanted = _chosen(sorted(scheme.types), types)
        entities = select_types(rows.in_characters(scheme.spans(predicted.path, rows.bounds)), scheme.types, wanted)
        kinds = dict(zip(scheme.labels, scheme.label_types, strict=True))
        labels = [label for label, kind in kinds.items() if kind >= 0 and scheme.types[kind] in wanted]
        gold_tags = select_types(*rows.as_spans(rows.tags), labels)
        as_written = score(gold_tags, labels, *rows.as_spans(column), dataset.unknown)
        parts.append(replace(_compare(dataset, entities, column, wanted, errors), tags=as_written))
    return _merge(parts, errors)


def _check(datasets: Sequence[Dataset], types: Sequence[str] | None) -> None:
    sources = ", ".join(dataset.source for dataset in datasets)
    if len({dataset.plain for dataset in datasets}) > 1:
        raise NerlibError(f"{sources}: some have plain labels and some have entities; score them separately")
    held = sorted({name for dataset in datasets for name in dataset.types})
    if absent := [name for name in types or () if name not in held]:
        raise NerlibError(f"{sources}: no entities of type {listed(absent)}; choose --types among {listed(held)}")
    if not held and not datasets[0].plain:
        raise NerlibError(f"{sources}: there are no entities to score; check the file and its label column")


def _chosen(names: Iterable[str], types: Sequence[str] | None) -> list[str]:
    return [name for name in names if not types or name in types]


def _compare(dataset: Dataset, found: Spans, tags: pa.Array | None, types: Sequence[str], errors: int) -> Evaluation:
    """Score well-formed entities, whose types index `types`, and the tags that they were read from, if any."""
    # The loose spans are those of conlleval's rule. They differ only where they were read from tags.
    gold = loose_gold = select_types(dataset.entities, dataset.types, types)
    loose_found = found
    if tags is not None and (rows := dataset.rows):
        predicted = Tags(tags, rows.bounds)
        loose_found = select_types(rows.in_characters(predicted.spans), predicted.scheme.types, types)
        gold = gold.take(~overlaps(gold, rows.in_characters(Tags(rows.tags, rows.bounds).ill_formed)))
    found = found.take(~overlaps(found, dataset.unknown))
    return Evaluation(
        types=score(gold, types, found, types).types,
        conlleval=score(loose_gold, types, loose_found, types, dataset.unknown),
        tags=_count_bio_tags(dataset, loose_gold, loose_found, types),
        plain=False,
        errors=find_mistakes(dataset, gold, found, types, errors),
        notes=[f"{dataset.source}: {note}" for note in dataset.notes],
    )


def _compare_plain(dataset: Dataset, tags: pa.Array | None, errors: int) -> Evaluation:
    if tags is None or not dataset.rows:
        raise NerlibError(
            f"{dataset.source}: its labels are in no known scheme, and the model finds entities; "
            "name the right column with --label-column, or give another --model"
        )
    (gold, gold_labels), (found, found_labels) = dataset.labelled_spans(), dataset.rows.as_spans(tags)
    labels = sorted({*gold_labels, *found_labels})
    rows = replace(dataset, entities=gold, types=gold_labels, rows=None)
    part = _compare(rows, select_types(found, found_labels, labels), None, labels, errors)
    return replace(part, tags=Scores(part.types), plain=True)


def _count_bio_tags(dataset: Dataset, gold: Spans, found: Spans, types: Sequence[str]) -> Scores:
    def tags(spans: Spans) -> np.ndarray:
        """For each character or row, an index into B- and I- of each type in turn, or -1."""
        path = np.full(len(dataset.texts.codes), -1, np.int32)
        path[ranges(spans.starts, spans.ends)] = np.repeat(2 * spans.types + 1, spans.ends - spans.starts)
        path[spans.starts] -= 1
        path[ranges(dataset.unknown.starts, dataset.unknown.ends)] = -1
        return path[dataset.rows.starts] if dataset.rows else path

    right, given = tags(gold), tags(found)
    labels = [f"{role}-{name}" for name in types for role in "BI"]
    return count_labels(right[right >= 0], given[given >= 0], right[(right == given) & (right >= 0)], labels)


def _merge(parts: Sequence[Evaluation], errors: int) -> Evaluation:
    return Evaluation(
        types=Scores.merge(parts).types,
        conlleval=Scores.merge(part.conlleval for part in parts),
        tags=Scores.merge(part.tags for part in parts),
        plain=parts[0].plain,
        errors=[mistake for part in parts for mistake in part.errors][:errors],
        notes=[note for part in parts for note in part.notes],
    )
