"""Starting from a trained model, whose features and labels keep their weights while new ones join them."""

from collections.abc import Sequence

import numpy as np

from nerlib.entities.scheme import Scheme
from nerlib.errors import NerlibError
from nerlib.features.counting import Counts
from nerlib.features.index import TemplateIndex
from nerlib.features.weights import TemplateWeights
from nerlib.formats.model_file import read_model
from nerlib.model import Model
from nerlib.models import DEFAULT_MODEL

_COMMONEST = 5000.0  # Less learns new data more closely, and forgets more.


def read_base(name: str) -> Model:
    base = read_model(DEFAULT_MODEL if name == "default" else name)
    is_ours = base.scheme.plain or base.labels == Scheme.bioes(base.scheme.types).labels
    if type(base.network) is not TemplateWeights or not is_ours or base.training.get("family", "crf") != "crf":
        raise NerlibError(f"{name}: only a CRF from `nerlib train` can be continued; train on all the data instead")
    return base


def weights_of(base: Model) -> TemplateWeights:
    assert isinstance(base.network, TemplateWeights)
    return base.network


def extend_names(base: Model, names: Sequence[str], plain: bool, source: str) -> list[str]:
    """The model's types, or plain labels, and then the new ones: so its labels keep their numbers."""
    if plain != base.scheme.plain:
        kinds = ["entities", "plain labels"]
        raise NerlibError(f"{source} has {kinds[plain]}, but the model has {kinds[not plain]}; leave out --from")
    return list(dict.fromkeys([*(base.labels if plain else base.scheme.types), *names]))


def counts_of(base: Model, min_count: int) -> Counts:
    """The model's features, each as if seen often enough."""
    return Counts(weights_of(base).index, min_count + _familiarity(base))


def old_weights(base: Model, index: TemplateIndex, labels: int) -> np.ndarray:
    """The model's weights in their places in a table for `index`, which may have more labels; zeros elsewhere."""
    old = weights_of(base)
    return _place(base, old.table * np.float32(old.scale), index, labels)


def stiffness(base: Model, index: TemplateIndex, labels: int) -> np.ndarray:
    """Squared gradients that stand in for the model's own training, so that what it knew best moves least."""
    by_row = weights_of(base).index.by_row(_familiarity(base), len(base.labels), _COMMONEST)
    return _place(base, by_row[:, np.newaxis], index, labels)


def _familiarity(base: Model) -> np.ndarray:
    """A model lists each family's features commonest first, so Zipf's law gives their frequencies, up to a factor."""
    return np.concatenate([_COMMONEST // np.arange(1, len(each) + 1) for each in weights_of(base).index.values])


def _place(base: Model, values: np.ndarray, index: TemplateIndex, labels: int) -> np.ndarray:
    old, old_labels = weights_of(base).index, len(base.labels)
    singles, pairs = np.split(index.find(old), [old.singles])
    pair_rows = labels + index.singles + (pairs[:, np.newaxis] - index.singles) * labels + np.arange(old_labels)
    table = np.zeros((index.row_count(labels), labels), np.float32)
    table[np.concatenate([np.arange(old_labels), labels + singles, pair_rows.ravel()]), :old_labels] = values
    return table
