"""From a task to blocks of records, and from a block to a part."""

import base64
import json
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from nerlib.errors import NerlibError
from nerlib.schema import annotation_schema
from pipeline.files import write_atomically
from pipeline.job.counts import Counts
from pipeline.job.folder import REJECTS, Folder, PartName, Receipt
from pipeline.job.plan import Task
from pipeline.job.settings import Settings
from pipeline.reading.chunks import CHUNK_BYTES, Chunk, read_chunks
from pipeline.reading.documents import Reject, document_schema, to_documents
from pipeline.reading.sources import current, is_unchanged

if TYPE_CHECKING:
    from nerlib.tagger import Tagger

_FIRST_ANNOTATION = 4  # after id, source, offset and text
_SLOW_ROWS = 256  # between looks at whether the job was stopped
_OFTEN_REPEATED = ["source", "entities.list.element.type", "tokens.list.element.text", "tokens.list.element.pos"]
_SLACK = 1.25  # so that a range of a file is one part, though its last record overhangs


@dataclass
class Block:
    """The records of one part, and what is known of them."""

    name: PartName
    chunks: list[Chunk] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)
    is_last: bool = False

    def add(self, chunk: Chunk) -> None:
        self.chunks.append(chunk)
        self.counts.records += len(chunk.offsets) + chunk.blank
        self.counts.blank_lines += chunk.blank
        self.counts.input_bytes += chunk.stored


def read_blocks(task: Task, settings: Settings) -> Iterator[Block]:
    """At least one block, and the same ones every time. A file that cannot be read is noted, and the next is read."""
    block, size = Block(PartName(task.number, 0)), 0
    for piece in task.pieces:
        path = piece.source.path
        try:
            for index, chunk in enumerate(read_chunks(piece, settings.reading, min(task.part_bytes // 4, CHUNK_BYTES))):
                if size >= task.part_bytes * _SLACK:
                    yield block
                    block, size = Block(PartName(task.number, block.name.block + 1)), 0
                block.add(chunk)
                size += chunk.records.nbytes
                if not index and not piece.start and chunk.layout.format != "parquet":
                    block.counts.encodings[chunk.layout.encoding] += 1
            if not is_unchanged(piece.source, current(piece.source)):
                raise NerlibError(f"{path}: changed after the job was planned; run again when it is complete")
        except NerlibError as error:
            block.counts.failures[path] = str(error)
    block.is_last = True
    yield block


def output_schema(settings: Settings, carried: pa.Schema) -> pa.Schema:
    fields = list(document_schema(carried))
    fields[_FIRST_ANNOTATION:_FIRST_ANNOTATION] = annotation_schema(tokens=settings.tokens, scores=settings.scores)
    return pa.schema(fields)


@dataclass
class PartMaker:
    settings: Settings
    carried: pa.Schema
    tagger: "Tagger"

    def commit(self, block: Block, core: AbstractContextManager, check: Callable[[], None]) -> Counts:
        """Makes a block's part appear, after its rejects and its receipt. `core` is held while the CPU is needed."""
        folder = Folder(self.settings.output)
        with write_atomically(folder.path(block.name.within())) as file:
            with core:
                rejects = self.write(block, file, check)
            if rejects:
                with write_atomically(folder.path(block.name.within(REJECTS))) as rejects_file:
                    rejects_file.writelines(map(_reject_line, rejects))
            folder.write_receipt(block.name, Receipt(block.counts, block.is_last))
        return block.counts

    def write(self, block: Block, file: BinaryIO, check: Callable[[], None] = lambda: None) -> list[Reject]:
        """Tags a block into a Parquet file, emptying it and completing its counts."""
        schema = output_schema(self.settings, self.carried)
        rejects: list[Reject] = []
        with pq.ParquetWriter(
            file, schema, compression="zstd", use_dictionary=_OFTEN_REPEATED, write_statistics=["source", "offset"]
        ) as writer:
            for chunks in _batches(block.chunks):
                documents, bad = to_documents(chunks, self.settings.reading, self.carried)
                rejects += bad
                if len(documents):
                    writer.write_table(self._tag(documents, schema, block.counts, check))
        block.counts.rejects = len(rejects)
        block.counts.reasons = Counter(reject.reason.partition(":")[0] for reject in rejects)
        return rejects

    def _tag(self, documents: pa.Table, schema: pa.Schema, counts: Counts, check: Callable[[], None]) -> pa.Table:
        step = _SLOW_ROWS if self.settings.tagger.is_slow() else len(documents)
        batches = []
        for start in range(0, len(documents), step):
            check()
            texts = documents["text"][start : start + step]
            batches.append(self.tagger.annotate(texts, tokens=self.settings.tokens, scores=self.settings.scores))
        found = pa.Table.from_batches(batches)
        counts.rows += len(documents)
        counts.characters += pc.sum(pc.utf8_length(documents["text"])).as_py()
        for each in pc.struct_field(pc.list_flatten(found["entities"]), "type").value_counts().to_pylist():
            counts.entities[each["values"]] += each["counts"]
        columns = documents.columns
        columns[_FIRST_ANNOTATION:_FIRST_ANNOTATION] = found.columns
        return pa.table(columns, schema=schema)


def _batches(chunks: list[Chunk]) -> Iterator[list[Chunk]]:
    """Takes the chunks out of the list, so that their memory is freed, a row group's worth at a time."""
    chunks.reverse()
    while chunks:
        batch, size = [], 0
        while chunks and size < CHUNK_BYTES * 0.9:
            batch.append(chunks.pop())
            size += batch[-1].records.nbytes
        yield batch


def _reject_line(reject: Reject) -> bytes:
    source, offset, reason, content = reject
    preview, encoded = content[:200].decode(errors="replace"), base64.b64encode(content).decode()
    stored = {"source": source, "offset": offset, "reason": reason, "preview": preview, "bytes": encoded}
    return json.dumps(stored, ensure_ascii=False).encode() + b"\n"
