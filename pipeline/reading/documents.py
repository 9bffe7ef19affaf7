"""Parsing chunks into documents under the job's schema, and setting bad records aside."""

import json
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.reading import framing
from pipeline.reading.arrays import to_mask
from pipeline.reading.chunks import Chunk
from pipeline.reading.delimited import split_rows
from pipeline.reading.json_fields import JsonFields
from pipeline.reading.json_text import JSON_TEXT, concatenate, objects_to_json
from pipeline.reading.layout import ReadOptions
from pipeline.reading.table_fields import TableFields


class Fields(Protocol):
    """The fields of a batch of records. Each array that it gives has a value, or null, for every record."""

    names: list[str]

    def types(self) -> Counter[tuple[str, pa.DataType]]:
        """How often each field has each type."""

    def take(self, name: str, kind: pa.DataType) -> pa.Array:
        """The values that fit `kind` unchanged."""

    def text(self, path: str, *, numbers: bool = False) -> pa.Array:
        """The strings, and perhaps the numbers as strings, at a name or dotted path."""

    def inside(self, name: str) -> "Fields":
        """The fields of a nested field."""

    def rest(self, keep: Collection[str] | None) -> pa.Array:
        """What `take` and `text` have left of the fields in `keep`, as a JSON object."""


class Reject(NamedTuple):
    source: str
    offset: int
    reason: str  # a kind of fault, and perhaps ": " and details
    content: bytes


class Parsed(NamedTuple):
    records: pa.Array | pa.RecordBatch
    fields: Fields
    texts: pa.Array
    faults: dict[int, str]  # by the record's place


def to_documents(chunks: Iterable[Chunk], options: ReadOptions, carried: pa.Schema) -> tuple[pa.Table, list[Reject]]:
    """A table of id, source, offset, text, the `carried` fields and extra. Chunks of one layout are parsed as one."""
    groups = defaultdict(list)
    for chunk in chunks:
        groups[chunk.layout].append(chunk)
    tables, rejects = [document_schema(carried).empty_table()], []
    for group in groups.values():
        records, fields, texts, faults = parse(group, options)
        # A file's name need not be valid UTF-8.
        paths = pa.array([chunk.path.encode(errors="backslashreplace") for chunk in group], pa.large_string())
        sources = paths.take(np.repeat(np.arange(len(group)), [len(chunk.offsets) for chunk in group]))
        offsets = pa.array(np.concatenate([chunk.offsets for chunk in group]))
        ids = concatenate(sources, ":", offsets.cast(pa.large_string()))
        if options.id_field:
            own = fields.text(options.id_field, numbers=True)
            if own.type == pa.large_binary():
                own = pa.array([each and each.hex() for each in own.to_pylist()], pa.large_string())
            ids = pc.coalesce(own, ids)
        columns = [fields.take(field.name, field.type) for field in carried]
        table = pa.table([ids, sources, offsets, texts, *columns, fields.rest(options.keep)], schema=tables[0].schema)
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


def parse(chunks: list[Chunk], options: ReadOptions) -> Parsed:
    """The fields and texts of chunks that have one layout."""
    layout = chunks[0].layout
    fields: Fields
    if layout.format == "parquet":
        records = pa.concat_batches([chunk.records for chunk in chunks])
        fields = TableFields(records)
        encoded = fields.text(options.text_field).cast(pa.large_binary())
        sizes = pc.binary_length(encoded).fill_null(0).to_numpy()
        texts, faults = _decode(encoded, "utf-8")
    else:
        records = pa.concat_arrays([chunk.records for chunk in chunks])
        sizes = np.concatenate([chunk.sizes for chunk in chunks])  # type: ignore[arg-type]
        texts, faults = _decode(records, layout.encoding)
        if layout.is_plain_text:
            fields = TableFields(pa.record_batch({"text": texts}).select([]))
            if layout.format != "line":
                texts = pc.replace_substring(texts, "\r\n" if layout.newline == "\n" else "\r", "\n")
        else:
            if layout.delimiter:
                rows, malformed = split_rows(texts, layout)
                fields = TableFields(rows)
            else:
                fields = JsonFields(texts)
                malformed = {
                    place: _json_fault(texts[place].as_py()) for place in np.flatnonzero(fields.broken).tolist()
                }
            texts, faults = fields.text(options.text_field), malformed | faults
    no_text = f"no text: {options.text_field!r} is missing, null, not a string, or has a lone surrogate"
    faults = dict.fromkeys(np.flatnonzero(to_mask(texts.is_null())).tolist(), no_text) | faults
    for place in np.flatnonzero(sizes > framing.RECORD_LIMIT).tolist():
        faults[place] = f"over the size limit: {sizes[place]:,} bytes, of which the first MB is kept here"
    return Parsed(records, fields, texts, faults)


def _decode(records: pa.LargeBinaryArray, encoding: str) -> tuple[pa.LargeStringArray, dict[int, str]]:
    """The records as strings, all at once if none is bad. A bad one is left empty."""
    with suppress(pa.ArrowInvalid, UnicodeDecodeError):
        if encoding == "utf-8":
            return records.cast(pa.large_string()), {}
        separator = pa.scalar("\0".encode(encoding), pa.large_binary())
        joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(records)], records), separator)[0].as_py()
        texts = pc.split_pattern(pa.array([joined.decode(encoding)], pa.large_string()), "\0").values
        if len(texts) == len(records):
            return texts, {}
    texts, faults = records.to_pylist(), {}
    for place, record in enumerate(texts):
        try:
            texts[place] = record and record.decode(encoding)
        except UnicodeDecodeError as error:
            texts[place], faults[place] = "", f"not valid {encoding}: at byte {error.start}"
    return pa.array(texts, pa.large_string()), faults


def _json_fault(record: str) -> str:
    try:
        json.loads(record)
    except (ValueError, RecursionError) as error:
        return f"broken JSON: {error}"
    return "not a JSON object"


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
    firsts = np.flatnonzero(np.diff(places, prepend=-2) != 1)
    runs = zip(places[firsts].tolist(), np.diff(firsts, append=len(places)).tolist(), strict=True)
    return pa.concat_tables([table[:0], *(table.slice(*run) for run in runs)]).combine_chunks()
