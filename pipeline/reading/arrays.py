"""Arrow's strings as the bytes and offsets that kernels work on, and back."""

import numpy as np
import pyarrow as pa


def to_buffers(strings: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """The bytes and the int64 offsets of a large string or binary array, both read-only."""
    _, offsets, data = strings.buffers()
    arrays = (
        np.frombuffer(data or b"", np.uint8),
        np.frombuffer(offsets, np.int64, len(strings) + 1, 8 * strings.offset),
    )
    for array in arrays:
        array.flags.writeable = False
    return arrays


def from_buffers(data: np.ndarray | bytes, offsets: np.ndarray, kind: pa.DataType) -> pa.Array:
    """A large string or binary array. Nothing is copied or checked."""
    return pa.Array.from_buffers(kind, len(offsets) - 1, [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def slices(data: np.ndarray | bytes, starts: np.ndarray, ends: np.ndarray, kind: pa.DataType) -> pa.Array:
    """`data[start:end]` for stretches that are in order and do not overlap."""
    offsets = np.zeros(2 * len(starts) + 1, np.int64)
    offsets[1::2], offsets[2::2] = starts, ends
    return from_buffers(data, offsets, kind).take(np.arange(1, len(offsets), 2))


def to_mask(booleans: pa.Array) -> np.ndarray:
    return booleans.to_numpy(zero_copy_only=False)
