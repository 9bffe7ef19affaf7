"""Labelled data as it comes, recognised by its content."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa

from nerlib.dataset import Dataset
from nerlib.errors import NerlibError
from nerlib.formats.encoding import read_text
from nerlib.formats.labelled.mend import mend
from nerlib.formats.labelled.records import is_json, json_to_dataset, records_to_dataset
from nerlib.formats.labelled.rows import rows_to_dataset
from nerlib.formats.labelled.segmented import is_words_with_pos, refuse_tagged_sentences, words_to_dataset
from nerlib.formats.labelled.tables import is_parquet, parquet_to_dataset, table_to_dataset

Location: TypeAlias = str | os.PathLike[str]
Data: TypeAlias = Location | Dataset | pa.Table | Iterable[Location | Dataset | pa.Table] | Iterable[Mapping[str, Any]]


def read_labelled(
    path: Location,
    *,
    rename: Mapping[str, str] | None = None,
    min_confidence: float = 0.0,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
    segmented: bool = False,
) -> Dataset:
    """Read a local column file, JSON file, Parquet file, folder of Parquet files, or segmented text.

    `rename` maps types to new names, or to `O` to drop them. Columns count from 0, or from -1 at the end.
    """
    source = os.fspath(path)
    require_path(source)
    if is_parquet(Path(source)):
        dataset = parquet_to_dataset(source)
    else:
        dataset = text_to_dataset(read_text(source, encoding), source, token_column, label_column, segmented)
    return _confident([mend(dataset, rename or {})], min_confidence)[0]


def require_path(source: str) -> None:
    if not os.path.exists(source):
        raise NerlibError(f"{source}: no such file or folder; check the path")


def text_to_dataset(
    text: str,
    source: str,
    token_column: int | None = None,
    label_column: int | None = None,
    segmented: bool = False,
    first_line: int = 1,
) -> Dataset:
    """Not yet mended. `first_line` is the text's in its file."""
    if is_json(text):
        return json_to_dataset(text, source, first_line)
    refuse_tagged_sentences(text, source)
    if segmented or is_words_with_pos(text):
        return words_to_dataset(text, source)
    return rows_to_dataset(text, source, token_column, label_column, first_line)


def to_datasets(
    data: Data, *, rename: Mapping[str, str] | None = None, min_confidence: float = 0.0, **options: Any
) -> list[Dataset]:
    """A dataset for each path or Arrow table in `data`, or one for all of its `{"text", "entities"}` dicts.

    The options are those of `read_labelled`. `min_confidence` leaves gold data beside model-labelled data alone.
    """
    single = isinstance(data, str | bytes | pa.Table | Mapping) or not isinstance(data, Iterable)
    items: list[Any] = [data] if single else list(data)  # type: ignore[arg-type]
    if not items:
        raise NerlibError("no labelled data was given; pass a path, an Arrow table, or dicts with text and entities")

    def convert(item: Any) -> Dataset:
        if isinstance(item, str | os.PathLike):
            return read_labelled(item, rename=rename, **options)
        if isinstance(item, pa.Table):
            item = table_to_dataset(item, "the table", lambda row: f"the table, row {row}")
        if isinstance(item, Dataset):
            return mend(item, rename or {})
        raise NerlibError(f"expected a path, an Arrow table or dicts with text and entities, not {type(item).__name__}")

    if isinstance(items[0], Mapping):
        items = [records_to_dataset(items, "the records", lambda row: f"record {row}")]
    return _confident([convert(item) for item in items], min_confidence)


def no_confidence(sources: str) -> NerlibError:
    return NerlibError(f"{sources}: no `confidence` column; tag with --scores, or leave out --min-confidence")


def _confident(datasets: list[Dataset], minimum: float) -> list[Dataset]:
    sources = ", ".join(dataset.source for dataset in datasets)
    if minimum > 0 and all(dataset.confidence is None for dataset in datasets):
        raise no_confidence(sources)
    datasets = [dataset.confident(minimum) for dataset in datasets]
    if not any(datasets):
        raise NerlibError(f"{sources}: no text has a confidence of {minimum:g} or more; lower --min-confidence")
    return datasets
