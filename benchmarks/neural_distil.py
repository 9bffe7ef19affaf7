"""Distillation from 1,000 labelled sentences of news/train and the raw text of others. Long on a CPU."""

import json
import random
import sys
from pathlib import Path

import pyarrow.parquet as pq

import nerlib
from benchmarks.common import characters, parser, print_table, run, sample
from nerlib.dataset import Dataset
from nerlib.formats.labelled import read_labelled
from nerlib.text.codepoints import substrings


def texts_of(dataset: Dataset) -> list[str]:
    codes, bounds = dataset.texts
    return substrings(codes, bounds[:-1], bounds[1:]).to_pylist()


def write_gold(dataset: Dataset, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts_of(dataset)):
            spans = zip(*(each.tolist() for each in dataset.take([number]).entities), strict=True)
            entities = [{"start": start, "end": end, "type": dataset.types[kind]} for start, end, kind in spans]
            print(json.dumps({"text": text, "entities": entities}, ensure_ascii=False), file=file)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--work", type=Path, required=True, help="a folder; steps that it holds are not done again")
    options.add_argument("--characters", type=int, default=2_000_000, help="how much raw text to tag, at most")
    options.add_argument("--workers", default="1")
    arguments = options.parse_args()
    news, work = arguments.data / "news", arguments.work
    work.mkdir(parents=True, exist_ok=True)

    def make(name: str, *command: str | Path) -> Path:
        path = work / name
        if not (path.is_file() or (path / "_SUCCESS").exists()):
            done = run(sys.executable, "-m", "pipeline.cli", *command, "--output", path, "--workers", arguments.workers)
            print(done.output, file=sys.stderr)
        return path

    train = read_labelled(news / "train.bio.gz")
    chosen = sorted(random.Random(0).sample(range(len(train)), 100 if arguments.quick else 1000))
    gold, raw = work / "gold.jsonl", work / "raw.txt"
    write_gold(train.take(chosen), gold)
    others = texts_of(train.take(sorted(set(range(len(train))) - set(chosen))))
    others = sample(others, 10_000 if arguments.quick else arguments.characters)
    if not raw.exists():
        raw.write_text("\n".join(others) + "\n", encoding="utf-8")

    teacher = make("teacher.nerlib", "train", gold, "--family", "bert-crf")
    silver = make("silver", "tag", raw, "--model", teacher, "--scores")
    models = {"gold alone": make("alone.nerlib", "train", gold)}
    for least in ("0", "0.5", "0.9"):
        name = f"gold and silver, --min-confidence {least}"
        models[name] = make(f"student-{least}.nerlib", "train", gold, silver, "--min-confidence", least)

    def scores(path: Path) -> list[str]:
        return [f"{100 * nerlib.evaluate(news / f'{split}.bio.gz', path).f1:.1f}" for split in ("dev", "test")]

    tagged = characters(pq.read_table(silver, columns=["text"])["text"].to_pylist())
    print(f"{len(chosen):,} gold sentences; {tagged:,} characters labelled by the teacher\n")
    print_table(
        ["Fast model trained on", "dev F1", "test F1"], ([name, *scores(path)] for name, path in models.items())
    )


if __name__ == "__main__":
    main()
