"""Training from zero with every path allowed, as `crf_learn` and `nerlib.CRF` do."""

import os
from collections.abc import Callable, Sequence

import numpy as np

from nerlib.crf.encoded import Encoded
from nerlib.crf.lattice import make_mask
from nerlib.errors import NerlibError
from nerlib.formats.model_file import MAX_LABELS
from nerlib.training.gradient import Shard
from nerlib.training.lbfgs import LbfgsSettings
from nerlib.training.threads import fit_lbfgs

_SMALLEST_SHARD = 20_000  # positions
_OPTIMISER_TABLES = 20  # L-BFGS's history and working copies, each as large as the weights
_STEP_TABLES = 4  # a shard's transition matrices for one position


def shard_size(positions: int, threads: int) -> int:
    return max(-(-positions // threads), _SMALLEST_SHARD)


def require_room(rows: int, labels: int, steps: int, shards: int, source: str) -> None:
    """Refuse training that cannot fit in memory. `steps` is how many transition matrices one sequence needs."""
    if labels > MAX_LABELS:
        raise NerlibError(f"{source}: {labels:,} labels, and the limit is {MAX_LABELS:,}; check which are the labels")
    needed = 8 * labels * (rows * (_OPTIMISER_TABLES + shards) + steps * labels * _STEP_TABLES * shards)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if needed > memory:
        raise NerlibError(
            f"{source}: training {rows * labels:,} weights for {labels} labels needs about {needed / 2**30:,.0f} GB, "
            f"and this machine has {memory / 2**30:.0f} GB; raise the frequency cut-off, or use fewer labels, "
            "fewer label-pair features or shorter sequences"
        )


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
