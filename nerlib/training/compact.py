"""A shard's gradient from tables of just the rows that it uses.

So its time and memory go by the shard, however many weights the rest of the corpus brings. Those tables have a whole
number of vectors to a row, which halves the time again: neighbouring rows' updates never overlap.
"""

from typing import NamedTuple

import numpy as np

from nerlib.compiled.kernels import kernel
from nerlib.compiled.vectors import prefetch
from nerlib.crf.encoded import Encoded, Features, flat_table, table_rows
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
    own_weights, gradient = (flat_table(len(own.rows), width, dtype) for dtype in (weights.dtype, np.float64))
    _copy_rows(weights, own.rows, labels, table_rows(own_weights, width))
    loss = add_gradient(own.shard, own_weights, mask, gradient)
    return Partial(loss, own.rows, table_rows(gradient, width)[:, :labels])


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
        for label in range(labels):
            copy[label] = source[label]
