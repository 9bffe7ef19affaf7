"""JSON Lines, JSON arrays and Python dicts with spans: ours, doccano's and CLUENER's."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from nerlib.dataset import Dataset
from nerlib.errors import NerlibError
from nerlib.formats.labelled.tables import COLUMNS, Place, documents_to_dataset, is_tagger_output, table_to_dataset

_Span: TypeAlias = tuple[int, int, str | None, str | None]  # start, end, type, text

_OPENING = re.compile(r"""\s*(\{\s*["'}]|\[\s*[{\]])""")
_RECORD_LINE = re.compile(r'\n\[?\{"\w+": ?')
_GAP = re.compile(r"[\s\ufeff]*")
_SURROGATE = re.compile("[\ud800-\udfff]")
_SPAN_FIELDS = ("entities", "label", "labels", "spans")
_MAX_NUMBER = 2**62


def is_json(text: str) -> bool:
    """JSON under a stray title or comment counts too, so that the error names that line as broken JSON."""
    return bool(_OPENING.match(text) or _RECORD_LINE.search(text, 0, 200))


def json_to_dataset(text: str, source: str, first_line: int = 1) -> Dataset:
    """Read JSON values one after another, each a record or an array of them."""
    if _OPENING.match(text):
        with suppress(pa.ArrowException, NerlibError):  # The slow way knows more dialects, and can name a bad line.
            return _read_our_lines(text, source)
    origins: list[tuple[int, int | None]] = []  # Of each record: where its value starts, and its number in an array.

    def line(position: int) -> str:
        return f"{source}, line {first_line + text.count(chr(10), 0, position)}"

    def place(row: int) -> str:
        position, number = origins[row]
        return line(position) if number is None else f"{source}, record {number + 1} of the array"

    def records() -> Iterator[Any]:
        parse, end = json.JSONDecoder(strict=False).raw_decode, 0
        while (start := _GAP.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            try:
                value, end = parse(text, start)
            except (ValueError, RecursionError) as error:
                # A broken line is often noticed only on the next, so it is named by its start; an array by the fault.
                position = getattr(error, "pos", start) if text[start] == "[" else start
                reason = getattr(error, "msg", "too large a value")
                raise NerlibError(f"{line(position)}: broken JSON ({reason}); mend or remove the record") from None
            for number, record in enumerate(value) if isinstance(value, list) else [(None, value)]:
                origins.append((start, number))
                yield record

    return records_to_dataset(records(), source, place)


def _read_our_lines(text: str, source: str) -> Dataset:
    """JSON Lines with `text` and `entities` in every record, which Arrow parses many times faster."""
    import pyarrow.json

    schema = pa.schema(COLUMNS | {"source": pa.string(), "offset": pa.int64()})
    parsing = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    # As one block: Arrow crashes on a block that opens with `null`.
    data = text.encode()
    reading = pyarrow.json.ReadOptions(use_threads=False, block_size=min(len(data) + 1, 2**31 - 1))
    table = pyarrow.json.read_json(pa.BufferReader(data), reading, parsing)
    if table["text"].null_count or table["entities"].null_count:
        raise NerlibError("another dialect")
    absent = [name for name in ("source", "offset") if table[name].null_count]
    return table_to_dataset(table.drop_columns(absent), source, str)


def records_to_dataset(records: Iterable[Any], source: str, place: Place) -> Dataset:
    rows, tagged = [], True
    for record in records:
        try:
            rows.append(_document(record))
        except NerlibError as error:
            raise NerlibError(f"{place(len(rows))}: {error}") from None
        tagged = tagged and is_tagger_output(record)
    try:
        documents = pa.array(rows, pa.struct(COLUMNS))
    except UnicodeEncodeError:
        row = next(row for row, each in enumerate(rows) if _SURROGATE.search(json.dumps(each, ensure_ascii=False)))
        raise NerlibError(f"{place(row)}: a string has a lone surrogate; remove or replace it") from None
    return documents_to_dataset(pa.Table.from_struct_array(documents), source, place, tagged)


def _document(record: Any) -> tuple[str, list[_Span], list[_Span], float | None]:
    """A record as a row of `COLUMNS`."""
    if not isinstance(record, dict | Mapping):
        raise NerlibError(f"expected an object with `text` and `entities`, not {record!r:.60}")
    text = record.get("text", record.get("data"))
    if "text" in record and not isinstance(text, str):
        raise NerlibError(f"no string in `text`, but {text!r:.60}; mend or remove the record")
    if "tokens" in record and text is None:
        raise NerlibError("tokens with tags go in a column file, one on each line; JSON needs `text` and `entities`")
    if not isinstance(text, str):
        raise NerlibError(f"no string in `text`; the fields are {list(record)!r:.200}, so add or rename one")
    field = next((name for name in _SPAN_FIELDS if name in record), None)
    if field is None:
        raise NerlibError(f"no `entities` among the fields {list(record)!r:.200}; write [] if the text has none")
    confidence: Any = record.get("confidence")
    confidence = float(confidence) if _is_number(confidence) else None
    return text, _spans(record[field]), _spans(record.get("unknown")), confidence


def _spans(value: Any) -> list[_Span]:
    match value:
        case None:
            return []
        case list() | tuple():
            return [_span(each) for each in value]
        case dict():  # CLUENER: {type: {text: [[first, last], …]}}
            try:
                return [
                    _span({"start": first, "end": last + 1, "type": name, "text": text})
                    for name, mentions in value.items()
                    for text, places in mentions.items()
                    for first, last in places
                ]
            except (AttributeError, TypeError, ValueError):
                pass
    raise NerlibError(f'expected a list of spans, not {value!r:.60}; write [{{"start": 0, "end": 2, "type": "PER"}}]')


def _span(value: Any) -> _Span:
    start = end = name = text = None
    if isinstance(value, dict):
        start, end = value.get("start", value.get("start_offset")), value.get("end", value.get("end_offset"))
        name, text = value.get("type", value.get("label")), value.get("text")
    elif hasattr(value, "_fields"):  # An `Entity`.
        start, end, name, text = (getattr(value, field, None) for field in ("start", "end", "type", "text"))
    elif isinstance(value, list | tuple) and len(value) in (2, 3):
        start, end, name = (*value, None)[:3]
    if not (_is_whole(start) and _is_whole(end) and isinstance(name, str | None) and isinstance(text, str | None)):
        raise NerlibError(f"{value!r:.100} is no span; give it whole numbers as `start` and `end`, and a `type` name")
    return int(start), int(end), name, text  # type: ignore[arg-type]


def _is_whole(value: Any) -> bool:
    return _is_number(value) and value == int(value)


def _is_number(value: Any) -> bool:
    numeric = isinstance(value, (int, float, np.integer, np.floating))
    return numeric and not isinstance(value, bool) and abs(value) < _MAX_NUMBER
