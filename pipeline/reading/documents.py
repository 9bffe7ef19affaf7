"""Turning chunks into a table of documents under the job's schema, and setting bad records aside."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.reading import framing
from pipeline.reading.chunks import Chunk
from pipeline.reading.json_text import JSON_TEXT, concatenate, objects_to_json
from pipeline.reading.layout import ReadOptions
from pipeline.reading.parsing import Fields, parse


class Reject(NamedTuple):
    source: str
    offset: int
    reason: str  # a kind of fault, and perhaps ": " and details
    content: bytes


def to_documents(chunks: Iterable[Chunk], options: ReadOptions, carried: pa.Schema) -> tuple[pa.Table, list[Reject]]:
    """A table of id, source, offset, text, the `carried` fields and extra. Chunks of one layout are parsed as one."""
    groups = defaultdict(list)
    for chunk in chunks:
        groups[chunk.layout].append(chunk)
    schema = document_schema(carried)
    tables, rejects = [schema.empty_table()], []
    for group in groups.values():
        records, fields, texts, faults = parse(group, options)
        # A file's name need not be valid UTF-8.
        paths = pa.array([chunk.path.encode(errors="backslashreplace") for chunk in group], pa.large_string())
        sources = paths.take(np.repeat(np.arange(len(group)), [len(chunk.offsets) for chunk in group]))
        offsets = pa.array(np.concatenate([chunk.offsets for chunk in group]))
        ids = concatenate(sources, ":", offsets.cast(pa.large_string()))
        if options.id_field:
            ids = _own_ids(fields, options.id_field, ids)
        columns = [fields.take(field.name, field.type) for field in carried]
        table = pa.table([ids, sources, offsets, texts, *columns, fields.rest(options.keep)], schema=schema)
        if faults:
            bad = np.array(sorted(faults))
            places = zip(bad.tolist(), sources.take(bad).to_pylist(), offsets.take(bad).to_pylist(), strict=True)
            for (place, source, offset), content in zip(places, _contents(records, bad), strict=True):
                rejects.append(Reject(source, offset, faults[place], content))
            table = _take(table, np.delete(np.arange(len(table)), bad))
        tables.append(table)
    return pa.concat_tables(tables), rejects


def document_schema(carried: pa.Schema) -> pa.Schema:
    own = [("id", pa.string()), ("source", pa.string()), ("offset", pa.int64()), ("text", pa.string())]
    others = [(field.name, pa.string() if field.type == JSON_TEXT else field.type) for field in carried]
    return pa.schema([*own, *others, ("extra", pa.string())])


def _own_ids(fields: Fields, name: str, fallbacks: pa.Array) -> pa.Array:
    """The field as text, with bytes in hexadecimal. An empty cell is no id."""
    ids = fields.text(name, numbers=True)
    if ids.type == pa.large_binary():
        ids = pa.array([(each or b"").hex() for each in ids.to_pylist()], pa.large_string())
    return pc.if_else(pc.equal(ids, "").fill_null(True), fallbacks, ids)


def _contents(records: pa.Array | pa.RecordBatch, places: np.ndarray) -> list[bytes]:
    """The bytes of some records; for Parquet rows, those of their JSON."""
    if isinstance(records, pa.RecordBatch):
        (rows,) = _take(pa.table(records), places).to_batches()
        chosen = objects_to_json(rows.schema.names, rows.columns).cast(pa.large_binary())
    else:
        chosen = records.take(places)
    return [each[: framing.KEPT_BYTES] if len(each) > framing.RECORD_LIMIT else each for each in chosen.to_pylist()]


def _take(table: pa.Table, places: np.ndarray) -> pa.Table:
    """Rows in ascending order. Arrow's own `take` lacks some of the types that a Parquet file may have."""
    runs = np.split(places, np.flatnonzero(np.diff(places) != 1) + 1)
    return pa.concat_tables([table[run[0] : run[-1] + 1] if len(run) else table[:0] for run in runs]).combine_chunks()
