"""What every format needs after parsing: types renamed, and spans trimmed, sorted and freed of overlaps."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.compiled.kernels import kernel
from nerlib.dataset import Dataset
from nerlib.entities.scoring import select_types
from nerlib.errors import NerlibError
from nerlib.text.characters import among, character_set, skip
from nerlib.text.ranges import ranges
from nerlib.text.spans import Spans

_SPACES = character_set("".join(filter(str.isspace, map(chr, range(ord("\u3000") + 1)))))


def mend(dataset: Dataset, rename: Mapping[str, str]) -> Dataset:
    """Make a reader's spans, which need only lie within their texts, keep the promises of `Spans`."""
    if not len(dataset.texts.codes):
        raise NerlibError(f"{dataset.source}: there is no labelled text in it; check that it is the right file")
    if dataset.plain and dataset.rows and rename:
        tags = relabel(dataset.rows.tags, lambda label: rename.get(label, label))
        dataset = replace(dataset, rows=dataset.rows._replace(tags=tags))

    names = [rename.get(name, name) for name in dataset.types]
    types = tuple(sorted(set(names) - {"O"}))
    written = select_types(dataset.entities, names, types)
    trimmed = Spans(*_trim(dataset.texts.codes, written.starts, written.ends), written.types)
    filled = trimmed.take(trimmed.starts < trimmed.ends)
    entities = _keep_longest(filled, len(dataset.texts.codes))
    shortened = (trimmed.ends - trimmed.starts < written.ends - written.starts) & (trimmed.starts < trimmed.ends)
    counts = {
        "spans trimmed of white space": int(shortened.sum()),
        "blank spans dropped": len(trimmed.starts) - len(filled.starts),
        "spans dropped for overlapping one at least as long": len(filled.starts) - len(entities.starts),
    }
    notes = (*dataset.notes, *(f"{what}: {count:,}" for what, count in counts.items() if count))
    return replace(dataset, entities=entities, types=types, unknown=_unknown_around(entities, dataset), notes=notes)


def relabel(tags: pa.Array, change: Callable[[str], str]) -> pa.Array:
    """`change` is called once for each different tag."""
    encoded = pc.dictionary_encode(tags)
    return pa.array(map(change, encoded.dictionary.to_pylist()), tags.type).take(encoded.indices)


def _keep_longest(spans: Spans, length: int) -> Spans:
    spans = spans.take(np.argsort(spans.starts, kind="stable"))
    if (spans.starts[1:] >= spans.ends[:-1]).all():
        return spans
    longest_first = np.argsort(spans.starts - spans.ends, kind="stable")
    return spans.take(_claim(spans.starts, spans.ends, longest_first, length))


def _unknown_around(entities: Spans, dataset: Dataset) -> Spans:
    """The dataset's unknown stretches, joined where they touch, less the entities."""
    if not len(dataset.unknown.starts):
        return dataset.unknown
    size = len(dataset.texts.codes) + 1
    depth = np.zeros(size, np.int32)
    np.add.at(depth, dataset.unknown.starts, 1)
    np.add.at(depth, dataset.unknown.ends, -1)
    unknown = np.cumsum(depth, out=depth) > 0
    unknown[ranges(entities.starts, entities.ends)] = False
    # A stretch starts or ends where that changes, and where a text does.
    after_unknown = np.roll(unknown, 1)
    edges = unknown != after_unknown
    edges[dataset.texts.bounds] = True
    starts = np.flatnonzero(edges & unknown)
    return Spans(starts, np.flatnonzero(edges & after_unknown), np.zeros(len(starts), np.int32))


@kernel
def _trim(codes: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    new_starts, new_ends = np.empty(len(starts), np.int64), np.empty(len(starts), np.int64)
    for span in range(len(starts)):
        start, end = skip(codes, starts[span], ends[span], _SPACES), ends[span]
        while start < end and among(codes[end - 1], _SPACES):
            end -= 1
        new_starts[span], new_ends[span] = start, end
    return new_starts, new_ends


@kernel
def _claim(starts: np.ndarray, ends: np.ndarray, longest_first: np.ndarray, length: int) -> np.ndarray:
    """Which spans find their positions free. A longer one that overlaps a span must cover one of its ends."""
    taken, kept = np.zeros(length, np.bool_), np.zeros(len(starts), np.bool_)
    for span in longest_first:
        if not (taken[starts[span]] or taken[ends[span] - 1]):
            kept[span] = True
            for position in range(starts[span], ends[span]):
                taken[position] = True
    return kept
