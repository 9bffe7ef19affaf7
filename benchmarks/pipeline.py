"""`nerlib tag` from start to end, and TagEntities. Inputs repeat silver, shuffled once, to reach their size."""

import csv
import io
import json
import random
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

import nerlib
from benchmarks.common import NERLIB, characters, parser, print_table, rate, run, seconds, silver
from pipeline.reading.framing import RECORD_LIMIT

Row = tuple[str, str, str, str]
_BATCH = 20_000


class Tagged(NamedTuple):
    seconds: float
    speed: float  # characters a second
    peak_bytes: int

    def row(self, case: str, comparison: str = "") -> Row:
        return case, f"{self.seconds:.1f} s, {rate(self.speed)}/s", f"{self.peak_bytes / 1e6:,.0f} MB", comparison


class Bench:
    def __init__(self, texts: list[str], folder: Path, sizes: list[int], quick: bool) -> None:
        self.texts, self.folder, self.sizes, self.quick = texts, folder, sizes, quick
        self._tagger = nerlib.load()
        self._batches = [pa.array(texts[start : start + _BATCH]) for start in range(0, len(texts), _BATCH)]
        self._tagger.tag_batch(["北京"])

    def one_core(self) -> float:
        """The rate of `tag_batch` just now, as a machine's speed drifts."""
        return characters(self.texts) / sum(seconds(self._tagger.tag_batch, batch) for batch in self._batches)

    def scale(self) -> Iterator[Row]:
        peaks = []
        for size in self.sizes:
            path = self.write("scale.txt", size)
            before, tagged, after = self.one_core(), self.tag(path), self.one_core()
            peaks.append(tagged.peak_bytes)
            memory = f"; memory {peaks[-1] / peaks[0]:.2f}x the first size's" if len(peaks) > 1 else ""
            yield tagged.row(f"text, {size:,} MB", f"{2 * tagged.speed / (before + after):.2f}x one core{memory}")
            again = self.tag(path, resume=True)
            yield "the same command again", f"{again.seconds:.1f} s", f"{again.peak_bytes / 1e6:,.0f} MB", ""

    def options(self) -> Iterator[Row]:
        """They take three turns with the plain job, and each one's median counts."""
        path, names = self.write("a.txt", self.sizes[0]), ("--tokens", "--scores")
        turns = [[self.tag(path), *(self.tag(path, name) for name in names)] for _ in range(3)]
        plain, *others = (sorted(runs)[1] for runs in zip(*turns, strict=True))
        for name, tagged in zip(names, others, strict=True):
            yield tagged.row(f"{name}, {self.sizes[0]:,} MB", f"{tagged.seconds / plain.seconds - 1:+.0%} time")

    def formats(self) -> Iterator[Row]:
        size = min(self.sizes[0], 200)
        text = self.write("a.txt", size)
        names = ["a.jsonl", "a.json", "a.csv", "a.tsv", "a.parquet", "a.txt.gz", "a.txt.zst", "a.txt.bz2"]
        for name in [*names, "gb18030.txt", "utf-16.txt", "paragraphs.txt"]:
            options = ["--document", "paragraph"] if name == "paragraphs.txt" else []
            self.tag(self.write(name, 0), *options)  # compiles the format's kernels
            path = self.write(name, size)
            plain, tagged = self.tag(text), self.tag(path, *options)
            path.unlink()
            yield tagged.row(name.removeprefix("a."), f"{tagged.speed / plain.speed:.0%} of text's speed")

    def gzip(self) -> Iterator[Row]:
        path = self.write("a.txt.gz", self.sizes[0])
        one, two = (self.tag(path, "--workers", workers) for workers in "12")
        yield two.row(f"one gzip file, {self.sizes[0]:,} MB of text", f"{two.speed / one.speed:.2f}x one worker")

    def limit(self) -> Iterator[Row]:
        text = "".join(self.texts).encode()
        path = self.folder / "limit.txt"
        path.write_bytes((text * (RECORD_LIMIT // len(text) + 1))[:RECORD_LIMIT].decode(errors="ignore").encode())
        yield self.tag(path).row("one record of 64 MB")
        yield self.tag(path, "--tokens", "--scores").row("the same with --tokens --scores")

    def small(self) -> Iterator[Row]:
        count = 5000 if self.quick else 50_000
        for kind in ("txt", "jsonl"):
            (folder := self.folder / f"small-{kind}").mkdir()
            for number in range(count):
                texts = self.texts[10 * number : 10 * number + 10]
                (folder / f"{number}.{kind}").write_text(_as_text(kind, texts, 0), encoding="utf-8")
            tagged, again = self.tag(folder), self.tag(folder, resume=True)
            yield tagged.row(f"{count:,} .{kind} files of 10 lines", f"again: {again.seconds:.1f} s")

    def transform(self) -> Iterator[Row]:
        import apache_beam as beam
        from apache_beam.runners.portability.fn_api_runner import FnApiRunner

        from pipeline.tagging import TagEntities

        def tag() -> None:
            with beam.Pipeline(FnApiRunner()) as pipeline:
                # The strings come from an earlier step of the same stage, as they do from a source.
                strings = pipeline | beam.Create([str(path)]) | beam.FlatMap(_read_lines)
                strings | TagEntities()

        path = self.write("lines.txt", 0)
        tag()
        path.write_text("\n".join(self.texts), encoding="utf-8")
        speed = characters(self.texts) / seconds(tag)
        yield "TagEntities on strings, one core", f"{rate(speed)}/s", "", f"{speed / self.one_core():.2f}x one core"

    def tag(self, path: Path, *options: str, resume: bool = False) -> Tagged:
        output = self.folder / "output"
        if not resume:
            shutil.rmtree(output, ignore_errors=True)
        took, peak_bytes, _ = run(*NERLIB, "tag", path, "--output", output, *options)
        count = json.loads((output / "_manifest.json").read_bytes())["totals"]["characters"]
        return Tagged(took, count / took, peak_bytes)

    def write(self, name: str, megabytes: int) -> Path:
        """A file with about that much text, as UTF-8. Formats with fields have three besides the text."""
        path, (stem, kind, *_) = self.folder / name, name.split(".")
        count = max(int(megabytes * 1e6 * len(self.texts) / len("\n".join(self.texts).encode())), 1)
        batches = (
            (first, [self.texts[number % len(self.texts)] for number in range(first, min(first + _BATCH, count))])
            for first in range(0, count, _BATCH)
        )
        if kind == "parquet":
            with pq.ParquetWriter(path, pa.Table.from_pylist(_records([""], 0)).schema) as writer:
                for first, texts in batches:
                    writer.write_table(pa.Table.from_pylist(_records(texts, first)))
            return path
        encoding = {"gb18030": "gb18030", "utf-16": "utf-16-le"}.get(stem, "utf-8")
        with pa.output_stream(path) as file:
            for first, texts in batches:
                file.write(_as_text("paragraphs" if stem == "paragraphs" else kind, texts, first).encode(encoding))
            file.write(b"]" if kind == "json" else b"")
        return path


def _read_lines(path: str) -> list[str]:
    return Path(path).read_text(encoding="utf-8").split("\n")


def _records(texts: list[str], first: int) -> list[dict]:
    return [
        {"number": n, "text": text, "site": f"site{n % 7}", "day": "2024-03-05"} for n, text in enumerate(texts, first)
    ]


def _as_text(kind: str, texts: list[str], first: int) -> str:
    if kind in ("txt", "paragraphs"):
        return "".join(text + ("\n" if kind == "txt" else "\n\n") for text in texts)
    records = _records(texts, first)
    if kind == "jsonl":
        return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    if kind == "json":
        return ("," if first else "[") + json.dumps(records, ensure_ascii=False)[1:-1]
    rows = ([] if first else [list(records[0])]) + [list(map(str, record.values())) for record in records]
    if kind == "tsv":
        return "".join("\t".join(row) + "\n" for row in rows)
    file = io.StringIO()
    csv.writer(file).writerows(rows)
    return file.getvalue()


def main() -> None:
    cases = ["scale", "options", "formats", "gzip", "limit", "small", "transform"]
    options = parser(__doc__)
    options.add_argument("--cases", nargs="+", choices=cases, default=cases)
    options.add_argument("--megabytes", nargs="+", type=int, help="input sizes (default: 500); try 500 2000 5000")
    arguments = options.parse_args()
    texts = [" ".join(text.split()) for genre in silver(arguments.data).values() for text in genre]
    random.Random(0).shuffle(texts)
    with tempfile.TemporaryDirectory() as folder:
        sizes = arguments.megabytes or [50 if arguments.quick else 500]
        bench = Bench(texts[: 200_000 if arguments.quick else None], Path(folder), sizes, arguments.quick)
        bench.tag(bench.write("a.txt", 0), "--tokens", "--scores")  # compiles the kernels
        print(f"One core of `tag_batch`: {rate(bench.one_core())} characters a second. Job times include start-up.\n")
        rows = (row for case in arguments.cases for row in getattr(bench, case)())
        print_table(["Case", "Time, characters", "Peak memory", "Compared"], rows)


if __name__ == "__main__":
    main()
