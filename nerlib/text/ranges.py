"""Many half-open ranges of positions at once."""

import numpy as np

from nerlib.compiled.kernels import kernel


def bounds_of(lengths: np.ndarray) -> np.ndarray:
    """The bounds of ranges of these lengths, laid end to end from 0."""
    return np.concatenate(([0], np.cumsum(lengths, dtype=np.int64)))


@kernel
def ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Every position of each `range(start, end)`, in turn."""
    total = 0
    for each in range(len(starts)):
        total += max(ends[each] - starts[each], 0)
    positions = np.empty(total, np.int64)
    at = 0
    for each in range(len(starts)):
        for position in range(starts[each], ends[each]):
            positions[at] = position
            at += 1
    return positions
