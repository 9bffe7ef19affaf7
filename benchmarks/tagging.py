"""The tagger on one core against its peers: speed by genre, F1, the time for one sentence, and the cost of options."""

import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow.parquet as pq

import nerlib
from benchmarks.common import batches, characters, each_rate, news, parser, print_table, rate, sample, seconds, silver
from benchmarks.peers import Peer, entities, fastest_peer, textbook_recipe
from nerlib.entities.scoring import Counts
from nerlib.tagger import Tagger

WARM_UP = "李明2024年5月在北京花了30元。"
SENTENCE_LENGTH = 40
GAZETTEER_SIZE = 1_000_000
TURNS = 3


def speeds(
    tagger: Tagger, fastest: Peer, textbook: Peer, genres: dict[str, list[str]], size: int
) -> Iterator[list[str]]:
    """The peers are timed on samples, scaled to the whole genre. All take turns, and each one's median counts."""

    def turn(texts: list[str]) -> tuple[float, float, float]:
        ours = sum(seconds(tagger.tag_batch, batch) for batch in batches(texts))
        fast, slow = each_rate(fastest, sample(texts, size)), each_rate(textbook, sample(texts, size // 30))
        return ours, characters(texts) / fast, characters(texts) / slow

    def row(name: str, total: int, ours: float, fast: float, slow: float) -> list[str]:
        rates = [rate(total / each) for each in (ours, fast, slow)]
        return [name, f"{total:,}", *rates, f"{fast / ours:.1f}x", f"{slow / ours:.0f}x"]

    measured = []
    for genre, texts in genres.items():
        turns = [turn(texts) for _ in range(TURNS)]
        measured.append((characters(texts), *map(statistics.median, zip(*turns, strict=True))))
        yield row(genre, *measured[-1])
    yield row("all of silver", *map(sum, zip(*measured[1:], strict=True)))


def f1(tag: Peer, texts: list[str], tags: list[list[str]]) -> str:
    gold = {(at, *each) for at, labels in enumerate(tags) for each in entities(labels, range(len(labels) + 1))}
    types = {kind for *_, kind in gold}
    found = {(at, *each[:3]) for at, text in enumerate(texts) for each in tag(text) if each[2] in types}
    return f"{100 * Counts(len(gold), len(found), len(gold & found)).f1:.1f}"


def latency(tag: Peer, sentences: list[str]) -> str:
    return f"{1e6 * statistics.median(seconds(tag, sentence) for sentence in sentences):.0f} µs"


def write_gazetteer(data: Path, path: Path) -> None:
    """All the names in silver, so that matches are common, and pairs of them joined, which share their beginnings."""
    types = {}
    for genre in sorted((data / "silver").glob("*.parquet")):
        for row in pq.read_table(genre, columns=["text", "entities"]).to_pylist():
            types |= {row["text"][each["start"] : each["end"]]: each["type"] for each in row["entities"]}
    names, rng = [name for name in types if name.isalnum()], random.Random(0)
    types = {name: types[name] for name in names}
    while len(types) < GAZETTEER_SIZE:
        types.setdefault("".join(rng.choices(names, k=2)), "ORG")
    path.write_text("".join(f"{name}\t{kind}\n" for name, kind in types.items()), encoding="utf-8")


def option_costs(tagger: Tagger, data: Path, texts: list[str]) -> Iterator[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        write_gazetteer(data, Path(folder, "names.tsv"))
        start = time.perf_counter()
        listed = nerlib.load(gazetteer=Path(folder, "names.tsv"))
        loading = time.perf_counter() - start
    ways: dict[str, Callable[[list[str]], object]] = {
        "none": tagger.annotate,
        "scores": partial(tagger.annotate, scores=True),
        "tokens": partial(tagger.annotate, tokens=True),
        f"a gazetteer of {GAZETTEER_SIZE:,} names (loads in {loading:.1f} s)": listed.annotate,
    }
    for annotate in ways.values():
        annotate([WARM_UP])
    # The ways take turns, so that drift in the machine's speed falls on all alike.
    times = dict.fromkeys(ways, 0.0)
    for turn in batches(texts, 1_000_000):
        for name, annotate in ways.items():
            times[name] += sum(seconds(annotate, batch) for batch in batches(turn))
    for name, taken in times.items():
        yield [name, rate(characters(texts) / taken), f"{1 - times['none'] / taken:.0%}"]


def main() -> None:
    options = parser(__doc__).parse_args()
    tagger, fastest, textbook = nerlib.load(), fastest_peer(options.data), textbook_recipe(options.data)
    stacks = {"nerlib": tagger.tag, "fastest peer": fastest, "textbook recipe": textbook}
    for tag in (*stacks.values(), lambda text: tagger.tag_batch([text])):
        tag(WARM_UP)
    test = news(options.data, "test")
    genres = {"news/test": test[0], **silver(options.data)}
    if options.quick:
        genres = {genre: sample(texts, 250_000) for genre, texts in genres.items()}
    everything = [text for texts in genres.values() for text in texts]

    print(f"Characters a second, from Python strings, with the types {', '.join(tagger.types)}.\n")
    print_table(
        ["Text", "Characters", "tag_batch", "Fastest peer", "Textbook recipe", "To fastest", "To textbook"],
        speeds(tagger, fastest, textbook, genres, 50_000 if options.quick else 1_000_000),
    )
    sentences = [text for text in genres["newspaper"] + genres["web-news"] if len(text) == SENTENCE_LENGTH][:1000]
    print_table(
        ["Stack", "Entity F1 on news/test", f"One {SENTENCE_LENGTH}-character sentence (median)"],
        ([name, f1(tag, *test), latency(tag, sentences)] for name, tag in stacks.items()),
    )
    print_table(
        ["Option", "Characters a second", "Speed lost"],
        option_costs(tagger, options.data, sample(everything, 8_000_000)),
    )


if __name__ == "__main__":
    main()
