"""Parsing the records of chunks into texts and fields, and saying what is wrong with the bad ones."""

import json
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from pipeline.reading import framing
from pipeline.reading.chunks import Chunk
from pipeline.reading.delimited import split_rows
from pipeline.reading.json_fields import JsonFields
from pipeline.reading.layout import Layout, ReadOptions
from pipeline.reading.table_fields import TableFields, loosened

Faults = dict[int, str]  # by the record's place in its batch


class Fields(Protocol):
    """The fields of a batch of records. Each array that it gives has a value, or null, for every record."""

    names: list[str]

    def types(self) -> Counter[tuple[str, pa.DataType]]:
        """How often each field has each type, in the order of `names`."""

    def take(self, name: str, kind: pa.DataType) -> pa.Array:
        """The values that fit `kind` unchanged."""

    def text(self, path: str, *, numbers: bool = False) -> pa.Array:
        """The strings, and perhaps the numbers as strings, at a name or dotted path."""

    def inside(self, name: str) -> "Fields":
        """The fields of a nested field."""

    def rest(self, keep: Collection[str] | None) -> pa.Array:
        """What `take` and `text` have left of the fields in `keep`, as a JSON object."""


class Parsed(NamedTuple):
    records: pa.Array | pa.RecordBatch
    fields: Fields
    texts: pa.Array
    faults: Faults


def parse(chunks: list[Chunk], options: ReadOptions) -> Parsed:
    """The fields and texts of chunks that have one layout. A record with several faults gets the most basic one."""
    layout = chunks[0].layout
    fields: Fields
    if layout.format == "parquet":
        schema = pa.schema([(field.name, loosened(field.type)) for field in chunks[0].records.schema])
        records = pa.concat_batches([pa.record_batch(chunk.records.columns, schema=schema) for chunk in chunks])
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
            fields, malformed = _split_fields(texts, layout)
            texts, faults = fields.text(options.text_field), malformed | faults
    no_text = f"no text: {options.text_field!r} is missing, null, not a string, or has a lone surrogate"
    faults = dict.fromkeys(np.flatnonzero(texts.is_null()).tolist(), no_text) | faults
    for place in np.flatnonzero(sizes > framing.RECORD_LIMIT).tolist():
        faults[place] = f"over the size limit: {sizes[place]:,} bytes, of which the first MB is kept here"
    return Parsed(records, fields, texts, faults)


def _split_fields(records: pa.LargeStringArray, layout: Layout) -> tuple[Fields, Faults]:
    if layout.delimiter:
        rows, faults = split_rows(records, layout)
        return TableFields(rows), faults
    if pc.any(pc.starts_with(records, "\ufeff")).as_py():  # Files that were joined bring their BOMs.
        records = pc.utf8_ltrim(records, "\ufeff")
    fields = JsonFields(records)
    return fields, {place: _json_fault(records[place].as_py()) for place in np.flatnonzero(fields.broken).tolist()}


def _decode(records: pa.LargeBinaryArray, encoding: str) -> tuple[pa.LargeStringArray, Faults]:
    """The records as strings, all at once if none is bad. A bad one is left empty."""
    with suppress(pa.ArrowInvalid, UnicodeDecodeError):
        if encoding == "utf-8":
            return records.cast(pa.large_string()), {}
        # Arrow knows only UTF-8, so Python decodes them as one string, with NULs between them.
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
