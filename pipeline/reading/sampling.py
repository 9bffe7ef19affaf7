"""A sample from across the input."""

from collections import defaultdict
from collections.abc import Iterable
from contextlib import closing
from typing import NamedTuple

from nerlib.errors import NerlibError
from nerlib.spread import spread
from pipeline.reading.chunks import Chunk, read_chunks, split
from pipeline.reading.layout import ReadOptions, named_format
from pipeline.reading.sources import Source

_PLACES = 32  # in the files of each format
_CHUNK_BYTES = 1 << 16


class Sample(NamedTuple):
    chunks: list[Chunk]
    scales: list[float]  # how many like it each chunk stands for
    failures: list[NerlibError]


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
        chosen_bytes = _bytes_of(chosen)
        files_scale = _bytes_of(group) / chosen_bytes
        for source in chosen:
            share = source.size / chosen_bytes
            try:
                chunks, scale = _sample_file(source, options, round(_PLACES * share), reach * share, records * share)
            except NerlibError as error:
                sample.failures.append(error)
            else:
                sample.chunks.extend(chunks)
                sample.scales.extend([scale * files_scale] * len(chunks))
    if sample.failures and not sample.chunks:
        raise sample.failures[0]
    return sample


def _sample_file(
    source: Source, options: ReadOptions, places: int, reach: float, records: float
) -> tuple[list[Chunk], float]:
    """Chunks from about `places` places, or more if `records` needs them, and how many like it each stands for."""
    pieces = split(source, options, min(places, source.size // _CHUNK_BYTES))
    least_bytes, least_records = reach if len(pieces) == 1 else 0, max(records / len(pieces), 1)
    read: list[Chunk] = []
    for piece in pieces:
        size = count = 0
        with closing(read_chunks(piece, options, _CHUNK_BYTES)) as chunks:  # type: ignore[type-var]
            for chunk in chunks:
                read.append(chunk)
                size, count = size + chunk.records.nbytes, count + len(chunk.offsets)
                if size >= least_bytes and count >= least_records:
                    break
    chunks_for_records = round(len(read) * records / _records_of(read)) + 1
    kept = spread(read, max(places, chunks_for_records))
    bytes_read = max(sum(chunk.stored for chunk in read), 1)
    return kept, source.size / bytes_read * _records_of(read) / _records_of(kept)


def _bytes_of(sources: Iterable[Source]) -> int:
    """At least 1, to divide by; so is `_records_of`."""
    return max(sum(source.size for source in sources), 1)


def _records_of(chunks: Iterable[Chunk]) -> int:
    return max(sum(len(chunk.offsets) for chunk in chunks), 1)
