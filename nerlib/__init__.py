"""Chinese named-entity recognition for whole corpora."""

from importlib import import_module
from typing import Any

# Names are imported on first use, so that the command line starts without numba.
_MODULES = {
    "CRF": "nerlib.estimator",
    "Entity": "nerlib.tagger",
    "NerlibError": "nerlib.errors",
    "Tagger": "nerlib.tagger",
    "Token": "nerlib.segment.cut",
    "crf_decode": "nerlib.crf.layer",
    "crf_log_likelihood": "nerlib.crf.layer",
    "cut": "nerlib.segment.cut",
    "cut_batch": "nerlib.segment.cut",
    "evaluate": "nerlib.evaluation",
    "load": "nerlib.tagger",
    "train": "nerlib.training.train",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'nerlib' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_MODULES[name]), name)
    return value
