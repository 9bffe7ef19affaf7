"""Trained models side by side: entity F1 on news/test, characters a second of CPU time on one core, and size."""

import time
from pathlib import Path

import nerlib
from benchmarks.common import characters, news, parser, print_table, rate, sample
from nerlib.dataset import Dataset
from nerlib.formats.labelled import read_labelled

_WARM_UP_TEXTS = 100


def measure(path: Path, test: Dataset, texts: list[str]) -> list[str]:
    tagger = nerlib.load(path)
    tagger.tag_batch(texts[:_WARM_UP_TEXTS])
    start = time.process_time()
    tagger.tag_batch(texts)
    speed = characters(texts) / (time.process_time() - start)
    f1 = nerlib.evaluate(test, tagger).f1
    return [path.name, f"{100 * f1:.1f}", rate(speed), f"{path.stat().st_size / 1e6:.1f} MB"]


def main() -> None:
    options = parser(__doc__)
    options.add_argument("models", nargs="+", type=Path, help="model files that find PER, LOC and ORG")
    arguments = options.parse_args()
    test = read_labelled(arguments.data / "news" / "test.bio.gz")
    test = test.take(range(0, len(test), 20)) if arguments.quick else test
    texts = sample(news(arguments.data, "test")[0], 12_000 if arguments.quick else 60_000)
    print_table(
        ["Model", "F1", "Characters a second", "Size"], (measure(path, test, texts) for path in arguments.models)
    )


if __name__ == "__main__":
    main()
