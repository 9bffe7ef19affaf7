"""A sample from across the input, and the schema that it suggests."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple, TypeVar

import pyarrow as pa

from nerlib.errors import NerlibError
from pipeline.reading.chunks import Chunk, read_chunks, split
from pipeline.reading.documents import Fields, parse
from pipeline.reading.layout import ReadOptions, named_format, no_such_field
from pipeline.reading.sources import Source

Item = TypeVar("Item")

_PLACES = 32  # in the files of each format
_CHUNK_BYTES = 1 << 16
_MOST_COLUMNS = 500
_OWN_COLUMNS = ("id", "source", "offset", "text", "entities", "tokens", "confidence", "extra")


class Sample(NamedTuple):
    chunks: list[Chunk]
    scales: list[float]  # how many like it each chunk stands for
    failures: list[NerlibError]


def spread(items: Sequence[Item], count: int) -> list[Item]:
    """At most `count` of the items, evenly spaced from the first to the last."""
    count = min(count, len(items))
    return [items[index * (len(items) - 1) // max(count - 1, 1)] for index in range(count)]


def take_sample(sources: list[Source], options: ReadOptions, reach: int, records: int = 0) -> Sample:
    """Chunks from all over, with `records` records or so if that is more than usual.

    Of files that can only be read from the start, about `reach` bytes are read in all.
    """
    groups = defaultdict(list)
    for source in sources:
        groups[named_format(source.path, options)].append(source)
    sample = Sample([], [], [])
    for group in groups.values():
        chosen = spread(group, max(_PLACES, records))
        chosen_bytes, group_bytes = (max(sum(source.size for source in each), 1) for each in (chosen, group))
        for source in chosen:
            share = source.size / chosen_bytes
            try:
                for chunk, stands_for in _sample_file(source, options, share, reach, records):
                    sample.chunks.append(chunk)
                    sample.scales.append(stands_for * group_bytes / chosen_bytes)
            except NerlibError as error:
                sample.failures.append(error)
    if sample.failures and not sample.chunks:
        raise sample.failures[0]
    return sample


def _sample_file(
    source: Source, options: ReadOptions, share: float, reach: int, records: int
) -> Iterator[tuple[Chunk, float]]:
    places = max(round(_PLACES * share), 1)
    pieces = split(source, options, min(places, source.size // _CHUNK_BYTES))
    enough = reach * share if len(pieces) == 1 else 0
    read: list[Chunk] = []
    for piece in pieces:
        size = count = 0
        with closing(read_chunks(piece, options, _CHUNK_BYTES)) as chunks:  # type: ignore[type-var]
            for chunk in chunks:
                read.append(chunk)
                size, count = size + chunk.records.nbytes, count + len(chunk.offsets)
                if count and size >= enough and count >= records * share / len(pieces):
                    break
    found = max(sum(len(chunk.offsets) for chunk in read), 1)
    kept = spread(read, max(places, round(len(read) * records * share / found) + 1))
    kept_share = max(sum(len(chunk.offsets) for chunk in kept), 1) / found
    scale = source.size / max(sum(chunk.stored for chunk in read), 1) / kept_share
    return ((chunk, scale) for chunk in kept)


def infer_schema(sample: Sample, options: ReadOptions) -> pa.Schema:
    """The input's own fields that get columns, each with its commonest type. Refuses names that no record has."""
    seen: dict[str, Counter[pa.DataType]] = defaultdict(Counter)
    paths: dict[str, None] = {}
    source, has_text, has_id = None, False, False
    for chunk in sample.chunks:
        if chunk.layout.is_plain_text or not len(chunk.offsets):
            continue
        _, fields, texts, _ = parse([chunk], options)
        source = source or (chunk.path if fields.names else None)
        has_text |= texts.null_count < len(texts)
        has_id |= fields.text(options.id_field or "", numbers=True).null_count < len(texts)
        counts = fields.types()
        for name in fields.names:
            seen.setdefault(name, Counter())
        for (name, kind), count in counts.items():
            seen[name][kind] += count
        if not has_text or (options.id_field and not has_id):
            paths |= dict.fromkeys(_paths(fields))
    if source and not has_text:
        if options.text_field in paths:
            raise NerlibError(f"{source}: its field {options.text_field!r} holds no strings; choose with --text-field")
        raise no_such_field(source, options.text_field, list(paths), "--text-field")
    if source := source or next((chunk.path for chunk in sample.chunks if chunk.layout.is_plain_text), None):
        if options.id_field and not has_id:
            raise no_such_field(source, options.id_field, list(paths), "--id-field")
        for name in sorted(set(options.keep or ()) - set(seen)):
            raise no_such_field(source, name, list(seen), "--keep")

    columns: dict[str, pa.Field] = {}
    common = set(sorted(seen, key=lambda name: -seen[name].total())[:_MOST_COLUMNS])
    for name in options.keep if options.keep is not None else [name for name in seen if name in common]:
        if name and name not in (options.text_field, options.id_field) and name.lower() not in _OWN_COLUMNS:
            columns.setdefault(name.lower(), pa.field(name, _commonest(seen[name])))
    return pa.schema(columns.values())


def _paths(fields: Fields, depth: int = 3) -> Iterator[str]:
    for name in fields.names[:50]:
        yield from (
            [f"{name}.{inner}" for inner in _paths(fields.inside(name), depth - 1)] or [name] if depth else [name]
        )


def _commonest(counts: Counter[pa.DataType]) -> pa.DataType:
    counts.pop(pa.null(), 0)
    if counts[pa.float64()]:
        counts[pa.float64()] += counts.pop(pa.int64(), 0)
    return counts.most_common(1)[0][0] if counts else pa.string()
