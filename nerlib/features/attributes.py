"""From lists and dicts of features to named values, by python-crfsuite's rules.

`"a"` in a list is a with value 1. In a dict, `"a": 0.5` is a with 0.5, `True` and `False` are 1 and 0, `"a": "b"` is
a:b with 1, and a dict, list or set under `"a"` gives its own attributes with a: before their names.

Walking the dicts is most of the work, so flat dicts and lists go through loops that run in C.
"""

from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, compress, count, repeat
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.compiled.kernels import kernel
from nerlib.crf.encoded import Encoded, Features, no_features
from nerlib.errors import NerlibError
from nerlib.features.keys import KeyTable
from nerlib.text.ranges import bounds_of

_BATCH_POSITIONS = 20_000
_LARGEST_VALUE = 1e30
UNREADABLE = (TypeError, ValueError, OverflowError, RecursionError, pa.ArrowException)
_NOTHING, _COLON = pa.scalar("", pa.large_string()), pa.scalar(":", pa.large_string())


class Attributes(NamedTuple):
    """Position p has the attributes `offsets[p]:offsets[p + 1]`."""

    bounds: np.ndarray  # int64[sequences + 1]
    offsets: np.ndarray  # int64[positions + 1]
    names: pa.LargeStringArray  # some may be equal
    numbers: np.ndarray  # [attributes]: into `names`, in the smallest type that serves
    values: np.ndarray  # float64[attributes]; if all are 1, perhaps a view of a single 1

    def encode(self, rows: np.ndarray) -> Encoded:
        """Given each name's row of weights, or 0 if it has none."""
        values = np.require(self.values, requirements=["C", "W"])
        singles = Features(*_with_rows(self.offsets, rows.astype(np.uint32).take(self.numbers), values))
        return Encoded(self.bounds, singles, no_features(len(self.offsets) - 1))


def read_attributes(sequences: Iterable[Any]) -> Iterator[Attributes]:
    """The sequences in batches, so that those of a generator are never all in memory."""
    items: list[Any] = []
    bounds, first = [0], 0
    for number, sequence in enumerate(sequences):
        if type(sequence).__name__ == "ItemSequence":
            sequence = sequence.items()
        if isinstance(sequence, dict | str | bytes) or not isinstance(sequence, Iterable):
            raise NerlibError(
                f"sequence {number} is a {type(sequence).__name__}; give a list with features for each position"
            )
        items += sequence if isinstance(sequence, list) else list(sequence)
        bounds.append(len(items))
        if len(items) >= _BATCH_POSITIONS:
            yield _read_batch(items, np.array(bounds), first)
            items, bounds, first = [], [0], number + 1
    if len(bounds) > 1:
        yield _read_batch(items, np.array(bounds), first)


def _read_batch(items: list[Any], bounds: np.ndarray, first: int) -> Attributes:
    dicts = sum(map(isinstance, items, repeat(dict)))
    try:
        if dicts == len(items):
            return _from_flat_dicts(items, bounds)
        if not dicts:
            return _from_names(list(chain.from_iterable(items)), _offsets(items), None, bounds)
    except UNREADABLE:
        pass  # Either something is nested, or the walk below finds what is wrong and where.
    names: list[str] = []
    values: list[float] = []
    offsets = [0]
    for position, item in enumerate(items):
        try:
            walk_features(item, "", names, values)
        except UNREADABLE as error:
            sequence = np.searchsorted(bounds, position, "right") - 1
            raise NerlibError(f"sequence {first + sequence}, position {position - bounds[sequence]}: {error}") from None
        offsets.append(len(names))
    return _from_names(names, np.array(offsets), np.array(values, float), bounds)


def walk_features(item: Any, prefix: str, names: list[str], values: list[float]) -> None:
    """Append one position's attributes to `names` and `values`, by the rules in full."""
    if not isinstance(item, Collection):
        raise TypeError(f"the features are {item!r:.40}; give a dict or a list of strings")
    for key in item:
        name, value = prefix + _text(key), item[key] if isinstance(item, dict) else 1.0
        if isinstance(value, dict | list | set):
            walk_features(value, name + ":", names, values)
            continue
        if isinstance(value, str | bytes):
            name, value = f"{name}:{_text(value)}", 1.0
        elif not (hasattr(value, "__float__") and abs(float(value)) < _LARGEST_VALUE):
            raise ValueError(
                f"feature {name!r} is {value!r:.40}; give a string or a finite number under 1e30, or leave it out"
            )
        names.append(name)
        values.append(float(value))


