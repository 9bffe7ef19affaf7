"""A shard's gradient from tables of just the rows that it uses.

So its time and memory go by the shard, however many weights the rest of the corpus brings. Those tables have a whole
number of vectors to a row, which halves the time again: neighbouring rows' updates never overlap.
"""

import math
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from nerlib.compiled.kernels import kernel
from nerlib.compiled.vectors import prefetch
from nerlib.crf.encoded import Encoded, Features
from nerlib.crf.lattice import Mask
from nerlib.training.gradient import Shard, add_gradient
from nerlib.training.sums import LOOK_AHEAD, Partial


class Compact(NamedTuple):
    shard: Shard  # its features are places in `rows`, in 16 bits where those are enough
    rows: np.ndarray  # uint32, in order: the rows of the whole table that it uses


def compact(shard: Shard, rows: np.ndarray) -> Compact:
    """Keeping `rows` in order keeps the transitions first, and each label-pair feature's rows together."""
    places = np.zeros(int(rows.max(initial=0)) + 1, np.uint16 if len(rows) <= 1 << 16 else np.uint32)
    places[rows] = np.arange(len(rows))

    def renumbered(features: Features) -> Features:
        return features._replace(rows=_take(places, features.rows))

    bounds, singles, pairs = shard.encoded
    return Compact(shard._replace(encoded=Encoded(bounds, renumbered(singles), renumbered(pairs))), rows)


def shard_gradient(own: Compact, weights: np.ndarray, mask: Mask) -> Partial:
    """`weights` is the whole table, flat."""
    labels, width = mask.steps.shape
    own_weights, gradient = (_recycled((len(own.rows), width), dtype) for dtype in (weights.dtype, np.float64))
    _copy_rows(weights, own.rows, labels, own_weights)
    gradient.fill(0)
    loss = add_gradient(own.shard, own_weights.reshape(-1), mask, gradient.reshape(-1))
    return Partial(loss, own.rows, gradient[:, :labels])


def _recycled(shape: tuple[int, int], dtype: DTypeLike) -> np.ndarray:
    """Arrow's pool hands out the last shard's memory again. Fresh pages would hold up the other threads too."""
    return np.frombuffer(pa.allocate_buffer(math.prod(shape) * np.dtype(dtype).itemsize), dtype).reshape(shape)


@kernel
def _take(places: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """numpy would first widen every row number to 64 bits."""
    taken = np.empty(len(rows), places.dtype)
    for at, row in enumerate(rows):
        taken[at] = places[row]
    return taken


@kernel
def _copy_rows(weights: np.ndarray, rows: np.ndarray, labels: int, copies: np.ndarray) -> None:
    for at, row in enumerate(rows):
        prefetch(weights, rows[min(at + LOOK_AHEAD, len(rows) - 1)] * labels)
        source, copy = weights[row * labels :], copies[at]
        for lane in range(len(copy)):
            copy[lane] = source[lane] if lane < labels else 0
