"""Training from zero with every path allowed, as `crf_learn` and `nerlib.CRF` do."""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from nerlib.crf.encoded import Encoded
from nerlib.crf.lattice import make_mask
from nerlib.training.gradient import Shard
from nerlib.training.lbfgs import LbfgsSettings
from nerlib.training.threads import fit_lbfgs

_SMALLEST_SHARD, _LARGEST_SHARD = 20_000, 125_000  # positions


def shard_size(positions: int, threads: int) -> int:
    """So that each thread gets as many shards as the others."""
    shards = threads * math.ceil(positions / threads / _LARGEST_SHARD)
    return max(math.ceil(positions / shards), _SMALLEST_SHARD)


def fit_unmasked(
    parts: Iterable[Encoded],
    gold: np.ndarray,
    labels: int,
    trainable: np.ndarray,
    settings: LbfgsSettings,
    threads: int,
    report: Callable[[int, float, np.ndarray], None],
) -> np.ndarray:
    """The weights for `parts`, whose positions have the labels `gold` in turn."""
    start, mask = np.zeros((len(trainable), labels), np.float32), make_mask(labels, np.float64)
    shards = _with_labels(parts, gold, labels)
    return fit_lbfgs(shards, start, mask, settings, trainable=trainable, workers=threads, report=report)


def _with_labels(parts: Iterable[Encoded], gold: np.ndarray, labels: int) -> Iterator[Shard]:
    for part in parts:
        path, gold = np.split(gold, [part.bounds[-1]])
        yield Shard(
            part, np.require(path, np.int32, ["C", "W"]), np.ones((1, labels), bool), np.ones(len(part.bounds) - 1)
        )
