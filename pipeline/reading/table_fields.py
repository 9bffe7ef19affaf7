"""The fields of a batch of CSV, TSV or Parquet rows."""

from collections import Counter
from collections.abc import Collection

import pyarrow as pa

from pipeline.reading.json_text import JSON_TEXT, is_binary, is_string, objects_to_json, plain, to_json


class TableFields:
    """The `Fields` of rows that are already columns."""

    def __init__(self, rows: pa.RecordBatch) -> None:
        self._rows = rows
        self.names: list[str] = rows.schema.names
        self._left = set(range(rows.num_columns))  # the columns that have not been taken

    def types(self) -> Counter[tuple[str, pa.DataType]]:
        return Counter({(field.name, field.type): len(self._rows) for field in self._rows.schema})

    def take(self, name: str, kind: pa.DataType) -> pa.Array:
        values = _fitted(self._rows.column(self.names.index(name)), kind) if name in self.names else None
        if values is None:
            return pa.nulls(len(self._rows), pa.string() if kind == JSON_TEXT else kind)
        self._left.discard(self.names.index(name))
        return values

    def text(self, path: str, *, numbers: bool = False) -> pa.Array:
        if path not in self.names and "." in path:
            parent, _, rest = path.partition(".")
            return self.inside(parent).text(rest, numbers=numbers)
        if path in self.names:
            values = plain(self._rows.column(self.names.index(path)))
            if is_binary(values.type) or is_string(values.type) or (numbers and not pa.types.is_nested(values.type)):
                self._left.discard(self.names.index(path))
                return values.cast(pa.large_binary() if is_binary(values.type) else pa.large_string())
        return pa.nulls(len(self._rows), pa.large_string())

    def inside(self, name: str) -> "TableFields":
        values = self._rows.column(self.names.index(name)) if name in self.names else None
        if values is None or not pa.types.is_struct(values.type):
            return TableFields(self._rows.select([]))
        return TableFields(pa.record_batch(values.flatten(), names=[field.name for field in values.type]))

    def rest(self, keep: Collection[str] | None) -> pa.Array:
        rows = self._rows.select([index for index in sorted(self._left) if keep is None or self.names[index] in keep])
        return objects_to_json(rows.schema.names, rows.columns) if rows.columns else pa.nulls(len(self._rows))


def loosened(kind: pa.DataType) -> pa.DataType:
    """The type without the limits that hold for one file only: few categories, or members that are never null."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), kind.value_type, kind.ordered)
    if pa.types.is_struct(kind):
        return pa.struct([(field.name, loosened(field.type)) for field in kind])
    return kind


def _fitted(values: pa.Array, kind: pa.DataType) -> pa.Array | None:
    """The values as `kind`, if that changes none of them."""
    if kind == JSON_TEXT:
        return (plain(values) if values.type == JSON_TEXT else to_json(values)).cast(pa.string())
    if values.type == kind:
        return values
    if values.null_count == len(values):
        return pa.nulls(len(values), kind)
    values = plain(values)
    inner = kind.value_type if pa.types.is_dictionary(kind) else kind
    alike = any(test(values.type) and test(inner) for test in (is_string, is_binary, pa.types.is_integer))
    alike |= values.type == loosened(inner)
    widened = inner == pa.float64() and (pa.types.is_integer(values.type) or pa.types.is_floating(values.type))
    try:
        return values.cast(kind) if alike or widened else None
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return None
