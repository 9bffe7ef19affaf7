"""Chinese named-entity recognition for whole corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # For editors and type checkers.
    from nerlib.crf.layer import crf_decode as crf_decode
    from nerlib.crf.layer import crf_log_likelihood as crf_log_likelihood
    from nerlib.errors import NerlibError as NerlibError
    from nerlib.estimator import CRF as CRF
    from nerlib.evaluation import evaluate as evaluate
    from nerlib.segment.cut import Token as Token
    from nerlib.segment.cut import cut as cut
    from nerlib.segment.cut import cut_batch as cut_batch
    from nerlib.tagger import Entity as Entity
    from nerlib.tagger import Tagger as Tagger
    from nerlib.tagger import load as load
    from nerlib.training.train import train as train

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


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("nerlib")
    if name not in _MODULES:
        raise AttributeError(f"module 'nerlib' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(_MODULES[name]), name)
    return value
