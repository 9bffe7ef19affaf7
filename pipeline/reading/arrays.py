"""Arrow's strings from the bytes and offsets that kernels give."""

import numpy as np
import pyarrow as pa


def from_buffers(data: np.ndarray | bytes, offsets: np.ndarray, kind: pa.DataType) -> pa.Array:
    """A large string or binary array. Nothing is copied or checked."""
    return pa.Array.from_buffers(kind, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def slices(data: np.ndarray | bytes, starts: np.ndarray, ends: np.ndarray, kind: pa.DataType) -> pa.Array:
    """`data[start:end]` for stretches that are in order and do not overlap."""
    offsets = np.zeros(2 * len(starts) + 1, np.int64)
    offsets[1::2], offsets[2::2] = starts, ends
    return from_buffers(data, offsets, kind).take(np.arange(1, len(offsets), 2))
