"""Entity F1 of `nerlib.train` with no options, and of continuing from the default model on 200 sentences."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import nerlib
from benchmarks.common import NERLIB, parser, print_table, run
from nerlib.dataset import Dataset
from nerlib.formats.labelled import read_labelled, to_datasets
from nerlib.models.corpus import CLUENER_DEV

_FEW = 200
_AS_DEFAULT_TYPES = {
    "resume": {"NAME": "PER", "LOC": "LOC", "ORG": "ORG"},
    "weibo": {"PER.NAM": "PER", "LOC.NAM": "LOC", "GPE.NAM": "LOC", "ORG.NAM": "ORG"},
    "cluener": {
        "name": "PER",
        "address": "LOC",
        "scene": "LOC",
        "company": "ORG",
        "government": "ORG",
        "organization": "ORG",
    },
}

Sets = dict[str, tuple[Dataset, Dataset]]


def read_sets(data: Path) -> Sets:
    sets = {
        name: (read_labelled(data / name / f"train.{kind}.gz"), read_labelled(data / name / f"dev.{kind}.gz"))
        for name, kind in (("resume", "bmes"), ("weibo", "conll"))
    }
    cluener = read_labelled(data / "cluener/train.json.gz")
    train, dev = map(cluener.take, np.split(np.arange(len(cluener)), [-CLUENER_DEV]))
    return sets | {"cluener": (train, dev)}


def f1(dev: Dataset, tagger: "nerlib.Tagger") -> str:
    return f"{100 * nerlib.evaluate(dev, tagger).f1:.2f}" if set(dev.types) & set(tagger.types) else "-"


def with_no_options(sets: Sets) -> Iterator[list[str]]:
    """Training never sees the dev data."""
    for name, (train, dev) in sets.items():
        start = time.perf_counter()
        tagger = nerlib.train(train)
        taken = time.perf_counter() - start
        yield [name, f1(dev, tagger), f"{taken:.1f}"]


def continuing(sets: Sets, news: Dataset) -> Iterator[list[str]]:
    default = nerlib.load()
    cases = [(name, name, names) for name, names in _AS_DEFAULT_TYPES.items() if name in sets]
    for title, name, names in [*cases, ("resume, with TITLE alone marked", "resume", {"TITLE": "TITLE"})]:
        train, dev = to_datasets(sets[name], rename={old: names.get(old, "O") for old in sets[name][0].types})
        few = train.take(np.random.default_rng(0).permutation(len(train))[:_FEW])
        continued = nerlib.train(few, start_from="default")
        yield [
            title,
            f1(dev, default),
            f1(dev, nerlib.train(few)),
            f1(dev, continued),
            f1(news, default),
            f1(news, continued),
        ]


def at_size(data: Path, quick: bool) -> Iterator[list[str]]:
    """The command with no options, on gold news and then on all the silver data."""
    silver = data / "silver" / ("social.parquet" if quick else "")
    for name, path in {"news/train": data / "news/train.bio.gz", "silver": silver}.items():
        with tempfile.TemporaryDirectory() as folder:
            model = Path(folder, "model")
            taken = run(*NERLIB, "train", path, "--output", model)
            tagger = nerlib.load(model)
        characters = tagger.model.training["data"][0]["characters"]
        score = f1(read_labelled(data / "news/dev.bio.gz"), tagger)
        yield [name, f"{characters:,}", f"{taken.seconds:.0f}", f"{taken.peak_bytes / 1e9:.1f}", score]


def main() -> None:
    arguments = parser(__doc__).parse_args()
    header = ["Data", "Characters", "Seconds", "Peak GB", "news/dev F1"]
    print_table(header, at_size(arguments.data, arguments.quick))
    sets = read_sets(arguments.data)
    if arguments.quick:
        del sets["cluener"]
    print_table(["Data", "Dev F1", "Seconds"], with_no_options(sets))
    header = ["200 sentences of", "Default model", "Trained alone", "Continued", "news/dev before", "news/dev after"]
    print_table(header, continuing(sets, read_labelled(arguments.data / "news/dev.bio.gz")))


if __name__ == "__main__":
    main()
