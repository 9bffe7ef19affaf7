"""Training's working values as bytes: checkpoints, and what Beam's workers hand to one another. No pickle.

A value is a tree of JSON's own values, tuples, arrays, and nerlib's dataclasses and named tuples.
"""

import hashlib
import json
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import Any

import numpy as np
import pyarrow as pa

from nerlib.entities.scheme import Scheme
from nerlib.formats.container import Format, pack, unpack

_WORK = Format("nerlib training", 1, "delete it, and train again")


def to_bytes(value: Any) -> bytes:
    arrays: dict[str, Any] = {}
    return pack(_WORK, {"value": _encode(value, arrays)}, arrays, compress=False)


def from_bytes(content: bytes, source: str) -> Any:
    with unpack(_WORK, content, source) as (settings, arrays):
        return _decode(settings["value"], arrays)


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
        is_bool = isinstance(value, np.ndarray) and value.dtype == bool
        arrays[name := str(len(arrays))] = value.view(np.uint8) if is_bool else value
        return ["booleans" if is_bool else "array", name]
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
            return arrays[name] if isinstance(arrays[name], pa.Array) else arrays[name].copy()
        case ["booleans", name]:
            return arrays[name].astype(bool)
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
