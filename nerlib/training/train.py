"""`nerlib.train`: from labelled data to a model."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

from nerlib.crf.lattice import make_mask
from nerlib.dataset import Dataset
from nerlib.entities.scheme import Scheme
from nerlib.features.counting import merge_counts
from nerlib.features.templates import read_templates
from nerlib.features.weights import TemplateWeights
from nerlib.formats.labelled import to_datasets
from nerlib.formats.model_file import write_model
from nerlib.model import Model
from nerlib.summary import summarise
from nerlib.tagger import FilePath, Tagger
from nerlib.text.fold import build_fold
from nerlib.training import shrink
from nerlib.training.dev import DevSet
from nerlib.training.examples import Part, Preparer, deal
from nerlib.training.lbfgs import LbfgsSettings
from nerlib.training.online import Online, OnlineSettings
from nerlib.training.threads import fit_lbfgs

_SHARD_CHARACTERS = 1_000_000


def train(
    data: Any,
    output: FilePath | None = None,
    *,
    dev: Any = None,
    weights: Sequence[float] | None = None,
    template: FilePath = "default",
    algorithm: str = "online",
    l1: float = 0.0,
    l2: float = 0.0,
    max_iterations: int = 8,
    dropout: float = 0.3,
    rate: float = 0.1,
    min_count: int = 1,
    max_features: int | None = None,
    quantise: bool = False,
    workers: int | None = None,
    seed: int = 0,
    report: Callable[[str], None] = lambda line: None,
    **reading: Any,
) -> Tagger:
    datasets = to_datasets(data, **reading)
    held_out = [] if dev is None else to_datasets(dev, **(reading | {"min_confidence": 0.0}))
    report(summarise(datasets, held_out))
    preparer = Preparer(read_templates(str(template)), _scheme(datasets), build_fold())
    labels = len(preparer.scheme.labels)

    parts = [Part(*each) for each in zip(datasets, weights or [1.0] * len(datasets), strict=True)]
    dealt = deal(parts, 2 + sum(len(dataset.texts.codes) for dataset in datasets) // _SHARD_CHARACTERS)
    with ThreadPoolExecutor(workers or os.cpu_count()) as pool:
        index, counts = merge_counts(
            list(pool.map(preparer.count, (part for shard in dealt for part in shard))), min_count
        )
        shards = list(pool.map(partial(preparer.encode, index=index), dealt))
    dev_set = DevSet(held_out, preparer, index) if held_out else None

    def progress(iteration: int, objective: float, table: np.ndarray) -> None:
        report(f"{iteration:4}  loss {objective:,.1f}" + (f"  dev F1 {100 * dev_set.f1(table):.2f}" if dev_set else ""))

    table = np.zeros((index.row_count(labels), labels), np.float32)
    if algorithm == "lbfgs":
        mask = make_mask(labels, np.float64, preparer.scheme.mask())
        table = fit_lbfgs(shards, table, mask, LbfgsSettings(l1, l2, max_iterations), workers=workers, report=progress)
    else:
        online = Online(
            table,
            make_mask(labels, np.float32, preparer.scheme.mask()),
            OnlineSettings(max_iterations, rate, dropout, l1, l2, seed),
        )
        for iteration in range(1, max_iterations + 1):
            progress(iteration, online.run_pass(shards), online.weights)
        table = online.weights

    network = shrink.prune(TemplateWeights(index, table.astype(np.float32)), counts, max_features)
    network = shrink.quantise(network) if quantise else network
    calibration = (
        DevSet(held_out, preparer, network.index).calibration(network.table * network.scale) if held_out else (1.0, 0.0)
    )
    model = Model(preparer.scheme.labels, network, fold=preparer.fold, calibration=calibration)
    if output is not None:
        write_model(model, output)
    return Tagger(model)


def _scheme(datasets: Sequence[Dataset]) -> Scheme:
    if datasets[0].plain:
        return Scheme(
            sorted(
                {tag for dataset in datasets if dataset.rows for tag in dataset.rows.tags.unique().to_pylist()} - {"?"}
            )
        )
    return Scheme.bioes(sorted({name for dataset in datasets for name in dataset.types}))
