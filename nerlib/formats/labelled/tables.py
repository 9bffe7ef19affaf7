"""Annotated documents in Arrow and Parquet: `text`, `entities`, and perhaps `unknown` and `confidence`."""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.dataset import Dataset
from nerlib.errors import NerlibError
from nerlib.schema import NUMERIC_TYPES
from nerlib.terminal import one_line
from nerlib.text.codepoints import Texts, decode, substrings
from nerlib.text.ranges import bounds_of
from nerlib.text.spans import NO_SPANS, Spans

Place: TypeAlias = Callable[[int], str]  # Names a row for an error message.

_MOST_ROWS = 100_000  # at a time: a file's own sizes say little about a column that repeats long values
_SPANS = pa.list_(
    pa.struct([("start", pa.int64()), ("end", pa.int64()), ("type", pa.large_string()), ("text", pa.large_string())])
)
COLUMNS = {"text": pa.large_string(), "entities": _SPANS, "unknown": _SPANS, "confidence": pa.float32()}


def is_parquet(path: Path) -> bool:
    if not path.is_file():  # Looking into a pipe would use it up.
        return path.is_dir()
    with path.open("rb") as file:
        return file.read(4) == b"PAR1"


def is_empty_parquet(path: Path) -> bool:
    if not (path.is_file() and is_parquet(path)):
        return False
    with _open_parquet(path) as (parquet, _):
        return not parquet.metadata.num_rows


def is_tagger_output(fields: Container[str]) -> bool:
    return "source" in fields and "offset" in fields


def parquet_to_dataset(source: str) -> Dataset:
    """Read a Parquet file, or all those of a folder."""
    path = Path(source)
    files = sorted(path.glob("[!_.]*.parquet")) if path.is_dir() else [path]
    if not files:
        raise NerlibError(f"{source}: a folder with no Parquet files; name the labelled files themselves")
    tables, tagged = [], True
    for file in files:
        with _open_parquet(file) as (parquet, columns):
            tables.append(_standardise(parquet.read(columns), str(file)))
            tagged &= is_tagger_output(parquet.schema_arrow.names)
    bounds = bounds_of(np.array([len(table) for table in tables]))

    def place(row: int) -> str:
        part = int(np.searchsorted(bounds, row, "right")) - 1
        return _row_of(files[part], -bounds[part], row)

    dataset = documents_to_dataset(pa.concat_tables(tables, promote_options="default"), source, place, tagged)
    if tagged and path.is_dir() and not (path / "_SUCCESS").exists():
        return replace(dataset, notes=(*dataset.notes, "the job that tags into this folder has not finished"))
    return dataset


def parquet_to_datasets(source: str, size: int) -> Iterator[Dataset]:
    """Read a Parquet file about `size` bytes at a time."""
    with _open_parquet(Path(source)) as (parquet, columns):
        metadata, tagged = parquet.metadata, is_tagger_output(parquet.schema_arrow.names)
        stored = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        step, first = min(size * metadata.num_rows // max(stored, 1) + 1, _MOST_ROWS), 0
        for batch in parquet.iter_batches(step, columns=columns, use_threads=False):
            table = _standardise(pa.table(batch), source)
            yield documents_to_dataset(table, source, partial(_row_of, source, first), tagged)
            first += len(batch)


def _row_of(source: object, first: int, row: int) -> str:
    return f"{source}, row {first + row}"


@contextmanager
def _open_parquet(file: Path) -> Iterator[tuple[Any, list[str]]]:
    """The file, and which of `COLUMNS` it has."""
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False) as parquet:
            names = parquet.schema_arrow.names
            _require_columns(names, str(file))
            yield parquet, [name for name in COLUMNS if name in names]
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise NerlibError(f"{file}: unreadable Parquet ({one_line(error)}); copy or write it again") from None


def table_to_dataset(table: pa.Table, source: str, place: Place) -> Dataset:
    _require_columns(table.column_names, source)
    return documents_to_dataset(_standardise(table, source), source, place, is_tagger_output(table.column_names))


