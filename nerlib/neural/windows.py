"""Cutting long sentences into overlapping windows, and grouping by length."""

from typing import NamedTuple

import numpy as np

from nerlib.text.ranges import ranges

_MARGINS_IN_WINDOW = 6


class Windows(NamedTuple):
    """A network reads `starts:ends`, and its scores are kept for `kept_starts:kept_ends`, which tile the positions."""

    starts: np.ndarray
    ends: np.ndarray
    kept_starts: np.ndarray
    kept_ends: np.ndarray


def cut_windows(bounds: np.ndarray, size: int) -> Windows:
    """Every kept position has a sixth of a window on either side, or as much as its sentence has."""
    margin, lengths = size // _MARGINS_IN_WINDOW, np.diff(bounds)
    stride = size - 2 * margin
    counts = np.where(lengths > size, -(-(lengths - 2 * margin) // stride), lengths > 0)
    first, last = np.repeat(bounds[:-1], counts), np.repeat(bounds[1:], counts)
    numbers = ranges(np.zeros_like(counts), counts)
    starts = np.maximum(np.minimum(first + numbers * stride, last - size), first)
    kept_starts = first + numbers * stride + margin * (numbers > 0)
    kept_ends = np.append(kept_starts, bounds[-1])[1:]
    return Windows(starts, np.minimum(starts + size, last), kept_starts, kept_ends)


def group_by_length(lengths: np.ndarray, positions: int) -> list[np.ndarray]:
    """Indexes of like lengths, in groups that have at most `positions` when padded, or only one member."""
    order = np.argsort(lengths, kind="stable")
    cuts = [0]
    for place, length in enumerate(lengths[order].tolist()):
        if place > cuts[-1] and (place + 1 - cuts[-1]) * length > positions:
            cuts.append(place)
    return np.split(order, cuts[1:]) if len(order) else []
