"""What was read, for a person to check before training starts."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.dataset import Dataset
from nerlib.entities.excerpts import excerpt
from nerlib.spread import spread
from nerlib.terminal import listed, printable
from nerlib.text.codepoints import substrings

_EXAMPLES, _EXAMPLE_LENGTH = 3, 60


def summarise(train: Sequence[Dataset], dev: Sequence[Dataset] = ()) -> str:
    """Sizes, labels and the readers' notes for each dataset; how dev relates to train; and three examples."""
    lines = []
    for role, datasets in (("Train", train), ("Dev", dev)):
        for dataset in datasets:
            sentences = "1 sentence" if len(dataset) == 1 else f"{len(dataset):,} sentences"
            lines.append(f"{role} {dataset.source}: {sentences}, {len(dataset.texts.codes):,} characters")
            lines += [f"  {line}" for line in (*_describe_labels(dataset), *dataset.notes)]
    labels = _names(train)
    lines += _lookalikes(labels)
    if dev:
        if unseen := sorted(set(_names(dev)) - set(labels)):
            lines.append(f"Labels in dev but not in train: {listed(unseen)}")
        dev_texts, train_texts = _strings(dev), _strings(train)
        # `is_in` hashes its second argument, so that is never the whole of train.
        shared = pc.is_in(dev_texts, train_texts.filter(pc.is_in(train_texts, dev_texts)))
        lines.append(f"Dev sentences that are also in train: {pc.sum(shared).as_py() or 0:,} of {len(dev_texts):,}")
    lines += ["Examples:", *(f"  {example}" for example in _examples(train))]
    return "\n".join(map(printable, lines))


def _names(datasets: Sequence[Dataset]) -> list[str]:
    return sorted({name for dataset in datasets for name in dataset.labelled_spans()[1]})


def _describe_labels(dataset: Dataset) -> list[str]:
    spans, names = dataset.labelled_spans()
    counts = Counter(dict(zip(names, np.bincount(spans.types, minlength=len(names)).tolist(), strict=True)))
    heading = "plain labels, in no known scheme" if dataset.plain else "entities"
    lines = [f"{heading}: " + listed([f"{name} {count:,}" for name, count in counts.most_common()])]
    if unknown := (dataset.unknown.ends - dataset.unknown.starts).sum():
        lines.append(f"characters whose label is unknown: {unknown:,}")
    return lines


def _lookalikes(labels: Sequence[str]) -> list[str]:
    """Labels that differ only in case, width, punctuation or characters that do not show."""
    groups = defaultdict(list)
    for label in labels:
        essence = re.sub(r"[\W_]+", " ", normalize("NFKC", label)).strip().casefold()
        groups[essence or label].append(label if label.isprintable() else repr(label))
    alike = [" and ".join(group) for group in groups.values() if len(group) > 1]
    return [f"Suspicious labels, which --rename can merge: {listed(alike)}"] if alike else []


def _strings(datasets: Sequence[Dataset]) -> pa.ChunkedArray:
    texts = [dataset.texts for dataset in datasets]
    return pa.chunked_array([substrings(codes, bounds[:-1], bounds[1:]) for codes, bounds in texts], pa.large_string())


def _examples(datasets: Sequence[Dataset]) -> list[str]:
    """Texts from the start, middle and end of the data that have a label, if any has."""
    candidates = []
    for dataset in datasets:
        (codes, bounds), (spans, names) = dataset.texts, dataset.labelled_spans()
        anchors = spans.starts if len(spans.starts) else bounds[:-1][np.diff(bounds) > 0]
        for anchor in spread(anchors, _EXAMPLES):
            text = np.searchsorted(bounds, anchor, "right") - 1
            first, last = bounds[text], bounds[text + 1]
            start = first if anchor - first < _EXAMPLE_LENGTH * 2 // 3 else anchor - _EXAMPLE_LENGTH // 2
            end = min(last, start + _EXAMPLE_LENGTH)
            opening, closing = "…" if start > first else "", "…" if end < last else ""
            candidates.append(opening + excerpt(codes, start, end, spans, names) + closing)
    return spread(list(dict.fromkeys(candidates)), _EXAMPLES)