def _text(key: Any) -> str:
    if not isinstance(key, str | bytes):
        raise TypeError(f"a feature's name is {key!r:.40}; give a string")
    return (key.encode() if isinstance(key, str) else key).decode()


def _offsets(items: list[Any]) -> np.ndarray:
    return bounds_of(np.fromiter(map(len, items), np.int64, len(items)))


def _strings(texts: list[Any]) -> pa.LargeStringArray:
    strings = pa.array(texts, pa.large_string())
    if strings.null_count:
        raise TypeError("None is no string")
    return strings


def _from_names(names: list[Any], offsets: np.ndarray, values: np.ndarray | None, bounds: np.ndarray) -> Attributes:
    numbered = _strings(names).dictionary_encode()
    values = np.broadcast_to(1.0, len(names)) if values is None else values
    return Attributes(bounds, offsets, numbered.dictionary, _narrow(numbered.indices.to_numpy()), values)


def _narrow(numbers: np.ndarray) -> np.ndarray:
    """Training holds every batch at once, and this about halves them."""
    return numbers.astype(np.min_scalar_type(numbers.max(initial=0)))


def number_distinct(things: Iterable[Any], size: int = -1) -> tuple[list[Any], np.ndarray]:
    """The distinct things, and the place of each thing among them."""
    places: dict[Any, int] = defaultdict(count().__next__)
    numbers = np.fromiter(map(places.__getitem__, things), np.int32, size)
    return list(places), numbers


def _from_flat_dicts(items: list[dict[Any, Any]], bounds: np.ndarray) -> Attributes:
    """Few dicts differ in their keys, their *layout*, and values repeat; so only what is distinct is converted."""
    offsets = _offsets(items)
    layouts, layout_of = number_distinct(map(tuple, map(dict.keys, items)), len(items))
    keys = _strings(list(chain.from_iterable(layouts))).dictionary_encode()
    distinct, value_of = number_distinct(chain.from_iterable(map(dict.values, items)), offsets[-1])

    is_text = np.fromiter(map(isinstance, distinct, repeat((str, bytes))), bool, len(distinct))
    amounts = np.ones(len(distinct))
    amounts[~is_text] = array("d", compress(distinct, (~is_text).tolist()))
    if not (np.abs(amounts) < _LARGEST_VALUE).all():
        raise ValueError("a value is not finite")
    texts = pc.binary_join_element_wise(_NOTHING, _strings(list(compress(distinct, is_text.tolist()))), _COLON)
    suffixes = pa.concat_arrays([_strings([""]), texts])

    layout_keys = keys.indices.to_numpy().astype(np.int64) * len(suffixes)
    pairs = _pairs(offsets, _offsets(layouts)[layout_of], layout_keys, value_of, np.cumsum(is_text) * is_text)
    table = KeyTable()
    numbers = table.add(pairs)
    distinct_pairs = np.empty(table.size, np.int64)
    distinct_pairs[numbers] = pairs
    key, suffix = np.divmod(distinct_pairs, len(suffixes))
    names = pc.binary_join_element_wise(keys.dictionary.take(key), suffixes.take(suffix), _NOTHING)
    values = np.broadcast_to(1.0, len(numbers)) if (amounts == 1).all() else amounts.take(value_of)
    return Attributes(bounds, offsets, names, _narrow(numbers), values)


@kernel
def _pairs(
    offsets: np.ndarray, first_keys: np.ndarray, keys: np.ndarray, value_of: np.ndarray, suffixes: np.ndarray
) -> np.ndarray:
    """Each attribute's key plus its value's suffix."""
    pairs = np.empty(len(value_of), np.int64)
    for position in range(len(first_keys)):
        for at in range(offsets[position], offsets[position + 1]):
            pairs[at] = keys[first_keys[position] + at - offsets[position]] + suffixes[value_of[at]]
    return pairs


@kernel
def _with_rows(offsets: np.ndarray, rows: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The attributes that have a row and a value other than 0."""
    kept = Features(np.zeros(len(offsets), np.int64), np.empty(len(rows), np.uint32), np.empty(len(rows)))
    size = 0
    for position in range(len(offsets) - 1):
        for at in range(offsets[position], offsets[position + 1]):
            kept.rows[size], kept.values[size] = rows[at], values[at]
            size += (rows[at] > 0) & (values[at] != 0)
        kept.offsets[position + 1] = size
    return kept.offsets, kept.rows[:size], kept.values[:size]
