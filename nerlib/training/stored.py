"""Training's working values in files: checkpoints, and what Beam's workers hand to one another. No pickle.

A value is a tree of JSON's own values, tuples, arrays, and nerlib's dataclasses and named tuples. A file has the size
of a container, the container with the tree and any strings, and then the numbers, which are not copied on the way.
"""

import hashlib
import json
import zlib
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from nerlib.entities.scheme import Scheme
from nerlib.formats.container import Format, pack, unpack

_WORK = Format("nerlib training", 1, "delete it, and train again")
_SIZE_BYTES = 4


def write_value(file: BinaryIO, value: Any) -> None:
    arrays: dict[str, Any] = {}
    tree = _encode(value, arrays)
    raw = {name: np.require(each, requirements="C") for name, each in arrays.items() if isinstance(each, np.ndarray)}
    layout = {name: (each.dtype.str, each.shape, zlib.crc32(_bytes_of(each))) for name, each in raw.items()}
    strings = {name: each for name, each in arrays.items() if name not in raw}
    head = pack(_WORK, {"value": tree, "layout": layout}, strings, compress=False)
    file.write(len(head).to_bytes(_SIZE_BYTES, "little") + head)
    for each in raw.values():
        file.write(_bytes_of(each))


def read_value(file: Any, source: str) -> Any:
    head = file.read(int.from_bytes(file.read(_SIZE_BYTES), "little"))
    with unpack(_WORK, head, source) as (settings, arrays):
        for name, (dtype, shape, checksum) in settings["layout"].items():
            content = _bytes_of(arrays.setdefault(name, np.empty(shape, dtype)))
            if file.readinto(content) < len(content) or zlib.crc32(content) != checksum:
                raise ValueError("it was cut short or altered")
        return _decode(settings["value"], arrays)


def _bytes_of(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def size_of(value: Any) -> int:
    """The bytes of its arrays."""
    arrays: dict[str, Any] = {}
    _encode(value, arrays)
    return sum(array.nbytes for array in arrays.values())


def digest(value: Any) -> str:
    """The same for equal values, on any machine."""
    arrays: dict[str, Any] = {}
    hashed = hashlib.sha256(json.dumps(_encode(value, arrays)).encode())
    for array in arrays.values():
        if isinstance(array, pa.Array):
            numbered = array.dictionary_encode()
            hashed.update(json.dumps(numbered.dictionary.to_pylist()).encode())
            array = numbered.indices.to_numpy()
        hashed.update(str(array.shape).encode())
        hashed.update(np.ascontiguousarray(array).data)
    return hashed.hexdigest()[:16]


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """Anything but one of JSON's scalars becomes [kind, content]."""
    if isinstance(value, np.ndarray | pa.Array):
        arrays[name := str(len(arrays))] = value
        return ["array", name]
    if isinstance(value, Scheme):
        return ["scheme", value.labels]
    if isinstance(value, dict):
        return ["dict", {key: _encode(each, arrays) for key, each in value.items()}]
    if is_dataclass(value):
        items = [getattr(value, each.name) for each in fields(value)]
    elif isinstance(value, list | tuple):
        items = list(value)
    else:
        return value.item() if isinstance(value, np.generic) else value
    return [f"{type(value).__module__}:{type(value).__name__}", [_encode(each, arrays) for each in items]]


def _decode(encoded: Any, arrays: dict[str, Any]) -> Any:
    match encoded:
        case ["array", name]:
            return arrays[name]
        case ["scheme", labels]:
            return Scheme(labels)
        case ["dict", items]:
            return {key: _decode(each, arrays) for key, each in items.items()}
        case ["builtins:list" | "builtins:tuple" as kind, items]:
            return (list if kind == "builtins:list" else tuple)(_decode(each, arrays) for each in items)
        case [kind, items]:
            return _record_class(kind)(*(_decode(each, arrays) for each in items))
    return encoded


def _record_class(kind: str) -> Any:
    module, _, name = kind.partition(":")
    found = getattr(import_module(module), name) if module.startswith("nerlib.") else None
    if not (
        isinstance(found, type) and found.__module__ == module and (is_dataclass(found) or issubclass(found, tuple))
    ):
        raise ValueError(f"it names {kind}")
    return found
