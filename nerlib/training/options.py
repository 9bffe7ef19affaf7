"""What a user may choose about training, and the checks that need no data."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from nerlib.errors import NerlibError
from nerlib.neural import FAMILIES as NEURAL
from nerlib.neural import require_extra

BASELINES = ("hmm", "memm", "maxent", "naive-bayes")
FAMILIES = ("crf", *BASELINES, *NEURAL)
ALGORITHMS = ("lbfgs", "online")
MAX_SHARDS = 4096

_LOWEST = {"l1": 0.0, "l2": 0.0, "dropout": 0.0, "rate": 1e-6, "damping": 1e-6, "patience": 0, "swaps": 0, "seed": 0}
_LOWEST |= dict.fromkeys(("max_iterations", "min_count", "max_features", "shards"), 1)
_HIGHEST = {"shards": MAX_SHARDS, "swaps": 100}
_READING = ("rename", "min_confidence", "encoding", "token_column", "label_column", "segmented")
_ONLY_FOR = {
    ("crf",): (
        "algorithm", "start_from", "patience", "dropout", "rate", "damping",
        "swaps", "min_count", "max_features", "quantise", "shards",
    ),
    ("crf", *BASELINES): ("template", "l1", "l2"),
    ("bert-crf",): ("encoder",),
}  # fmt: skip


@dataclass(frozen=True)
class Options:
    """None leaves a choice to `nerlib.training.defaults`, which goes by the data."""

    family: str = "crf"
    encoder: str | None = None  # BERT's name or folder
    template: str | None = None  # a file, or a built-in one's name
    user_dict: str | None = None
    start_from: str | None = None  # a model file, or "default"
    weights: Sequence[float] | None = None  # how much each data file counts
    algorithm: str | None = None
    l1: float | None = None
    l2: float | None = None
    max_iterations: int | None = None
    patience: int | None = None  # Stop after this many iterations with no better dev F1; 0 never does.
    dropout: float | None = None
    rate: float | None = None
    damping: float | None = None
    swaps: int | None = None  # copies of the data, with entities swapped, to train on too
    min_count: int | None = None  # Rarer features are left out.
    max_features: int | None = None
    quantise: bool = False
    shards: int | None = None
    seed: int = 0
    reading: Mapping[str, Any] = field(default_factory=dict)  # keywords of `to_datasets`

    @classmethod
    def from_keywords(cls, given: Mapping[str, Any]) -> "Options":
        """Checked options from the keywords of `nerlib.train`."""
        known = {each.name for each in fields(cls)} - {"reading"}
        if unknown := set(given) - known - set(_READING):
            raise TypeError(f"train() has no keyword {min(unknown)!r}; choose from {', '.join(sorted(known))}")
        own = {name: _plain(name, value) for name, value in given.items() if name in known and value is not None}
        options = cls(**own, reading={name: given[name] for name in _READING if name in given})
        options._check()
        return options

    def weights_of(self, files: int) -> Sequence[float]:
        if self.weights is not None and len(self.weights) != files:
            raise NerlibError(
                f"--weights gives {len(self.weights)} for {files} data files; give one for each, in order"
            )
        return self.weights or [1.0] * files

    def _check(self) -> None:
        for name, choices in (("family", FAMILIES), ("algorithm", (*ALGORITHMS, None))):
            if getattr(self, name) not in choices:
                listed = ", ".join(filter(None, choices))
                raise NerlibError(f"{_flag(name)} {getattr(self, name)} is not known; choose from {listed}")
        for families, names in _ONLY_FOR.items():
            if self.family not in families:
                self._refuse(names, f"is for --family {', '.join(families)}, not {self.family}")
        if self.family in NEURAL:
            require_extra(f"--family {self.family}")
        if self.algorithm == "lbfgs" or (self.algorithm is None and self.is_penalised):
            self._refuse(("dropout", "rate", "damping", "swaps"), "is for --algorithm online, not L-BFGS")
        if self.start_from is not None:
            self._refuse(("template",), "cannot change the templates of the model that --from names")
        if self.dropout is not None and self.dropout >= 1:
            raise NerlibError(f"--dropout is {self.dropout:g}; give a share under 1, such as 0.3")
        for name, limit in _HIGHEST.items():
            if (value := getattr(self, name) or 0) > limit:
                raise NerlibError(f"{_flag(name)} is {value:,}; the limit is {limit:,}")

    @property
    def is_penalised(self) -> bool:
        return self.l1 is not None or self.l2 is not None

    def _refuse(self, names: Sequence[str], reason: str) -> None:
        for name in names:
            if getattr(self, name) is not None and getattr(self, name) is not False:
                raise NerlibError(f"{_flag(name)} {reason}; leave it out")


def _plain(name: str, value: Any) -> Any:
    """The value as a Python number, string or tuple."""
    if name == "weights":
        if not all(isinstance(each, Real) and 0 < float(each) <= 1000 for each in value):
            raise NerlibError(f"--weights is {value}; give numbers above 0 and up to 1000")
        return tuple(map(float, value))
    if name not in _LOWEST:
        return os.fspath(value) if isinstance(value, os.PathLike) else value
    whole = isinstance(_LOWEST[name], int)
    if not (isinstance(value, Integral if whole else Real) and _LOWEST[name] <= float(value) < math.inf):
        wanted = "above 0" if name in ("rate", "damping") else f"of {_LOWEST[name]:g} or more"
        raise NerlibError(f"{_flag(name)} is {value!r}; give a {'whole ' * whole}number {wanted}")
    return type(_LOWEST[name])(value)


def _flag(name: str) -> str:
    return "--from" if name == "start_from" else f"--{name.replace('_', '-')}"
