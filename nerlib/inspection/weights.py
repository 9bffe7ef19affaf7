"""A model's weights in readable form."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from nerlib.features.index import TemplateIndex
from nerlib.features.memm import MemmWeights
from nerlib.features.spelled import StringIndex, StringWeights
from nerlib.features.templates import Family, TemplateSet
from nerlib.features.weights import TemplateWeights
from nerlib.model import Model
from nerlib.neural import require_extra
from nerlib.neural.network import NeuralWeights

_BOUNDARY = re.compile(r"_B([-+])\d")


class Weighted(NamedTuple):
    name: str
    weight: float


class Transition(NamedTuple):
    before: str
    after: str
    weight: float


def feature_weights(model: Model) -> TemplateWeights | StringWeights | None:
    """None for a model that has no features, as a neural one."""
    network = model.network.weights if isinstance(model.network, MemmWeights) else model.network
    return network if isinstance(network, TemplateWeights | StringWeights) else None


def transitions(model: Model, source: str) -> list[Transition]:
    """The steps that the model allows, likeliest first; none if it gives steps no weight."""
    labels = model.labels
    if weights := feature_weights(model):
        table = weights.table[: len(labels)] * weights.scale
    else:
        assert isinstance(model.network, NeuralWeights)
        require_extra(source)
        from safetensors.numpy import load

        table = load(model.network.safetensors.tobytes())["transitions"]
    allowed = np.argwhere(np.isfinite(model.mask(np.float32).steps) & table.any())
    steps = [Transition(labels[before], labels[after], float(table[before, after])) for before, after in allowed]
    return sorted(steps, key=lambda step: -step.weight)


def strongest_features(model: Model, top: int) -> dict[str, list[Weighted]]:
    """For each label, the `top` features that favour it most. Of equal ones, the commoner come first."""
    if not (weights := feature_weights(model)):
        return {}
    strongest, labels = {}, len(model.labels)
    for label, column in zip(model.labels, weights.table[labels:].T, strict=True):
        rows = np.flatnonzero(column > 0)
        rows = rows[np.argsort(-column[rows], kind="stable")[:top]]
        names = name_rows(weights.index, model.labels, rows + labels)
        strongest[label] = [
            Weighted(name, float(weight) * weights.scale) for name, weight in zip(names, column[rows], strict=True)
        ]
    return strongest


def name_rows(index: TemplateIndex | StringIndex, labels: Sequence[str], rows: np.ndarray) -> Iterator[str]:
    """The features whose weights are in these rows, such as `char[-1]=北 char[0]=京`."""
    for feature in (rows - len(labels)).tolist():
        if feature < index.singles:
            yield _name(index, feature)
        else:
            pair, before = divmod(feature - index.singles, len(labels))
            yield f"{_name(index, index.singles + pair)} after {labels[before]}"


def _name(index: TemplateIndex | StringIndex, feature: int) -> str:
    if isinstance(index, TemplateIndex):
        at = int(np.searchsorted(index.first_features, feature, "right")) - 1
        family, ids = index.templates.families[at], index.values[at][feature - index.first_features[at]]
        values = [index.vocabularies[name][each - 1].as_py() for name, each in zip(family.columns, ids, strict=True)]
        return _cells(index.templates, family, values)
    spelled = index.strings[feature].as_py()
    for family in sorted(index.templates.families, key=lambda family: -len(family.pieces[0])):
        if (parts := _split(spelled, family.pieces)) is not None:
            return _cells(index.templates, family, parts)
    return spelled


def _split(spelled: str, pieces: Sequence[str]) -> list[str] | None:
    """The values, none of them empty, that lie between a template's pieces of text, if it has spelled this string."""
    if len(pieces) == 1:
        return [] if spelled == pieces[0] else None
    if not (spelled.startswith(pieces[0]) and spelled.endswith(pieces[-1])):
        return None
    values, rest = [], spelled[len(pieces[0]) : len(spelled) - len(pieces[-1])]
    for piece in pieces[1:-1]:
        if (end := rest.find(piece, 1)) < 0:
            return None
        values.append(rest[:end])
        rest = rest[end + len(piece) :]
    return [*values, rest]


def _cells(templates: TemplateSet, family: Family, values: Sequence[str]) -> str:
    """Templates that share their features give each cell several shifts, as in `char[-1|1]=京`."""
    members = [each.cells for each in templates.templates if each.family == family]
    named = []
    for column, cells, value in zip(family.columns, zip(*members, strict=True), values, strict=True):
        if boundary := _BOUNDARY.fullmatch(value):
            value = "(start)" if boundary[1] == "-" else "(end)"
        shifts = "|".join(dict.fromkeys(str(cell.shift) for cell in cells))
        named.append(f"{'column' * column.isdigit()}{column}[{shifts}]={value if value.strip() else repr(value)}")
    return " ".join(named) or "(every position)"
