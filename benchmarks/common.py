"""What the benchmarks share: options, corpora, clocks and tables."""

import argparse
import gzip
import os
import random
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow.parquet as pq

NERLIB = (sys.executable, "-u", "-m", "pipeline.cli")
# A child's peak memory starts at its parent's, which may hold a corpus, so a small process goes between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
print("", time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024, sep="\\n")
"""


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with `--data` and `--quick`, to which a script may add."""
    options = argparse.ArgumentParser(description=description)
    options.add_argument("--data", type=Path, required=True, help="the folder that holds news/ and silver/")
    options.add_argument("--quick", action="store_true", help="run on small samples")
    return options


def silver(data: Path) -> dict[str, list[str]]:
    """The sentences of each genre."""
    paths = sorted((data / "silver").glob("*.parquet"))
    if not paths:
        raise SystemExit(f"{data} has no silver/*.parquet; check --data")
    return {path.stem: pq.read_table(path, columns=["text"])["text"].to_pylist() for path in paths}


def news(data: Path, split: str) -> tuple[list[str], list[list[str]]]:
    """The sentences of train, dev or test, and the BIO tags of their characters."""
    with gzip.open(data / "news" / f"{split}.bio.gz", "rt", encoding="utf-8") as file:
        sentences = [block.split("\n") for block in file.read().strip("\n").split("\n\n")]
    return ["".join(row[0] for row in rows) for rows in sentences], [[row[2:] for row in rows] for rows in sentences]


def characters(texts: Iterable[str]) -> int:
    return sum(map(len, texts))


def sample(texts: Sequence[str], size: int) -> list[str]:
    """A seeded choice of texts, in their order, with about `size` characters in all."""
    count = min(len(texts), max(1, len(texts) * size // characters(texts)))
    return [texts[index] for index in sorted(random.Random(0).sample(range(len(texts)), count))]


def batches(texts: list[str], size: int = 250_000) -> list[list[str]]:
    """Consecutive groups of about `size` characters."""
    count = max(1, len(texts) * size // characters(texts))
    return [texts[start : start + count] for start in range(0, len(texts), count)]


def seconds(function: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    """The wall time of one call."""
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def each_rate(function: Callable[[str], Any], texts: Sequence[str]) -> float:
    """Characters a second when `function` is called on each text and its result dropped."""
    return characters(texts) / seconds(deque, map(function, texts), maxlen=0)


class Run(NamedTuple):
    seconds: float
    peak_bytes: int  # of the largest single process
    output: str


def run(*command: str | Path, environment: dict[str, str] | None = None) -> Run:
    """Run a command, which must succeed. `output` has both of its streams."""
    measured = [sys.executable, "-c", _LAUNCHER, *command]
    variables = os.environ | (environment or {})
    done = subprocess.run(measured, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stdout}")
    output, taken, peak_bytes = done.stdout.rsplit("\n", 3)[:3]
    return Run(float(taken), int(peak_bytes), output)


def rate(per_second: float) -> str:
    return f"{per_second / 1e6:.2f} M" if per_second >= 1e6 else f"{per_second / 1e3:.1f} k"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, each row as soon as it is known."""
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
