"""Encoding one sequence of features with Python's own dicts. On so few, a batch's many calls to Arrow cost more."""

import struct
from itertools import accumulate, chain, repeat
from typing import Any

import numpy as np

from nerlib.crf.encoded import Encoded, Features, no_features
from nerlib.features.attributes import UNREADABLE, walk_features

_MOST_REMEMBERED = 200_000
_FEATURE = struct.Struct("dd")  # a row and a value


class SingleEncoder(dict[tuple[Any, Any], bytes]):
    """It remembers the feature of each key and value that it has met. One with no weights has the value 0."""

    def __init__(self, names: list[str], first_row: int) -> None:
        self._rows = {name: row for row, name in enumerate(names, first_row)}

    def __missing__(self, pair: tuple[Any, Any]) -> bytes:
        names: list[str] = []
        values: list[float] = []
        walk_features(dict([pair]), "", names, values)
        row = self._rows.get(names[0], 0)
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        self[pair] = feature = _FEATURE.pack(row, values[0] if row else 0)
        return feature

    def encode(self, sequence: Any) -> Encoded | None:
        """None unless it is a list of flat dicts or of lists of strings, with nothing wrong in them."""
        kinds = set(map(type, sequence)) if type(sequence) is list else None
        try:
            if kinds == {dict}:
                pairs = chain.from_iterable(map(dict.items, sequence))
                rows, values = np.frombuffer(b"".join(map(self.__getitem__, pairs))).reshape(-1, 2).T
            elif kinds == {list}:
                names = list(chain.from_iterable(sequence))
                "".join(names).encode()  # Raises unless all are sound strings.
                rows = np.fromiter(map(self._rows.get, names, repeat(0)), np.uint32, len(names))
                values = np.sign(rows)
            else:
                return None
        except UNREADABLE:
            return None
        offsets = np.array([0, *accumulate(map(len, sequence))])
        singles = Features(offsets, rows.astype(np.uint32), values.astype(np.float64))
        return Encoded(np.array([0, len(sequence)]), singles, no_features(len(sequence)))
