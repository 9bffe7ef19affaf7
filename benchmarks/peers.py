"""The stacks that nerlib is compared with. Each is trained on news/train once, kept in build/, and uses one core."""

import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TypeAlias

import jieba
import jieba.posseg
import pycrfsuite
import rjieba
from ltp_extension.perceptron import Algorithm, NERModel, NERTrainer

from benchmarks.common import news

Entity: TypeAlias = tuple[int, int, str]
Peer: TypeAlias = Callable[[str], list[Entity]]

MODELS = Path(__file__).parents[1] / "build" / "peers"
jieba.setLogLevel(logging.WARNING)


def textbook_recipe(data: Path) -> Peer:
    """jieba.posseg and python-crfsuite, with each character, its place in its word and its POS at -1, 0 and +1."""
    tagger = pycrfsuite.Tagger()
    tagger.open(_trained("textbook.crfsuite", _train_textbook, data))
    jieba.initialize()
    return lambda text: entities(tagger.tag(_features(text)), range(len(text) + 1))


def fastest_peer(data: Path) -> Peer:
    """rjieba.tag and the NER perceptron of ltp-extension, both in Rust. Its batch call is no faster on one core."""
    model = NERModel.load(_trained("perceptron.bin", _train_perceptron, data))

    def tag(text: str) -> list[Entity]:
        if not text:
            return []
        words, pos = zip(*rjieba.tag(text), strict=True)
        labels = model.predict(words, pos)
        return entities(labels, [0, *accumulate(map(len, words))]) if labels.count("O") < len(labels) else []

    return tag


def entities(labels: Iterable[str], bounds: Sequence[int]) -> list[Entity]:
    """From the BIO or BIOES labels of tokens that lie between `bounds`."""
    found: list[Entity] = []
    for index, label in enumerate(labels):
        if label != "O":
            start, kind = bounds[index], label[2:]
            if label[0] in "IE" and found and found[-1][1:] == (start, kind):
                start = found.pop()[0]
            found.append((start, bounds[index + 1], kind))
    return found


def _trained(name: str, train: Callable[[Path, Path], None], data: Path) -> str:
    if not (MODELS / name).exists():
        MODELS.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=MODELS) as folder:
            train(data, Path(folder, name))
            Path(folder, name).replace(MODELS / name)
    return str(MODELS / name)


def _features(text: str) -> list[list[str]]:
    rows = [("^", "^", "^")]
    for word, pos in jieba.posseg.cut(text):
        rows += [(character, place, pos) for character, place in zip(word, _places(len(word)), strict=True)]
    rows.append(("$", "$", "$"))
    return [
        [f"{offset}{column}={value}" for offset, row in enumerate(window) for column, value in enumerate(row)]
        for window in zip(rows, rows[1:], rows[2:], strict=False)
    ]


def _places(length: int) -> str:
    return "S" if length == 1 else f"B{'I' * (length - 2)}E"


def _train_textbook(data: Path, path: Path) -> None:
    trainer = pycrfsuite.Trainer(verbose=False)
    for text, tags in zip(*news(data, "train"), strict=True):
        trainer.append(_features(text), tags)
    trainer.set_params({"c1": 1.0, "c2": 1e-3, "max_iterations": 50, "feature.possible_transitions": True})
    trainer.train(str(path))


def _train_perceptron(data: Path, path: Path) -> None:
    labels = ["O", *(f"{place}-{kind}" for kind in ("PER", "LOC", "ORG") for place in "BIES")]
    trainer = NERTrainer(labels)
    trainer.algorithm, trainer.epoch, trainer.verbose = Algorithm("AP", 1), 10, False
    # The trainer keeps the epoch that does best on dev; given none, it would keep the first.
    for split, load in (("train", trainer.load_train_data), ("dev", trainer.load_eval_data)):
        lines = (" ".join(_labelled_words(text, tags)) for text, tags in zip(*news(data, split), strict=True))
        path.with_name(split).write_text("\n".join(lines), encoding="utf-8")
        load(str(path.with_name(split)))
    trainer.train().save(str(path))


def _labelled_words(text: str, tags: list[str]) -> Iterator[str]:
    """`word/pos/label`. An entity whose ends are not those of words cannot be learnt, and is left out."""
    words = rjieba.tag(text)
    places = {offset: index for index, offset in enumerate([0, *accumulate(len(word) for word, _ in words)])}
    labels = ["O"] * len(words)
    for start, end, kind in entities(tags, range(len(text) + 1)):
        if start in places and end in places:
            labels[places[start] : places[end]] = [f"{place}-{kind}" for place in _places(places[end] - places[start])]
    return (f"{word}/{pos}/{label}" for (word, pos), label in zip(words, labels, strict=True) if word.strip())
