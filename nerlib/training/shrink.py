"""Making trained weights small: pruning and quantising."""

import numpy as np

from nerlib.features.weights import TemplateWeights

_CLIPPED_SHARE = 1e-5  # of the weights, which are cut down so that the rest get finer steps


def prune(weights: TemplateWeights, counts: np.ndarray, max_features: int | None = None) -> TemplateWeights:
    """Drop the features whose weights are zero, then all but the `max_features` that sway the training data most."""
    index, table, labels = weights.index, weights.table, weights.table.shape[1]
    singles, pairs = (
        table[labels : labels + index.singles],
        table[labels + index.singles :].reshape(-1, labels * labels),
    )
    sizes = np.concatenate([np.ptp(singles, axis=1), np.ptp(pairs, axis=1)])
    kept = sizes > 0
    if max_features is not None and kept.sum() > max_features:
        kept[np.argsort(-sizes * np.log1p(counts), kind="stable")[max_features:]] = False
    return TemplateWeights(index.select(kept), table[index.by_row(kept, labels, True)], weights.scale)


def quantise(weights: TemplateWeights) -> TemplateWeights:
    """Weights as 8-bit integers with one scale."""
    table = weights.table * weights.scale
    labels = table.shape[1]
    top = max(np.quantile(np.abs(table), 1 - _CLIPPED_SHARE), np.abs(table[:labels]).max())
    scale = float(top) / 127 or 1.0
    return TemplateWeights(weights.index, np.clip(np.rint(table / scale), -127, 127).astype(np.int8), scale)
