"""Everything that is settled before the long work, and the steps that threads and Beam both take."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from importlib.metadata import version
from itertools import pairwise
from pathlib import PurePath
from typing import Any

import numpy as np

from nerlib.crf.lattice import Mask, make_mask
from nerlib.dataset import Dataset
from nerlib.entities.scheme import Scheme
from nerlib.errors import NerlibError
from nerlib.features.counting import Counts, merge_counts
from nerlib.features.fitting import fit_templates
from nerlib.features.index import TemplateIndex
from nerlib.features.templates import TemplateSet, read_templates
from nerlib.features.weights import TemplateWeights
from nerlib.formats.user_dict import read_user_dict
from nerlib.model import Model
from nerlib.segment.dictionary import UserWord
from nerlib.text.fold import build_fold
from nerlib.training import continuing, shrink
from nerlib.training.defaults import choose_settings, held_out_share, usual_template
from nerlib.training.dev import DevSet
from nerlib.training.examples import Part, Preparer
from nerlib.training.lbfgs import Lbfgs, LbfgsSettings
from nerlib.training.limits import require_labels, require_room
from nerlib.training.online import Online, OnlineSettings
from nerlib.training.options import Options
from nerlib.training.stored import digest
from nerlib.training.survey import Survey, label_names, sources
from nerlib.training.swapping import can_swap, swap_entities

_COPY_WEIGHT = 0.4
_SHOWN = (
    "template", "algorithm", "l1", "l2", "dropout", "rate", "damping", "swaps",
    "min_count", "max_iterations", "patience", "shards",
)  # fmt: skip


@dataclass(frozen=True)
class Inputs:
    """What the files that options name hold. They are read first, as they are small and may be wrong."""

    templates: TemplateSet | None
    user_words: tuple[UserWord, ...]
    base: Model | None

    @classmethod
    def read(cls, options: Options) -> "Inputs":
        return cls(
            None if options.template is None else read_templates(options.template),
            () if options.user_dict is None else tuple(read_user_dict(options.user_dict)),
            None if options.start_from is None else continuing.read_base(options.start_from),
        )

    def templates_for(self, surveys: Sequence[Survey], report: Callable[[str], None]) -> TemplateSet:
        templates = self.templates or read_templates(usual_template(surveys))
        return fit_templates(templates, [each.sample for each in surveys], self.user_words, report)


@dataclass(frozen=True)
class Plan:
    options: Any  # `Options`, with every choice made
    surveys: tuple[Survey, ...]
    preparer: Preparer
    base: Model | None
    held_share: float  # of the texts, to stand in for dev data
    identity: str  # Runs with the same identity give the same model.

    @classmethod
    def make(
        cls,
        options: Options,
        inputs: Inputs,
        surveys: Sequence[Survey],
        dev: Sequence[Survey],
        report: Callable[[str], None],
    ) -> "Plan":
        scheme, base = choose_scheme(surveys, dev, inputs.base), inputs.base
        chosen = choose_settings(options, surveys, has_dev=bool(dev))
        if base:
            templates, fold = continuing.weights_of(base).index.templates, base.fold
        else:
            templates, fold = inputs.templates_for(surveys, report), build_fold()
        preparer = Preparer(templates, scheme, fold, (*(base.user_words if base else ()), *inputs.user_words))
        share = held_out_share(surveys) if chosen.patience and not dev else 0.0
        contents = [each.digest for each in (*surveys, *dev)]
        identity = digest((record(chosen, surveys) | {"nerlib": None}, contents, preparer, base))
        return cls(chosen, tuple(surveys), preparer, base, share, identity)

    @cached_property
    def labels(self) -> int:
        return len(self.preparer.scheme.labels)

    def mask(self, dtype: type) -> Mask:
        return make_mask(self.labels, dtype, self.preparer.scheme.mask())

    def describe(self, index: TemplateIndex) -> str:
        types = self.preparer.scheme.types
        lines = [
            f"{each.source} does not label {', '.join(missing)}: it is taken to say nothing of them"
            for each in self.surveys
            if (missing := [name for name in types if name not in each.names])
        ]
        if self.held_share:
            lines.append(f"Holding out {self.held_share:.1%} of the texts as dev data")
        settings = [f"{name.replace('_', '-')} {value}" for name in _SHOWN if (value := getattr(self.options, name))]
        return "\n".join([*lines, f"{len(index):,} features, {self.labels} labels; {', '.join(settings)}"])

    def hold_out(self, part: Part) -> tuple[Part, Part]:
        """The texts to train on, and those to score. Their content decides, so copies of a text stay together."""
        dataset, (codes, bounds) = part.dataset, part.dataset.texts
        hashes = np.array([zlib.crc32(codes[start:end].data) for start, end in pairwise(bounds.tolist())])
        held = hashes < self.held_share * 2**32
        kept, left_out = (part._replace(dataset=dataset.take(np.flatnonzero(side))) for side in (~held, held))
        return kept, left_out

    def swapped_copies(self, parts: Sequence[Part]) -> list[Part]:
        """They teach the features that the real data has, and add none."""
        random = np.random.default_rng(self.options.seed)
        return [
            Part(swap_entities(dataset, random), weight * _COPY_WEIGHT)
            for dataset, weight in list(parts) * (self.options.swaps or 0)
            if can_swap(dataset)
        ]

    def select_features(self, counts: Sequence[Counts]) -> Counts:
        """The features that pass the cut-off, and all those of the model that is continued."""
        old = [continuing.counts_of(self.base, self.options.min_count)] if self.base else []
        features = merge_counts([*old, *counts], self.options.min_count)
        if not len(features.features):
            raise NerlibError(
                f"{sources(self.surveys)}: no feature occurs often enough; check --template and --min-count"
            )
        self.require_room(features.features)
        return features

    def require_room(self, index: TemplateIndex, longest: int = 1, threads: int = 1) -> None:
        """`longest` is the most positions in a sequence."""
        steps = longest if index.singles < len(index) else 1
        rows = index.row_count(self.labels)
        require_room(rows, self.labels, steps, threads, sources(self.surveys), self.options.algorithm)

    def start_lbfgs(self, index: TemplateIndex, scales: np.ndarray) -> Lbfgs:
        """`scales` is what `choose_scales` gives."""
        settings = LbfgsSettings(self.options.l1, self.options.l2, self.options.max_iterations)
        scales = scales * self._trainable(index)
        return Lbfgs.starting_at(self._start(index), scales, settings, anchored=self.base is not None)

    def start_online(self, index: TemplateIndex, passes: int) -> Online:
        options = self.options
        settings = OnlineSettings(
            passes, options.rate, options.dropout, options.l1, options.l2, options.seed, options.damping
        )
        stiffness = continuing.stiffness(self.base, index, self.labels) if self.base else 0.0
        stiffness = np.where(self._trainable(index), stiffness, np.inf)
        return Online(self._start(index), self.mask(np.float32), settings, stiffness=stiffness)

    def make_network(self, features: Counts, weights: np.ndarray) -> TemplateWeights:
        network = TemplateWeights(features.features, weights.astype(np.float32, copy=False))
        network = shrink.prune(network, features.counts, self.options.max_features)
        return shrink.quantise(network) if self.options.quantise else network

    def calibrate(self, network: TemplateWeights, dev: Sequence[Dataset]) -> tuple[float, float]:
        if not dev or self.preparer.scheme.plain:
            return self.base.calibration if self.base else (1.0, 0.0)
        return DevSet(dev, self.preparer, network.index).calibration(network.table * network.scale)

    def make_model(self, network: TemplateWeights, calibration: tuple[float, float], iterations: int) -> Model:
        return Model(
            self.preparer.scheme.labels,
            network,
            fold=self.preparer.fold,
            user_words=self.preparer.user_words,
            numeric=bool(self.base and self.base.numeric),
            calibration=calibration,
            training=record(self.options, self.surveys) | {"iterations": iterations},
        )

    def _start(self, index: TemplateIndex) -> np.ndarray:
        if self.base:
            return continuing.old_weights(self.base, index, self.labels)
        return np.zeros((index.row_count(self.labels), self.labels), np.float32)

    def _trainable(self, index: TemplateIndex) -> np.ndarray:
        return index.by_row(np.ones(len(index), bool), self.labels, index.templates.has_transitions)[:, np.newaxis]


def choose_scheme(surveys: Sequence[Survey], dev: Sequence[Survey], base: Model | None = None) -> Scheme:
    names, plain = label_names(surveys), surveys[0].plain
    if dev:
        label_names(dev)
        label_names([*surveys, *dev])
    if base:
        names = continuing.extend_names(base, names, plain, sources(surveys))
    if dev and not any(name in names for each in dev for name in each.names):
        raise NerlibError(
            f"{sources(dev)}: the dev data has none of the training data's types; give others, or --rename"
        )
    require_labels(len(names) if plain else 1 + 4 * len(names), sources(surveys))
    return Scheme(names) if plain else Scheme.bioes(names)


def record(options: Options, surveys: Sequence[Survey]) -> dict[str, Any]:
    """How a model was trained. It has no time and no folder, so the same command gives the same file anywhere."""
    settings = asdict(replace(options, weights=None))
    settings |= settings.pop("reading")
    for name in ("template", "user_dict", "start_from", "encoder"):
        settings[name] = settings[name] and PurePath(settings[name]).name
    chosen = {name: value for name, value in settings.items() if value}
    return {"nerlib": version("nerlib"), **chosen, "data": [each.describe() for each in surveys]}
