"""What a model is, what it reads, and how it was trained."""

from typing import Any

import numpy as np

from nerlib.errors import NerlibError
from nerlib.inspection.weights import feature_weights
from nerlib.model import Model
from nerlib.neural.network import NeuralWeights
from nerlib.schema import NUMERIC_TYPES
from nerlib.tagger import Tagger


def facts(model: Model) -> dict[str, Any]:
    """Plain values, as for JSON."""
    found: dict[str, Any] = {
        "family": model.training.get("family", "crf"),
        "types": model.scheme.types,
        "rule_made_types": NUMERIC_TYPES if model.numeric else (),
        "labels": model.labels,
        "obeys_scheme": model.constrained and not model.scheme.plain,
        "folded_characters": len(model.fold),
        "user_words": len(model.user_words),
        "calibrated": model.calibration != (1.0, 0.0),
    }
    if weights := feature_weights(model):
        templates = weights.index.templates
        found |= {
            "unit": templates.unit,
            "columns": templates.columns,
            "tags_raw_text": _tags_raw_text(model),
            "templates": len(templates.templates) + templates.has_transitions,
            "features": len(weights.index),
            "nonzero_weights": int(np.count_nonzero(weights.table)),
            "weight_type": weights.table.dtype.name,
        }
    elif isinstance(network := model.network, NeuralWeights):
        found |= {"family": network.family, "weight_bytes": len(network.safetensors), "network": network.config}
    return found | {"training": model.training}


def _tags_raw_text(model: Model) -> bool:
    try:
        Tagger(model).tag(" ")
    except NerlibError:
        return False
    return True
