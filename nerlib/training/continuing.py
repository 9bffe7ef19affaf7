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
    index = weights_of(base).index
    return Counts(index, np.full(len(index), float(min_count)))


def copy_weights(base: Model, index: TemplateIndex, table: np.ndarray) -> None:
    """Put the model's weights in their places in `table`, which is for `index` and may have more labels."""
    old, labels, old_labels = weights_of(base), table.shape[1], len(base.labels)
    singles, pairs = np.split(index.find(old.index), [old.index.singles])
    pair_rows = labels + index.singles + (pairs[:, np.newaxis] - index.singles) * labels + np.arange(old_labels)
    rows = np.concatenate([np.arange(old_labels), labels + singles, pair_rows.ravel()])
    table[rows, :old_labels] = old.table * np.float32(old.scale)
