"""An exact hash table from strings to their places in an Arrow array."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from nerlib.compiled.kernels import inline, kernel
from nerlib.compiled.vectors import prefetch

_FNV_BASIS, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_HASH, _NUMBER = 0, 1  # the columns of a slot; the number is stored plus one, so that zeros are an empty table
_LOOK_AHEAD = 16


class Bytes(NamedTuple):
    """String i is `data[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray  # int64
    data: np.ndarray  # uint8


def as_bytes(strings: pa.LargeStringArray) -> Bytes:
    """Read-only views for kernels."""
    _, offsets, data = strings.buffers()
    views = Bytes(
        np.frombuffer(offsets, np.int64)[strings.offset : strings.offset + len(strings) + 1],
        np.frombuffer(data or b"", np.uint8),
    )
    views.offsets.flags.writeable = views.data.flags.writeable = False
    return views


class StringTable:
    """Open addressing, at most half full. Arrow's `index_in` would build such a table again at every call."""

    def __init__(self, strings: pa.LargeStringArray) -> None:
        self._strings = strings
        self._slots = np.zeros((1 << (2 * len(strings)).bit_length(), 2), np.uint32)
        _look_up(self._slots, as_bytes(strings), as_bytes(strings), True)

    def find(self, strings: pa.LargeStringArray) -> np.ndarray:
        """The first place of each string, or -1, as int32."""
        return _look_up(self._slots, as_bytes(self._strings), as_bytes(strings), False)


@inline
def _hash(strings: Bytes, index: int) -> Any:
    mixed = _FNV_BASIS
    for at in range(strings.offsets[index], strings.offsets[index + 1]):
        mixed = (mixed ^ strings.data[np.uint64(at)]) * _FNV_PRIME
    return mixed * _GOLDEN_RATIO >> np.uint64(32)


@inline
def _equal(left: Bytes, one: int, right: Bytes, other: int) -> bool:
    start, other_start = left.offsets[one], right.offsets[other]
    size = left.offsets[one + 1] - start
    if size != right.offsets[other + 1] - other_start:
        return False
    differences = 0
    for at in range(size):
        differences |= left.data[np.uint64(start + at)] ^ right.data[np.uint64(other_start + at)]
    return not differences


@kernel
def _look_up(slots: np.ndarray, known: Bytes, asked: Bytes, insert: bool) -> np.ndarray:
    count, last_slot = len(asked.offsets) - 1, len(slots) - 1
    hashes, numbers = np.zeros(count + _LOOK_AHEAD, np.uint32), np.empty(count, np.int32)
    for index in range(count):
        hashes[index] = _hash(asked, index)
    for index in range(count):
        prefetch(slots, (hashes[index + _LOOK_AHEAD] & last_slot, 0))
        slot = hashes[index] & last_slot
        while slots[slot, _NUMBER] and not (
            slots[slot, _HASH] == hashes[index] and _equal(known, slots[slot, _NUMBER] - 1, asked, index)
        ):
            slot = (slot + 1) & last_slot
        if insert and not slots[slot, _NUMBER]:
            slots[slot, _HASH], slots[slot, _NUMBER] = hashes[index], index + 1
        numbers[index] = slots[slot, _NUMBER] - 1
    return numbers