def documents_to_dataset(table: pa.Table, source: str, place: Place, tagged: bool) -> Dataset:
    """Convert a table with the types of `COLUMNS`. If `nerlib tag` wrote it, what its rules found is left out."""
    texts = decode(table["text"].combine_chunks())
    starts, ends, rows, names = _flatten(table["entities"], texts, place)
    names = pc.utf8_trim_whitespace(names.fill_null(""))
    if (untyped := pc.index(names, "").as_py()) >= 0:
        raise NerlibError(f"{place(rows[untyped])}: an entity has no type; give each a start, an end and a type")
    encoded = pc.dictionary_encode(names)
    entities, types = Spans(starts, ends, encoded.indices.to_numpy()), encoded.dictionary.to_pylist()

    notes = []
    if tagged and (rule_made := [name for name in types if name in NUMERIC_TYPES]):
        types = ["O" if name in rule_made else name for name in types]
        notes.append(f"rule-made types left out: {', '.join(sorted(rule_made))}")
    unknown, confidence = NO_SPANS, None
    if "unknown" in table.column_names:
        starts, ends, _, _ = _flatten(table["unknown"], texts, place)
        unknown = Spans(starts, ends, np.zeros(len(starts), np.int32))
    if "confidence" in table.column_names and table["confidence"].null_count < len(table):
        confidence = table["confidence"].to_numpy()
    return Dataset(source, texts, entities, tuple(types), unknown, confidence=confidence, notes=tuple(notes))


def _require_columns(names: list[str], source: str) -> None:
    for name in ("text", "entities"):
        if names.count(name) != 1:
            raise NerlibError(f"{source}: needs one `{name}` column, and has {names}; add or rename one")


def _standardise(table: pa.Table, source: str) -> pa.Table:
    columns = {}
    for name, wanted in COLUMNS.items():
        if name in table.column_names:
            try:
                table[name].validate(full=True)
                columns[name] = table[name].cast(wanted)
            except pa.ArrowException as error:
                expected = "lists of {start, end, type}" if wanted == _SPANS else f"{wanted} values"
                raise NerlibError(f"{source}: column `{name}` must hold {expected} ({one_line(error)})") from None
    return pa.table(columns)


def _flatten(
    column: pa.ChunkedArray, texts: Texts, place: Place
) -> tuple[np.ndarray, np.ndarray, np.ndarray, pa.LargeStringArray]:
    """The checked starts and ends in `texts.codes` of all the spans in a column, their rows, and their types."""
    lists = column.combine_chunks()
    rows = np.repeat(np.arange(len(lists)), lists.value_lengths().fill_null(0).to_numpy())
    starts, ends, types, written = lists.flatten().flatten()
    if starts.null_count or ends.null_count:
        span = pc.index(pc.or_(starts.is_null(), ends.is_null()), True).as_py()
        raise NerlibError(f"{place(rows[span])}: a span has no `start` or no `end`; give it both")
    starts, ends = starts.to_numpy(), ends.to_numpy()
    origins, lengths = texts.bounds[rows], np.diff(texts.bounds)[rows]

    def refuse(span: int, fault: str) -> NerlibError:
        return NerlibError(
            f"{place(rows[span])}: the span [{starts[span]}, {ends[span]}) {fault}; "
            "offsets count characters from 0, and the end is exclusive"
        )

    if len(outside := np.flatnonzero((starts < 0) | (ends <= starts) | (ends > lengths))):
        raise refuse(outside[0], f"is empty or outside its text of {lengths[outside[0]]} characters")
    if written.null_count < len(written):
        found = substrings(texts.codes, origins + starts, origins + ends)
        if (span := pc.index(pc.equal(found, written), False).as_py()) >= 0:
            raise refuse(span, f"holds {found[span].as_py()[:40]!r}, not {written[span].as_py()[:40]!r}")
    return origins + starts, origins + ends, rows, types
