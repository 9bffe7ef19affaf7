"""The default model by domain: entity scores on PER, LOC and ORG, and how often its confident entities are right."""

import nerlib
from benchmarks.common import parser, print_table
from nerlib.dataset import Dataset
from nerlib.formats.labelled import read_labelled
from nerlib.models.corpus import CLUENER, CLUENER_DEV, WEIBO
from nerlib.models.sentences import TYPES, dataset_to_sentences
from nerlib.tagger import Tagger

CONFIDENT = 0.9


def row(name: str, dataset: Dataset, tagger: Tagger) -> list[str]:
    scores, sentences = nerlib.evaluate(dataset, tagger), dataset_to_sentences(dataset)
    found = tagger.annotate([sentence.text for sentence in sentences], scores=True)["entities"].to_pylist()
    right = [
        (each["start"], each["end"], each["type"]) in sentence.names
        for sentence, entities in zip(sentences, found, strict=True)
        for each in entities
        if each["score"] >= CONFIDENT
    ]
    shares = [scores.precision, scores.recall, scores.f1, *(scores.types[kind].f1 for kind in TYPES)]
    confident = f"{sum(right) / len(right):.1%} of {len(right):,}"
    return [name, f"{len(dataset.entities.starts):,}", *(f"{100 * share:.1f}" for share in shares), confident]


def main() -> None:
    data, tagger = parser(__doc__).parse_args().data, nerlib.load(types=TYPES)
    cluener = read_labelled(data / "cluener/train.json.gz", rename=CLUENER | {"address": "LOC", "scene": "LOC"})
    sets = {
        "news/test": read_labelled(data / "news/test.bio.gz"),
        "news/dev": read_labelled(data / "news/dev.bio.gz"),
        "wiki/simplified-dev": read_labelled(data / "wiki/simplified-dev.jsonl.gz"),
        "wiki/traditional-dev": read_labelled(data / "wiki/traditional-dev.jsonl.gz"),
        "cluener, last 1,000 lines": cluener.take(range(len(cluener) - CLUENER_DEV, len(cluener))),
        "weibo/dev": read_labelled(data / "weibo/dev.conll.gz", rename=WEIBO),
    }
    print_table(
        ["Data", "Entities", "Precision", "Recall", "F1", *TYPES, f"Right, of those scored {CONFIDENT} or more"],
        (row(name, dataset, tagger) for name, dataset in sets.items()),
    )


if __name__ == "__main__":
    main()
