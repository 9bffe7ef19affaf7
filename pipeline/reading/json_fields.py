"""The fields of a batch of JSON objects."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from nerlib.features.strings import as_bytes
from pipeline.reading import json_scan
from pipeline.reading.arrays import from_buffers, slices
from pipeline.reading.json_scan import BOOLEAN, FLOAT, LONG, NULL, OTHER, SMALL, STRING
from pipeline.reading.json_text import JSON_TEXT, join_lists

_TYPES = {
    NULL: pa.null(),
    BOOLEAN: pa.bool_(),
    STRING: pa.string(),
    SMALL: pa.int64(),
    LONG: pa.int64(),
    FLOAT: pa.float64(),
    OTHER: JSON_TEXT,
}
_NUMBER_STARTS = list(b"-0123456789")
# The kinds of value that a column of each type holds unchanged.
_FITTING = {
    pa.bool_(): [BOOLEAN],
    pa.string(): [STRING],
    pa.large_string(): [STRING],
    pa.int64(): [SMALL, LONG],
    pa.float64(): [SMALL, FLOAT],
}


class JsonFields:
    """The `Fields` of records that are JSON objects. One that is not has no fields, and is marked in `broken`.

    A member is one key of one record with its value. They are numbered through the batch, as `json_scan` finds them.
    """

    def __init__(self, records: pa.LargeStringArray) -> None:
        offsets, self._data = as_bytes(records)
        members, self.broken = json_scan.scan(self._data, offsets)
        self._records, self._key_starts, key_ends, self._starts, self._ends, self._kinds = members.T
        self._left = np.ones(len(members), bool)  # which members have not been taken
        keys = self._unescape(self._key_starts.copy(), key_ends.copy())[0].dictionary_encode()
        self._keys, self.names = keys.indices.to_numpy(), keys.dictionary.to_pylist()

    def types(self) -> Counter[tuple[str, pa.DataType]]:
        pairs, counts = np.unique(self._keys.astype(np.int64) * len(_TYPES) + self._kinds, return_counts=True)
        types: Counter[tuple[str, pa.DataType]] = Counter()
        for pair, count in zip(pairs.tolist(), counts.tolist(), strict=True):
            types[self.names[pair // len(_TYPES)], _TYPES[pair % len(_TYPES)]] += count
        return types

    def take(self, name: str, kind: pa.DataType) -> pa.Array:
        members = self._named(name)
        self._left[members[self._kinds[members] == NULL]] = False
        if kind == JSON_TEXT:
            members = members[self._kinds[members] != NULL]
            return self._by_record(members, self._as_written(members)).cast(pa.string())
        if kind not in _FITTING:
            return pa.nulls(len(self.broken), kind)
        members = members[np.isin(self._kinds[members], _FITTING[kind])]
        if _FITTING[kind] != [STRING]:
            return self._by_record(members, self._as_written(members).cast(kind))
        strings, whole = self._unescape(self._starts[members], self._ends[members])
        return self._by_record(members[whole], strings if whole.all() else strings.filter(whole)).cast(kind)

    def text(self, path: str, *, numbers: bool = False) -> pa.Array:
        texts = self.take(path, pa.large_string())
        if numbers:
            members = self._named(path)
            members = members[np.isin(self._data[self._starts[members]], _NUMBER_STARTS)]
            texts = pc.coalesce(texts, self._by_record(members, self._as_written(members)))
        if texts.null_count and "." in path:
            parent, _, rest = path.partition(".")
            texts = pc.coalesce(texts, self.inside(parent).text(rest, numbers=numbers))
        return texts

    def inside(self, name: str) -> "JsonFields":
        left = self._left.copy()
        inner = self.take(name, JSON_TEXT)
        self._left = left
        return JsonFields(inner.cast(pa.large_string()).fill_null(""))

    def rest(self, keep: Collection[str] | None) -> pa.Array:
        wanted = np.array([keep is None or name in keep for name in self.names], bool)
        members = np.flatnonzero(self._left & wanted[self._keys])
        bounds = np.searchsorted(self._records[members], np.arange(len(self.broken) + 1))
        pairs = slices(self._data, self._key_starts[members], self._ends[members], pa.large_string())
        return join_lists("{", bounds, pairs, "}", np.diff(bounds) == 0)

    def _named(self, name: str) -> np.ndarray:
        """The members with this key; of two in one record, the later."""
        members = np.flatnonzero(self._keys == (self.names.index(name) if name in self.names else -1))
        return members[np.diff(self._records[members], append=-1) != 0]

    def _as_written(self, members: np.ndarray) -> pa.Array:
        return slices(self._data, self._starts[members], self._ends[members], pa.large_string())

    def _unescape(self, starts: np.ndarray, ends: np.ndarray) -> tuple[pa.Array, np.ndarray]:
        data, offsets, whole = json_scan.unescape(self._data, starts, ends)
        return from_buffers(data, offsets, pa.large_string()), whole

    def _by_record(self, members: np.ndarray, values: pa.Array) -> pa.Array:
        """Marks the members as used, and lays their values out with one for each record."""
        self._left[members] = False
        if len(members) == len(self.broken):
            return values
        places = np.full(len(self.broken), -1)
        places[self._records[members]] = np.arange(len(members))
        return values.take(pa.array(places, mask=places < 0))
