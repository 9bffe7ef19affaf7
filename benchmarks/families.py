"""The accuracy of the CRF and its four relatives, and of the built-in templates."""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import nerlib
from benchmarks.common import parser, print_table
from nerlib.dataset import Dataset
from nerlib.formats.labelled import read_labelled

FAMILIES = {
    "Naive Bayes": {"family": "naive-bayes", "template": "textbook"},
    "HMM, of characters alone": {"family": "hmm"},
    "HMM": {"family": "hmm", "template": "textbook"},
    "Maximum entropy": {"family": "maxent", "template": "textbook"},
    "MEMM": {"family": "memm", "template": "textbook"},
    "CRF, by L-BFGS as the last two": {"template": "textbook", "l2": 0.1, "max_iterations": 100},
}


def read_training(path: Path, quick: bool) -> Dataset:
    dataset = read_labelled(path)
    return dataset.take(range(0, len(dataset), 20)) if quick else dataset


def without_pos(dataset: Dataset) -> Dataset:
    return replace(dataset, rows=dataset.rows._replace(columns=dataset.rows.columns[:1]))


def measure(train: Dataset, test: Dataset, **options: Any) -> list[str]:
    nerlib.train(train.take(range(50)), **options)  # This loads the kernels.
    start = time.perf_counter()
    tagger = nerlib.train(train, **options)
    seconds, scores = time.perf_counter() - start, nerlib.evaluate(test, tagger)
    shares = (scores.precision, scores.recall, scores.f1, scores.tags.weighted_f1)
    return [*(f"{100 * share:.2f}" for share in shares), f"{seconds:.1f}"]


def templates(data: Path, news: tuple[Dataset, Dataset], quick: bool) -> Iterator[list[str]]:
    yield ["textbook", "news/test", *measure(*news, template="textbook")]
    yield ["chinese-words", "news/test", *measure(*news, template="chinese-words")]
    spanish = read_training(data / "spanish" / "esp.train.gz", quick), read_labelled(data / "spanish" / "esp.testa.gz")
    yield ["alphabetic", "spanish/esp.testa", *measure(*spanish, template="alphabetic")]
    yield ["alphabetic, no POS", "spanish/esp.testa", *measure(*map(without_pos, spanish), template="alphabetic")]
    words = read_training(data / "pku" / "199801-tagged.txt.gz", quick)
    test = read_labelled(data / "pku" / "segmented-test.txt.gz", segmented=True)
    yield ["segmentation", "pku/segmented-test", *measure(words, test, template="segmentation")]


def main() -> None:
    options = parser(__doc__).parse_args()
    folder, columns = options.data / "news", ["Precision", "Recall", "F1", "F1 by tag", "Training (s)"]
    news = read_training(folder / "train.bio.gz", options.quick), read_labelled(folder / "test.bio.gz")
    print_table(["Template", "Test set", *columns], templates(options.data, news, options.quick))
    rows = ([name, *measure(*news, **settings)] for name, settings in FAMILIES.items())
    print_table(["Family, with the textbook template, on news/test", *columns], rows)


if __name__ == "__main__":
    main()
