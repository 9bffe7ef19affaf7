"""The default model's training data: which corpora, how much of each, and how much each counts."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from nerlib.dataset import Dataset
from nerlib.formats.labelled import read_labelled
from nerlib.models.cleaning import Mender, cap_repeats, strip_markup
from nerlib.models.sentences import Name, Sentence, dataset_to_sentences, sentences_to_dataset
from nerlib.text.fold import fold
from nerlib.training.examples import Part

WEIBO = {"PER.NAM": "PER", "LOC.NAM": "LOC", "GPE.NAM": "LOC", "ORG.NAM": "ORG"}
WEIBO |= {f"{kind}.NOM": "O" for kind in ("PER", "LOC", "GPE", "ORG")}
# CLUENER's places follow other conventions, so it is read as data that leaves LOC unlabelled.
CLUENER = {"name": "PER", "company": "ORG", "government": "ORG", "organization": "ORG"}
CLUENER |= dict.fromkeys(("address", "scene", "game", "book", "movie", "position"), "O")
CLUENER_DEV = 1000  # its last lines

WHOLE_GENRES = ("wiki", "traditional", "newspaper")  # These are nearest to the gold data, and none of them is left out.
LEAST_CONFIDENCE = 0.4
SHARE_WITHOUT_NAMES = 0.3
SHARE_OF_NOVELS = 0.3
WEIGHTS = {"news": 3, "wiki-simplified": 3, "wiki-traditional": 3, "weibo": 3, "cluener": 0.7, "made": 1}
WEIGHTS |= dict.fromkeys(WHOLE_GENRES, 2)
OTHER_SILVER_WEIGHT = 1


def read_corpus(data: Path, table: np.ndarray) -> dict[str, Part]:
    """Gold data, cleaned silver data and made sentences, by name, with their text folded by `table`."""

    def read(name: str, rename: dict[str, str] | None = None) -> Dataset:
        dataset = read_labelled(data / name, rename=rename)
        return replace(dataset, texts=dataset.texts._replace(codes=fold(dataset.texts.codes, table)), rows=None)

    cluener = read("cluener/train.json.gz", CLUENER)
    training_lines = np.arange(len(cluener) - CLUENER_DEV)
    sets = {
        "news": read("news/train.bio.gz"),
        "wiki-simplified": read("wiki/simplified-train.jsonl.gz"),
        "wiki-traditional": read("wiki/traditional-train.jsonl.gz"),
        "weibo": read("weibo/train.conll.gz", WEIBO),
        "cluener": cluener.take(training_lines),
    }
    silver = {path.stem: read(f"silver/{path.name}") for path in sorted((data / "silver").glob("*.parquet"))}

    gold = dataset_to_sentences(sets["news"])
    firms = dataset_to_sentences(read("cluener/train.json.gz").take(training_lines))
    brands = {text[start:end] for text, names in firms for start, end, kind in names if kind == "company"}
    brands |= {brand + shop for brand in brands for shop in ("商城", "官网")}
    chosen = {
        genre: list(cap_repeats(strip_markup(dataset_to_sentences(choose(genre, each)))))
        for genre, each in silver.items()
    }
    mender = Mender([sentence for sentences in chosen.values() for sentence in sentences], gold, brands)
    sets |= {genre: sentences_to_dataset(list(mender.mend(sentences)), genre) for genre, sentences in chosen.items()}
    sets["made"] = sentences_to_dataset(list(make_sentences(gold)), "made")
    return {name: Part(dataset, WEIGHTS.get(name, OTHER_SILVER_WEIGHT)) for name, dataset in sets.items()}


def choose(genre: str, dataset: Dataset) -> Dataset:
    """The sentences of a genre of silver that are worth learning from."""
    if genre in WHOLE_GENRES:
        return dataset
    dataset = dataset.confident(LEAST_CONFIDENCE)
    has_names = np.diff(np.searchsorted(dataset.entities.starts, dataset.texts.bounds)) > 0
    shares = np.where(has_names, 1, SHARE_WITHOUT_NAMES) * (SHARE_OF_NOVELS if genre == "novels" else 1)
    return dataset.take(np.flatnonzero(np.random.default_rng(0).random(len(dataset)) < shares))


def make_sentences(gold: Sequence[Sentence], count: int = 1500) -> Iterator[Sentence]:
    """What the corpora hardly have: names alone or in lists, and emoji and symbols beside them."""
    rng = random.Random(0)
    mentions = [(text[start:end], kind) for text, names in gold for start, end, kind in names if end - start > 1]
    pools = [sorted({mention for mention in mentions if mention[1] == kind}) for kind in ("LOC", "ORG", "PER", "PER")]
    symbols = [chr(code) for code in (*range(0x2190, 0x27C0), *range(0x1F300, 0x1FA00), 0xFFFD, 0x200B)]
    for _ in range(count):
        text, names, between = "", [], rng.choice([" ", " ", "  ", "/", "|", ",", rng.choice(symbols)])
        for name, kind in rng.sample(rng.choice(pools), rng.randint(1, 4)):
            text += between if text else ""
            names.append(Name(len(text), len(text) + len(name), kind))
            text += name
        yield Sentence(text, names)
    for text, names in rng.sample(gold, 2 * count):
        run = "".join(rng.choices(rng.sample(symbols, 2), k=rng.randint(1, 5)))
        at = rng.choice([0, len(text), *(name.start for name in names), *(name.end for name in names)])
        moved = [
            Name(start + len(run), end + len(run), kind) if start >= at else Name(start, end, kind)
            for start, end, kind in names
        ]
        yield Sentence(text[:at] + run + text[at:], moved)
