"""Writing whole Arrow columns as JSON text."""

import base64
import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.features.strings import as_bytes

# Stands for the type of a column of JSON text, which is written as plain strings so that every reader takes it.
JSON_TEXT = pa.json_()
_TEXT = pa.large_string()


def is_string(kind: pa.DataType) -> bool:
    return kind in (pa.string(), _TEXT, pa.string_view())


def is_binary(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind)


def plain(values: pa.Array) -> pa.Array:
    """The values without dictionary encoding or an extension type."""
    values = values.dictionary_decode() if pa.types.is_dictionary(values.type) else values
    return values.storage if isinstance(values, pa.ExtensionArray) else values


def concatenate(*pieces: str | pa.Array) -> pa.Array:
    """Row by row; null where any piece is."""
    arguments = [pa.scalar(piece, _TEXT) if isinstance(piece, str) else piece for piece in pieces]
    return pc.binary_join_element_wise(*arguments, pa.scalar("", _TEXT))


def join_lists(opening: str, bounds: np.ndarray, items: pa.Array, closing: str, nulls: np.ndarray) -> pa.Array:
    """`items[bounds[i]:bounds[i + 1]]` with commas between them and brackets around; null where `nulls` is true."""
    lists = pa.LargeListArray.from_arrays(pa.array(bounds, pa.int64()), items, mask=pa.array(nulls))
    return concatenate(opening, pc.binary_join(lists, pa.scalar(",", _TEXT)), closing)


def objects_to_json(names: list[str], columns: list[pa.Array]) -> pa.Array:
    """A JSON object for each row of one or more columns."""
    pieces: list[str | pa.Array] = []
    for name, column in zip(names, columns, strict=True):
        pieces += [",", json.dumps(name, ensure_ascii=False) + ":", to_json(column).fill_null("null")]
    return concatenate("{", *pieces[1:], "}")


def to_json(values: pa.Array) -> pa.Array:
    """Each value as JSON, or null. Bytes become base64, times ISO text, and maps lists of keys and values."""
    values = plain(values)
    kind = values.type
    if pa.types.is_struct(kind):
        objects = objects_to_json([field.name for field in kind], values.flatten())
        return pc.if_else(values.is_valid(), objects, pa.scalar(None, _TEXT))
    if pa.types.is_map(kind):
        return to_json(values.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    if pa.types.is_nested(kind):
        bounds = np.append(0, pc.list_value_length(values).fill_null(0).to_numpy().cumsum())
        return join_lists("[", bounds, to_json(values.flatten()).fill_null("null"), "]", np.asarray(values.is_null()))
    if is_binary(kind):
        values = pa.array([each and base64.b64encode(each) for each in values.to_pylist()], pa.binary())
    text = values.cast(_TEXT)
    if pa.types.is_floating(kind):
        return pc.replace_substring(pc.replace_substring(text, "nan", "NaN"), "inf", "Infinity")
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind):
        return text
    data = as_bytes(text).data
    for character in ["\\", '"', *map(chr, np.unique(data[data < ord(" ")]))]:
        text = pc.replace_substring(text, character, json.dumps(character)[1:-1])
    return concatenate('"', text, '"')
