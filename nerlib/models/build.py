"""Rebuilds the default model: `python -m nerlib.models.build DATA OUTPUT`. README.md beside this describes the data."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path

import click
import numpy as np

from nerlib.crf.lattice import make_mask
from nerlib.dataset import Dataset
from nerlib.entities.scheme import Scheme
from nerlib.features.counting import merge_counts
from nerlib.features.templates import cue_lines, parse_templates
from nerlib.features.weights import TemplateWeights
from nerlib.formats.labelled import read_labelled
from nerlib.formats.model_file import write_model
from nerlib.model import Model
from nerlib.models.corpus import read_corpus
from nerlib.models.sentences import TYPES
from nerlib.segment.segmenter import Segmenter
from nerlib.text.fold import build_fold, fold_table
from nerlib.training.dev import DevSet
from nerlib.training.examples import Preparer, deal
from nerlib.training.online import Online, OnlineSettings
from nerlib.training.shrink import prune, quantise
from nerlib.training.survey import survey

TEMPLATE = Path(__file__).with_name("default.template")
DEV = ("news/dev.bio.gz", "wiki/simplified-dev.jsonl.gz", "wiki/traditional-dev.jsonl.gz")
SETTINGS = OnlineSettings(passes=3, rate=0.15, dropout=0.3)
RUNS = 8  # The mean of several short runs is better than one long one.
SHARDS = 16
MIN_COUNT = 2
MAX_FEATURES = 1_500_000


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def main(data: Path, output: Path) -> None:
    """Train the default model on the corpora in DATA, and write it to OUTPUT."""
    fold, scheme, dev = build_fold(), Scheme.bioes(TYPES), [read_labelled(data / name) for name in DEV]
    corpus = read_corpus(data, fold_table(fold))
    cues = find_cues(
        [corpus[name].dataset for name in ("wiki-simplified", "wiki", "traditional")],
        [corpus[name].dataset for name in ("news", "newspaper", "web-news")],
    )
    templates = parse_templates("\n".join([TEMPLATE.read_text("utf-8"), *cue_lines(cues)]), TEMPLATE.name)
    preparer, parts, labels = Preparer(templates, scheme, fold), list(corpus.values()), len(scheme.labels)
    index, counts = merge_counts([preparer.count(part) for part in parts], MIN_COUNT)
    shards = [preparer.encode(shard, index) for shard in deal(parts, SHARDS)]
    click.echo(f"{sum(len(shard.labels) for shard in shards):,} characters, {len(index):,} features")

    def run(seed: int) -> np.ndarray:
        start = np.zeros((index.row_count(labels), labels), np.float32)
        online = Online(start, make_mask(labels, np.float32, scheme.mask()), SETTINGS._replace(seed=seed))
        losses = [online.run_pass(shards) for _ in range(SETTINGS.passes)]
        click.echo(f"run {seed + 1} of {RUNS}: loss {losses[-1]:,.0f}")
        return online.weights / np.float32(RUNS)

    with ThreadPoolExecutor(2) as pool:
        network = TemplateWeights(index, sum(pool.map(run, range(RUNS)), np.array(0, np.float32)))
    network = quantise(prune(network, counts, MAX_FEATURES))
    weights = network.table * np.float32(network.scale)
    for name, dataset in zip(DEV, dev, strict=True):
        click.echo(f"{name}: F1 {100 * DevSet([dataset], preparer, network.index).f1(weights):.2f}")
    training = {
        "nerlib": version("nerlib"),
        "command": "python -m nerlib.models.build",
        "data": [survey(*part).describe() for part in parts],
    }
    # Users' text is less like the training data than news/dev is, so scores are calibrated on the harder sets.
    calibration = DevSet(dev[1:], preparer, network.index).calibration(weights)
    write_model(
        Model(scheme.labels, network, fold=fold, numeric=True, calibration=calibration, training=training), output
    )


def find_cues(encyclopaedic: Sequence[Dataset], news: Sequence[Dataset]) -> dict[str, int]:
    """Naive Bayes: for each common word, twice the log of how much likelier it is in encyclopaedias than in news."""
    segmenter = Segmenter()
    ours, theirs = (
        sum(
            (
                np.bincount(segmenter.segment(each.texts).entries + 1, minlength=segmenter.entry_count + 1)
                for each in group
            ),
            np.array(0),
        )[1:]
        for group in (encyclopaedic, news)
    )
    common, smoothing, most = 30, 5, 5
    ratios = ((ours + smoothing) / ours.sum()) / ((theirs + smoothing) / theirs.sum())
    sways = np.clip(np.rint(2 * np.log(ratios)), -most, most).astype(int)
    kept = np.flatnonzero((ours + theirs >= common) & (sways != 0))
    return dict(zip(segmenter.entries().take(kept).to_pylist(), sways[kept].tolist(), strict=True))


if __name__ == "__main__":
    main()
