"""Trying a job on a sample, and projecting the whole."""

import io
import time
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from nerlib.errors import NerlibError
from nerlib.spread import spread
from pipeline.job.counts import Counts
from pipeline.job.folder import PartName
from pipeline.job.parts import Block, PartMaker
from pipeline.job.settings import Settings
from pipeline.reading.chunks import Chunk
from pipeline.reading.columns import infer_schema
from pipeline.reading.documents import Reject
from pipeline.reading.sampling import take_sample
from pipeline.reading.sources import Source, find_sources

_REACH = 64 << 20


class Projection(NamedTuple):
    rows: float
    rejects: float
    output_bytes: float
    seconds: float  # on one core


class Preview(NamedTuple):
    sources: list[Source]
    columns: list[str]
    shown: pa.Table  # text and entities
    counts: Counts  # of the sample
    rejects: list[Reject]
    failures: list[NerlibError]
    projected: Projection  # for the whole input


def preview(settings: Settings, count: int) -> Preview:
    """Tags some megabytes from across the input, writing nothing, and picks `count` documents from them."""
    sources = find_sources(settings.inputs, settings.output or None)
    sample = take_sample(sources, settings.reading, _REACH, count)
    maker = PartMaker(settings, infer_schema(sample.chunks, settings.reading), settings.tagger.load())

    # Chunks stand for unlike shares of the input, so each is counted alone. That also loads the kernels.
    all_rows = all_rejects = all_bytes = 0.0
    for chunk, scale in zip(sample.chunks, sample.scales, strict=True):
        block = _block_of([chunk])
        maker.write(block, io.BytesIO())
        all_rows += block.counts.rows * scale
        all_rejects += block.counts.rejects * scale
        all_bytes += chunk.records.nbytes * scale

    # Time and compression are those of the chunks together, as in a real part.
    block, file, start = _block_of(sample.chunks), io.BytesIO(), time.thread_time()
    rejects = maker.write(block, file)
    seconds, written = time.thread_time() - start, file.getvalue()
    scale = all_bytes / max(sum(chunk.records.nbytes for chunk in sample.chunks), 1)
    projected = Projection(all_rows, all_rejects, len(written) * scale, seconds * scale)

    layouts = {chunk.path: chunk.layout for chunk in sample.chunks}
    block.counts.encodings.update(layout.encoding for layout in layouts.values() if layout.format != "parquet")
    table = pq.read_table(pa.BufferReader(written))
    shown = table.select(["text", "entities"]).take(pa.array(spread(range(len(table)), count), pa.int64()))
    return Preview(sources, table.column_names, shown, block.counts, rejects, sample.failures, projected)


def _block_of(chunks: list[Chunk]) -> Block:
    block = Block(PartName(0, 0))
    for chunk in chunks:
        block.add(chunk)
    return block
