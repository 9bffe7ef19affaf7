"""Trying a job on a sample, and projecting the whole."""

import io
import time
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq

from pipeline.job.counts import Counts
from pipeline.job.folder import PartName
from pipeline.job.parts import Block, PartMaker
from pipeline.job.settings import Settings
from pipeline.reading.documents import Reject
from pipeline.reading.sampling import infer_schema, spread, take_sample
from pipeline.reading.sources import Source, find_sources

_REACH = 64 << 20


@dataclass
class Preview:
    sources: list[Source]
    columns: list[str]
    shown: pa.Table  # text and entities
    counts: Counts  # of the sample
    rejects: list[Reject]
    projected: dict[str, float]  # rows, rejects, bytes, and seconds on one core


def preview(settings: Settings, count: int) -> Preview:
    """Tags some megabytes from across the input, writing nothing, and picks `count` documents from them."""
    sources = find_sources(settings.inputs, settings.output or None)
    sample = take_sample(sources, settings.reading, _REACH, count)
    maker = PartMaker(settings, infer_schema(sample, settings.reading), settings.tagger.load())

    def run(block: Block) -> tuple[io.BytesIO, list[Reject], float]:
        file, start = io.BytesIO(), time.thread_time()
        return file, maker.write(block, file), time.thread_time() - start

    def block_of(places: range) -> Block:
        block = Block(PartName(0, 0))
        for place in places:
            block.add(sample.chunks[place])
        return block

    # Chunks stand for unlike shares of the input, so each is counted alone. That also loads the kernels.
    rows = rejects = size = 0.0
    for place, scale in enumerate(sample.scales):
        run(block := block_of(range(place, place + 1)))
        rows, rejects = rows + block.counts.rows * scale, rejects + block.counts.rejects * scale
        size += sample.chunks[place].records.nbytes * scale
    file, bad, seconds = run(block := block_of(range(len(sample.chunks))))
    scale = size / max(sum(chunk.records.nbytes for chunk in sample.chunks), 1)
    block.counts.failures = {str(error): str(error) for error in sample.failures}
    block.counts.encodings.update({c.path: c.layout.encoding for c in sample.chunks if c.sizes is not None}.values())
    table = pq.read_table(pa.BufferReader(file.getvalue()))
    shown = table.select(["text", "entities"]).take(pa.array(spread(range(len(table)), count), pa.int64()))
    projected = {"rows": rows, "rejects": rejects, "bytes": len(file.getvalue()) * scale, "seconds": seconds * scale}
    return Preview(sources, table.column_names, shown, block.counts, bad, projected)
