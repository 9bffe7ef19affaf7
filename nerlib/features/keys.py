"""Exact hash tables that number integer keys, and tuples of them, from 0 in order of arrival."""

from collections.abc import Callable, Sequence

import numpy as np

from nerlib.compiled.kernels import inline, kernel, step
from nerlib.compiled.masks import choose
from nerlib.compiled.vectors import aligned_zeros, prefetch

KEY_LIMIT = 2**63
_KEY, _NUMBER = 0, 1  # the columns of a slot; the number is stored plus one, so that zeros are an empty table
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)
_BUCKET = 4  # slots in a cache line; every search starts at the first of one
_LOOK_AHEAD = 24
_BLOCK = 1 << 14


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
        """The slots of the smallest table with these keys, for `find_keys`."""
        return _regrow(self.slots, KeyTable(self.size).slots)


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
    mixed = np.uint64(key) * _GOLDEN_RATIO >> np.uint64(32)
    return (mixed * np.uint64(len(slots) // _BUCKET) >> np.uint64(32)) * np.uint64(_BUCKET)


@inline
def _number_of(slots: np.ndarray, key: int) -> int:
    """The key's number, or -1. Its first bucket nearly always settles that, and is read without a branch."""
    home, stored = _home(slots, key), 0
    for slot in range(_BUCKET):
        stored |= choose(slots[home + np.uint64(slot), _KEY] == key, slots[home + np.uint64(slot), _NUMBER], 0)
    if choose(stored == 0, slots[home + np.uint64(_BUCKET - 1), _NUMBER], 0):
        stored = slots[_slot_of(slots, key), _NUMBER]
    return stored - 1


@inline
def _slot_of(slots: np.ndarray, key: int) -> np.uint64:
    """The slot that holds `key`, or the empty one where it belongs."""
    slot = _home(slots, key)
    while (slots[slot, _KEY] != key) & (slots[slot, _NUMBER] != 0):
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
    return slot


@inline
def _prefetch_later(slots: np.ndarray, keys: np.ndarray, index: int) -> None:
    prefetch(slots, (_home(slots, keys[np.uint64(min(index + _LOOK_AHEAD, len(keys) - 1))]), 0))


@step
def find_keys(slots: np.ndarray, keys: np.ndarray, numbers: np.ndarray) -> None:
    for index in range(len(keys)):
        _prefetch_later(slots, keys, index)
        numbers[index] = _number_of(slots, keys[index])


@kernel
def _find(slots: np.ndarray, keys: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(keys), np.int32)
    find_keys(slots, keys, numbers)
    return numbers


@kernel
def _add(slots: np.ndarray, size: int, keys: np.ndarray, numbers: np.ndarray) -> int:
    for index in range(len(keys)):
        _prefetch_later(slots, keys, index)
        numbers[index] = _number_of(slots, keys[index])
        if numbers[index] < 0:
            slot = _slot_of(slots, keys[index])
            slots[slot, _KEY], slots[slot, _NUMBER], numbers[index] = keys[index], size + 1, size
            size += 1
    return size


@kernel
def _regrow(old: np.ndarray, slots: np.ndarray) -> np.ndarray:
    for index in range(len(old)):
        if old[index, _NUMBER]:
            slot = _slot_of(slots, old[index, _KEY])
            slots[slot, _KEY], slots[slot, _NUMBER] = old[index, _KEY], old[index, _NUMBER]
    return slots
