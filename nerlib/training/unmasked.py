"""Training from zero with every path allowed, as `crf_learn` and `nerlib.CRF` do."""

from collections.abc import Callable, Sequence

import numpy as np

from nerlib.crf.encoded import Encoded
from nerlib.crf.lattice import make_mask
from nerlib.training.gradient import Shard
from nerlib.training.lbfgs import LbfgsSettings
from nerlib.training.threads import fit_lbfgs

_SMALLEST_SHARD = 20_000  # positions


def shard_size(positions: int, threads: int) -> int:
    return max(-(-positions // threads), _SMALLEST_SHARD)


def fit_unmasked(
    parts: Sequence[Encoded],
    gold: np.ndarray,
    labels: int,
    trainable: np.ndarray,
    settings: LbfgsSettings,
    threads: int,
    report: Callable[[int, float, np.ndarray], None],
) -> np.ndarray:
    """The weights for `parts`, whose positions have the labels `gold` in turn."""
    paths = np.split(gold.astype(np.int32), np.cumsum([part.bounds[-1] for part in parts[:-1]], dtype=np.int64))
    shards = [
        Shard(part, path, np.ones((1, labels), bool), np.ones(len(part.bounds) - 1))
        for part, path in zip(parts, paths, strict=True)
    ]
    start, mask = np.zeros((len(trainable), labels)), make_mask(labels, np.float64)
    return fit_lbfgs(shards, start, mask, settings, trainable=trainable, workers=threads, report=report)
