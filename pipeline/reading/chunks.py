"""Reading a piece of a file as chunks of records that are not yet parsed.

A job's parts are cut by the sizes of these chunks, so resuming needs a piece to give the same ones in every release.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from nerlib.errors import NerlibError
from nerlib.formats.encoding import compression_of
from nerlib.terminal import one_line
from pipeline.files import naming, open_file
from pipeline.paths import is_remote
from pipeline.reading.framing import frame, next_line, unit_type
from pipeline.reading.layout import HEAD_BYTES, Layout, ReadOptions, find_layout, named_format, no_such_field
from pipeline.reading.sources import Source

CHUNK_BYTES = 4 << 20
_MOST_ROWS = 8192  # A Parquet file's own sizes say little about a column that repeats long values.
_EXPANSION = 3  # about what compression does to text


class Piece(NamedTuple):
    """The records that start in a range of bytes, or a range of Parquet's row groups. No `end`: all the rest."""

    source: Source
    start: int = 0
    end: int | None = None


class Chunk(NamedTuple):
    path: str
    layout: Layout
    offsets: np.ndarray  # of the records, as in the output's column `offset`
    records: pa.LargeBinaryArray | pa.RecordBatch
    sizes: np.ndarray | None  # of the records in the file; None for Parquet
    blank: int  # how many blank lines were left out
    stored: int  # how many of the file's own bytes it accounts for


def weight(source: Source, options: ReadOptions) -> int:
    """About how many bytes of records a file holds."""
    is_packed = compression_of(source.path) or named_format(source.path, options) == "parquet"
    return source.size * (_EXPANSION if is_packed else 1)


def split(source: Source, options: ReadOptions, count: int) -> list[Piece]:
    """The file as at most `count` like pieces. One that cannot be split, or read, is one piece."""
    cuts: list[int] = []
    if count > 1 and not compression_of(source.path):
        try:
            with _open(source.path) as file:
                if named_format(source.path, options) == "parquet":
                    groups = pq.ParquetFile(file).num_row_groups
                    cuts = sorted({groups * index // count for index in range(1, count)} - {0})
                elif find_layout(source.path, file.read(HEAD_BYTES), options).is_line_format:
                    # No code unit is wider than 4 bytes.
                    cuts = [source.size * index // count // 4 * 4 for index in range(1, count)]
        except NerlibError:
            pass  # The worker that gets the file reports it, and the other files are still tagged.
    return [Piece(source, start, end) for start, end in zip([0, *cuts], [*cuts, None], strict=True)]


def read_chunks(piece: Piece, options: ReadOptions, size: int = CHUNK_BYTES) -> Iterator[Chunk]:
    """Chunks of about `size` bytes. Any fault of the file as a whole is a NerlibError that names it."""
    read = _read_parquet if named_format(piece.source.path, options) == "parquet" else _read_text
    with _open(piece.source.path) as file:
        yield from read(file, piece, options, size)


@contextmanager
def _open(path: str) -> Iterator[BinaryIO]:
    try:
        with naming(path), open_file(path) as file:
            # Beam fetches 16 MB for every look at an object, however few bytes are wanted.
            yield io.BufferedReader(file.raw, HEAD_BYTES) if is_remote(path) and hasattr(file, "raw") else file
    except NerlibError as error:
        raise error if str(error).startswith(path) else NerlibError(f"{path}: {error}") from None
    except (OSError, pa.ArrowException) as error:
        problem = getattr(error, "strerror", None) or f"cut short or damaged ({one_line(error)}); copy it again"
        raise NerlibError(f"{path}: {problem}") from None


def _read_text(file: BinaryIO, piece: Piece, options: ReadOptions, size: int) -> Iterator[Chunk]:
    path = piece.source.path
    compression = compression_of(path)
    if compression and not piece.source.size:
        raise NerlibError("empty, so it is cut short; copy it again")
    stream = pa.input_stream(file, compression=compression) if compression else file
    head = stream.read(HEAD_BYTES)
    layout = find_layout(path, head, options)
    end = piece.end or float("inf")
    if piece.start:
        # The search begins a unit early, as a line may start exactly where the piece does.
        before = file.seek(max(piece.start, layout.header_end) - unit_type(layout).itemsize)
        position = file.seek(next_line(file.read, layout, before, piece.end or piece.source.size))
        unread_head, row = io.BytesIO(), 0
    else:
        position = layout.bom
        unread_head, row = io.BytesIO(head[position:]), -layout.header_rows

    def read(count: int) -> bytes:
        data = unread_head.read(count)
        return data + stream.read(count - len(data))

    done = piece.start
    for byte_offsets, records, sizes, blank, following in frame(read, layout, position, end, size):
        offsets = np.arange(row, row + len(records)) if layout.format in ("csv", "json") else byte_offsets
        header = max(-row, 0)
        reached = file.tell() if compression else int(min(following, end))
        yield Chunk(path, layout, offsets[header:], records[header:], sizes[header:], blank, reached - done)
        row, done = row + len(records), reached


def _read_parquet(file: BinaryIO, piece: Piece, options: ReadOptions, size: int) -> Iterator[Chunk]:
    path = piece.source.path
    if compression_of(path):
        raise NerlibError("Parquet cannot be read through a second compression; unpack it")
    parquet = pq.ParquetFile(file, buffer_size=HEAD_BYTES, pre_buffer=False)
    names = parquet.schema_arrow.names
    if not {options.text_field, options.text_field.partition(".")[0]} & set(names):
        raise no_such_field(path, options.text_field, names, "--text-field")
    groups = [parquet.metadata.row_group(index) for index in range(parquet.num_row_groups)]
    row = sum(group.num_rows for group in groups[: piece.start])
    layout = Layout("parquet", header=tuple(map(str, parquet.schema_arrow)))
    for index in range(piece.start, piece.end or len(groups)):
        count = size * groups[index].num_rows // max(groups[index].total_byte_size, 1)
        for rows in parquet.iter_batches(min(max(count, 1), _MOST_ROWS), [index], use_threads=False):
            stored = piece.source.size * len(rows) // parquet.metadata.num_rows
            yield Chunk(path, layout, np.arange(row, row + len(rows)), rows, None, 0, stored)
            row += len(rows)
