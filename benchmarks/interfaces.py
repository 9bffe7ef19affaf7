"""Every interface on one sentence, on 4 KB and on a large input, and the tagger's on each genre.

The small inputs are from sets that no tuning for speed has used. The large one is silver, shuffled and repeated;
for what reads labelled columns or feature lists, it is news/train.
"""

import random
import shlex
import statistics
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import nerlib
from benchmarks.common import NERLIB, batches, characters, news, parser, print_table, rate, run, sample, seconds, silver
from benchmarks.toolkit import write_columns, write_sentences, write_template
from benchmarks.training_textbook import features, sequences
from nerlib.formats.labelled import read_labelled
from nerlib.text.codepoints import substrings

Call = Callable[[list[str]], Any]

_UNSEEN = ("resume/dev.bmes.gz", "weibo/dev.conll.gz", "wiki/traditional-dev.jsonl.gz", "news/test.bio.gz")
_SENTENCE, _FEW_KILOBYTES = 40, 1400  # characters
_TRIALS = 25
_COMMANDS = {
    "show": "show < {text} > /dev/null",
    "show --json": "show --json < {text} > /dev/null",
    "tag": "tag {text} --output {tagged} --overwrite",
    "query": "query {tagged}",
    "report": "report {tagged} --output {folder}/report.html",
    "eval": "eval {tagged}",
    "train": "train {columns} --output {folder}/model",
    "inspect": "inspect {folder}/model",
    "crf_learn": "crf_learn -m 50 {folder}/template {columns} {folder}/crfpp",
    "crf_test": "crf_test -m {folder}/crfpp -o /dev/null {columns}",
}


class Size(NamedTuple):
    trials: list[list[str]]  # each is used once
    columns: Path


def duration(taken: float) -> str:
    return f"{taken * 1e6:,.0f} µs" if taken < 0.01 else f"{taken * 1e3:.0f} ms" if taken < 0.1 else f"{taken:.2f} s"


def tagger_calls() -> dict[str, Call]:
    tagger = nerlib.load()

    def each(function: Callable[[str], Any]) -> Call:
        return lambda texts: deque(map(function, texts), maxlen=0)

    def batched(function: Call) -> Call:
        return lambda texts: deque(map(function, batches(texts)), maxlen=0) if len(texts) > 1000 else function(texts)

    return {
        "tag": each(tagger.tag),
        "tag_batch": batched(tagger.tag_batch),
        "annotate, with tokens and scores": batched(partial(tagger.annotate, tokens=True, scores=True)),
        "cut": each(nerlib.cut),
        "cut_batch": batched(nerlib.cut_batch),
    }


def tagging(sizes: list[Size], genres: dict[str, list[str]]) -> Iterator[list[str]]:
    for name, call in tagger_calls().items():
        call(["北京"])
        times = [statistics.median(seconds(call, texts) for texts in size.trials) for size in sizes]
        slowest, genre = min((characters(texts) / seconds(call, texts), genre) for genre, texts in genres.items())
        yield [f"`{name}`", *map(duration, times), f"{rate(slowest)}/s, {genre}"]


def training(sizes: list[Size]) -> Iterator[list[str]]:
    def timed(size: Size) -> dict[str, float]:
        rows = list(sequences(str(size.columns)))
        X, y = list(map(features, rows)), [[row[-1] for row in each] for each in rows]
        crf, tagger = nerlib.CRF(max_iterations=50), nerlib.load()
        calls = {
            "CRF.fit": lambda: crf.fit(X, y),
            "CRF.predict": lambda: crf.predict(X),
            "CRF.predict_single": lambda: list(map(crf.predict_single, X)),
            "nerlib.evaluate": lambda: nerlib.evaluate(size.columns, tagger),
            "nerlib.train": lambda: nerlib.train(size.columns),
            "nerlib.load": lambda: nerlib.load().tag("北京"),
        }
        repeats = 3 if len(size.trials) > 1 else 1  # The first loads kernels.
        return {name: min(seconds(call) for _ in range(repeats)) for name, call in calls.items()}

    times = list(map(timed, sizes))
    return ([f"`{name}`", *(duration(each[name]) for each in times)] for name in times[0])


def commands(sizes: list[Size], folder: Path) -> Iterator[list[str]]:
    write_template(folder / "template")

    def timed(size: Size) -> list[str]:
        paths = {"folder": folder, "text": folder / "text.txt", "tagged": folder / "tagged", "columns": size.columns}
        paths["text"].write_text("\n".join(size.trials[0]), encoding="utf-8")
        quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
        runs = [run("sh", "-c", f"exec {shlex.join(NERLIB)} {line.format(**quoted)}") for line in _COMMANDS.values()]
        return [f"{duration(each.seconds)}, {each.peak_bytes / 1e6:,.0f} MB" for each in runs]

    timed(sizes[1])  # Compiles the kernels.
    return ([f"`nerlib {name}`", *cells] for name, *cells in zip(_COMMANDS, *map(timed, sizes), strict=True))


def unseen_texts(data: Path) -> dict[str, list[str]]:
    read = {name.partition(".")[0]: read_labelled(data / name).texts for name in _UNSEEN}
    return {name: substrings(codes, bounds[:-1], bounds[1:]).to_pylist() for name, (codes, bounds) in read.items()}


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--megabytes", type=int, default=200, help="of the large input")
    options.add_argument("--parts", nargs="+", default=["tagging", "training", "commands"])
    arguments = options.parse_args()
    data, megabytes = arguments.data, 10 if arguments.quick else arguments.megabytes
    unseen, genres, shuffle = unseen_texts(data), silver(data), random.Random(0).shuffle
    small, large = ([" ".join(text.split()) for texts in each.values() for text in texts] for each in (unseen, genres))
    shuffle(small)
    shuffle(large)
    tag = nerlib.load().tag  # `eval` needs an entity.
    trials = (
        [[text] for text in small if len(text) == _SENTENCE and tag(text)],
        batches(small, _FEW_KILOBYTES)[:_TRIALS],
        [list(islice(cycle(large), int(megabytes * 1e6 * len(large) / len("\n".join(large).encode()))))],
    )
    labelled = (_SENTENCE, _FEW_KILOBYTES, 100_000 if arguments.quick else characters(news(data, "train")[0]))
    with tempfile.TemporaryDirectory() as name:
        sizes = [Size(each, Path(name, f"{tokens}.data")) for each, tokens in zip(trials, labelled, strict=True)]
        named = [
            each for each in zip(*news(data, "dev"), strict=True) if len(each[0]) == _SENTENCE and "B-PER" in each[1]
        ]
        write_sentences(named, sizes[0].columns, _SENTENCE)
        for size, tokens in zip(sizes[1:], labelled[1:], strict=True):
            write_columns(data, size.columns, tokens)
        header = ["Interface", "One sentence", "4 KB", "Large"]
        print(f"Large is {megabytes} MB of text, or {labelled[-1]:,} labelled characters.\n")
        if "tagging" in arguments.parts:
            genres = {genre: sample(texts, 500_000) for genre, texts in genres.items()}
            print_table([*header, "Slowest genre"], tagging(sizes, genres | unseen))
        if "training" in arguments.parts:
            print_table(header, training(sizes))
        if "commands" in arguments.parts:
            print_table(header, commands(sizes, Path(name)))


if __name__ == "__main__":
    main()
