"""Exact hash tables that number integer keys, and tuples of them, from 0 in order of arrival."""

from collections.abc import Callable, Sequence

import numpy as np

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.masks import choose
from nerlib.compiled.vectors import aligned_zeros, prefetch

KEY_LIMIT = 2**63
_KEY, _NUMBER = 0, 1  # the columns of a slot; the number is stored plus one, so that zeros are an empty table
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_BUCKET = 4  # slots, within one cache line; every search starts at the first of a bucket
_COMPACT_LOAD = 0.35
_LOOK_AHEAD = 24
_BLOCK = 1 << 14
_SMALL_BLOCK = 512  # keys whose buckets are still in the cache when the new ones among them are added


class KeyTable:
    """Open addressing with linear probing, at most half full."""

    def __init__(self, expected: int = 0) -> None:
        self.slots = _empty_slots(max(1 << (2 * expected).bit_length(), _BUCKET))
        self.size = 0

    def add(self, keys: np.ndarray) -> np.ndarray:
        """The number of each int64 key, new or not."""
        numbers = np.empty(len(keys), np.int32)
        done = 0
        while done < len(keys):
            room = len(self.slots) // 2 - self.size
            if room < min(_BLOCK, len(keys) - done):
                self.slots = _regrow(self.slots, _empty_slots(max(4 * len(self.slots), 2 * _BLOCK)))
                continue
            self.size = _add(self.slots, self.size, keys[done : done + room], numbers[done : done + room])
            done += room
        return numbers

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The number of each int64 key, or -1."""
        return _find(self.slots, keys)

    def compacted(self) -> np.ndarray:
        """Slots for `find_keys` that take little of the cache. They may be cast to int32 if the keys fit."""
        return _regrow(self.slots, _empty_slots(_BUCKET * (1 + int(self.size / _COMPACT_LOAD) // _BUCKET)))


class TupleTable:
    """Tuples whose i-th value is below `radices[i]`, given as one array for each i.

    A tuple is packed into one key. Where it would overflow, the part packed so far is replaced by its number.
    """

    def __init__(self, radices: Sequence[int], expected: int = 0) -> None:
        self._radices = radices
        self._prefixes: dict[int, KeyTable] = {}
        self._whole = KeyTable(expected)

    def __len__(self) -> int:
        return self._whole.size

    def add(self, cells: Sequence[np.ndarray], count: int) -> np.ndarray:
        return self._number(cells, count, KeyTable.add)

    def find(self, cells: Sequence[np.ndarray], count: int) -> np.ndarray:
        return self._number(cells, count, KeyTable.find)

    def _number(
        self, cells: Sequence[np.ndarray], count: int, number: Callable[[KeyTable, np.ndarray], np.ndarray]
    ) -> np.ndarray:
        keys, span = np.zeros(count, np.int64), 1
        for index, (values, radix) in enumerate(zip(cells, self._radices, strict=True)):
            if span * radix >= KEY_LIMIT:
                keys, span = number(self._prefixes.setdefault(index, KeyTable()), keys).astype(np.int64) + 1, 2**31
            keys *= radix
            keys += values
            span *= radix
        return number(self._whole, keys)


def _empty_slots(count: int) -> np.ndarray:
    return aligned_zeros(2 * count, np.int64).reshape(count, 2)


@inline
def _home(slots: np.ndarray, key: int) -> np.uint64:
    """The bucket where the search for `key` starts."""
    return (np.uint64(key) * _GOLDEN_RATIO >> np.uint64(32)) * np.uint64(len(slots) // _BUCKET) >> np.uint64(32)


@inline
def _slot_of(slots: np.ndarray, key: int) -> np.uint64:
    """The slot that holds `key`, or the empty one where it belongs."""
    slot = _home(slots, key) * np.uint64(_BUCKET)
    while (slots[slot, _KEY] != key) & (slots[slot, _NUMBER] != 0):
        slot = np.uint64(choose(np.int64(slot) + 1 < len(slots), np.int64(slot) + 1, 0))
    return slot


@step
def find_keys(slots: np.ndarray, keys: np.ndarray, numbers: np.ndarray) -> None:
    """A key's first bucket nearly always settles it, and is prefetched and read without a branch."""
    buckets, homes = slots.reshape(-1, 2 * _BUCKET), numbers
    for index in range(len(keys)):
        homes[index] = _home(slots, keys[index])
    for index in range(min(len(keys), _LOOK_AHEAD)):
        prefetch(buckets, (homes[index], 0))
    for index in range(len(keys)):
        prefetch(buckets, (homes[np.uint64(min(index + _LOOK_AHEAD, len(keys) - 1))], 0))
        key, bucket, stored = keys[index], buckets[np.uint32(homes[index])], 0
        for slot in range(0, 2 * _BUCKET, 2):
            stored = choose(bucket[slot + _KEY] == key, stored | bucket[slot + _NUMBER], stored)
        if choose(stored == 0, bucket[2 * _BUCKET - 1], 0):
            stored = slots[_slot_of(slots, key), _NUMBER]
        numbers[index] = stored - 1


@kernel
def _find(slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(keys), np.int32)
    find_keys(slots, keys, numbers)
    return numbers


@kernel
def _add(slots: np.ndarray, size: int, keys: np.ndarray, numbers: np.ndarray) -> int:
    for first in range(0, len(keys), _SMALL_BLOCK):
        end = min(first + _SMALL_BLOCK, len(keys))
        find_keys(slots, keys[first:end], numbers[first:end])
        for index in range(first, end):
            if numbers[index] < 0:
                slot = _slot_of(slots, keys[index])
                if not slots[slot, _NUMBER]:
                    size += 1
                    slots[slot, _KEY], slots[slot, _NUMBER] = keys[index], size
                numbers[index] = slots[slot, _NUMBER] - 1
    return size


@kernel
def _regrow(old: np.ndarray, slots: np.ndarray) -> np.ndarray:
    for index in range(len(old)):
        if old[index, _NUMBER]:
            slot = _slot_of(slots, old[index, _KEY])
            slots[slot, _KEY], slots[slot, _NUMBER] = old[index, _KEY], old[index, _NUMBER]
    return slots
