"""How long it takes to read labelled data, and to summarise it."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pyarrow.parquet as pq

from benchmarks.common import news, parser, print_table, rate, seconds
from nerlib.formats.labelled import read_labelled
from nerlib.summary import summarise


def write_inputs(data: Path, folder: Path, quick: bool) -> dict[str, Path]:
    """The news training set in four columns, the middle two being filler, and the silver corpus in two formats."""
    columns, lines = folder / "news.data", folder / "silver.jsonl"
    with columns.open("w", encoding="utf-8") as file:
        for text, tags in zip(*news(data, "dev" if quick else "train"), strict=True):
            print("".join(f"{token} B nr {tag}\n" for token, tag in zip(text, tags, strict=True)), file=file)
    parquet = data / "silver" / ("wiki.parquet" if quick else "")
    with lines.open("w", encoding="utf-8") as file:
        for batch in pq.read_table(parquet).to_batches():
            file.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in batch.to_pylist())
    return {"Four columns": columns, "Parquet": parquet, "JSON Lines": lines}


def measure(data: Path, inputs: dict[str, Path]) -> Iterator[list[str]]:
    dev = read_labelled(data / "news" / "dev.bio.gz")
    for name, path in inputs.items():
        dataset = read_labelled(path)  # This loads the kernels.
        size, reading = len(dataset.texts.codes), seconds(read_labelled, path)
        yield [name, f"{size:,}", f"{reading:.2f}", rate(size / reading), f"{seconds(summarise, [dataset], [dev]):.2f}"]


def main() -> None:
    options = parser(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rows = measure(options.data, write_inputs(options.data, Path(folder), options.quick))
        print_table(["Format", "Characters", "Reading (s)", "Characters a second", "Summary (s)"], rows)


if __name__ == "__main__":
    main()
