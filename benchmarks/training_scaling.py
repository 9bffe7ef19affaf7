"""What a round of L-BFGS costs: on one thread and two, on Beam's DirectRunner, and on ten times the data."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import nerlib
from benchmarks.common import parser, print_table, seconds
from benchmarks.training import follow
from nerlib.dataset import Dataset
from nerlib.entities.scheme import Scheme
from nerlib.features.counting import merge_counts
from nerlib.features.templates import read_templates
from nerlib.formats.labelled import read_labelled
from nerlib.text.fold import build_fold
from nerlib.training.examples import Part, Preparer, deal
from nerlib.training.lbfgs import Lbfgs, LbfgsSettings
from nerlib.training.scaling import rows_used
from nerlib.training.stored import size_of
from nerlib.training.sums import shard_gradient

_ITERATIONS = 30  # Beam reports ten rounds at a time; the first ten are left out.


def time_rounds(*arguments: object) -> tuple[float, int]:
    """The seconds that an iteration takes, and the process's peak bytes."""
    with tempfile.TemporaryDirectory() as folder:
        command = (sys.executable, "-u", "-m", "pipeline.cli", "train", *arguments, "--output", Path(folder, "model"))
        seen = follow((*command, "--l2", 0.5, "--template", "default", "--max-iterations", _ITERATIONS))
    first = 9
    if "--runner" in arguments:  # The last line of the first job.
        first = next(at for at in range(len(seen)) if seen[at + 1].seconds - seen[at].seconds > 0.1)
    return (seen[-1].seconds - seen[first].seconds) / (len(seen) - 1 - first), seen[-1].peak_bytes


def rounds(train: Path) -> Iterator[list[str]]:
    beam = ("--workers", 2, "--runner", "DirectRunner")
    one, _ = time_rounds(train, "--workers", 1, "--shards", 4)
    two, peak = time_rounds(train, "--workers", 2, "--shards", 4)
    yield ["1 thread", f"{one:.3f}", "", ""]
    yield ["2 threads", f"{two:.3f}", f"{one / two:.2f}x the speed of 1 thread", f"{peak / 1e6:.0f}"]
    direct, peak = time_rounds(train, *beam, "--shards", 4)
    yield [
        "DirectRunner, 2 workers",
        f"{direct:.3f}",
        f"{direct / two:.2f}x the time of 2 threads",
        f"{peak / 1e6:.0f}",
    ]


def growth(tenth: Path, whole: Path) -> Iterator[list[str]]:
    small, peak = time_rounds(tenth, "--workers", 2, "--shards", 2)
    yield ["a tenth of the data, 2 shards", f"{small:.3f}", "", f"{peak / 1e6:.0f}"]
    large, peak = time_rounds(whole, "--workers", 2, "--shards", 20)
    yield ["all of it, 20 shards", f"{large:.3f}", f"{large / small:.1f}x the time of a tenth", f"{peak / 1e6:.0f}"]


def costs(dataset: Dataset) -> Iterator[list[str]]:
    """The terms of the cost model in docs/training.md, for one shard among several."""
    preparer = Preparer(read_templates("default"), Scheme.bioes(dataset.types), build_fold())
    model = nerlib.train(dataset.take(np.arange(50)), max_iterations=1).model
    index, labels, mask = (
        merge_counts([preparer.count(Part(dataset))]).features,
        len(model.labels),
        model.mask(np.float64),
    )
    optimiser = Lbfgs.starting_at(np.zeros((index.row_count(labels), labels)), np.ones(1), LbfgsSettings())
    weights = optimiser.weights.size
    for shards in (2, 16, 128):
        shard = preparer.encode(deal([Part(dataset)], shards)[0], index)
        rows, positions = rows_used(shard, *optimiser.shape).rows, len(shard.labels)
        partial = shard_gradient(shard, rows, optimiser.point, mask)
        taken = min(seconds(shard_gradient, shard, rows, optimiser.point, mask) for _ in range(3))
        by_weight = (f"{size_of(each) / weights:.2f}" for each in (optimiser.point, partial, optimiser))
        yield [
            str(shards),
            f"{weights:,}",
            f"{taken / positions * 1e9:.0f}",
            f"{size_of(shard) / positions:.0f}",
            *by_weight,
        ]


def write_every(source: Path, step: int, path: Path) -> Path:
    from nerlib.formats.encoding import read_text

    path.write_text("\n\n".join(read_text(source).strip("\n").split("\n\n")[::step]) + "\n", encoding="utf-8")
    return path


def main() -> None:
    arguments = parser(__doc__).parse_args()
    step = 20 if arguments.quick else 1
    with tempfile.TemporaryDirectory() as folder:
        whole, tenth = (
            write_every(arguments.data / "news/train.bio.gz", each, Path(folder, f"{each}.bio"))
            for each in (step, 10 * step)
        )
        header = ["Shards", "Weights", "Gradient, ns a position", "Shard, bytes a position"]
        print_table([*header, "Point, bytes a weight", "A shard's gradient", "State"], costs(read_labelled(whole)))
        print_table(
            ["L-BFGS", "Seconds an iteration", "Ratio", "Peak MB"],
            (row for rows in (rounds(whole), growth(tenth, whole)) for row in rows),
        )


if __name__ == "__main__":
    main()
