"""What a round of L-BFGS costs: on one thread and two, on Beam's DirectRunner, and on ten times the data."""

import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.common import NERLIB, parser, print_table
from benchmarks.training import Iteration, follow
from nerlib.crf.encoded import flatten
from nerlib.crf.lattice import make_mask
from nerlib.dataset import Dataset
from nerlib.entities.scheme import Scheme
from nerlib.features.counting import merge_counts
from nerlib.features.templates import read_templates
from nerlib.formats.encoding import read_text
from nerlib.formats.labelled import read_labelled
from nerlib.text.fold import build_fold
from nerlib.training.compact import Compact, compact, shard_gradient
from nerlib.training.examples import Part, Preparer
from nerlib.training.lbfgs import Lbfgs, LbfgsSettings
from nerlib.training.scaling import rows_used
from nerlib.training.stored import size_of
from nerlib.training.sums import add_partials

_ITERATIONS, _MIN_COUNT = 35, 2


def cpu_seconds(function: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start


def train(*arguments: object, min_count: int = _MIN_COUNT, iterations: int = _ITERATIONS) -> list[Iteration]:
    with tempfile.TemporaryDirectory() as folder:
        command = (*NERLIB, "train", *arguments, "--output", Path(folder, "model"), "--l2", 0.5)
        return follow((*command, "--template", "default", "--min-count", min_count, "--max-iterations", iterations))


def time_rounds(*arguments: object) -> tuple[float, int]:
    """The seconds that an iteration takes, and the process's peak bytes."""
    seen = train(*arguments)
    # Beam reports a job's rounds at once, so start from the last line of the first job.
    first = next(at for at in range(3, len(seen)) if seen[at + 1].seconds - seen[at].seconds > 0.002)
    return (seen[-1].seconds - seen[first].seconds) / (len(seen) - 1 - first), seen[-1].peak_bytes


def rounds(tenth: Path, whole: Path, predicted: float) -> Iterator[list[str]]:
    """The cases take turns, as the machine's speed drifts, and each one's median counts."""
    cases = {
        "1 thread": (whole, "--workers", 1),
        "2 threads": (whole, "--workers", 2),
        "DirectRunner, 2 workers": (whole, "--workers", 2, "--runner", "DirectRunner"),
        "2 threads, a tenth of the data": (tenth, "--workers", 2),
        "2 threads, all of it in shards of the tenth's size": (whole, "--workers", 2, "--shards", 20),
    }
    times, peaks = np.median([[time_rounds(*case) for case in cases.values()] for _ in range(3)], axis=0).T
    one, two, beam, small, sharded = times
    ratios = [
        f"{one / predicted:.2f}x the cost model's g P + h W",
        f"{one / two:.2f}x the speed of 1 thread; {two / small:.1f}x the time of a tenth",
        f"{beam / two:.2f}x the time of 2 threads",
        "",
        f"{sharded / small:.1f}x the time of a tenth",
    ]
    for name, taken, ratio, peak in zip(cases, times, ratios, peaks, strict=True):
        yield [name, f"{taken:.3f}", ratio, f"{peak / 1e6:.0f}"]


def worker_memory(whole: Path) -> Iterator[list[object]]:
    """Copies of the data keep the weights and a shard's size the same, so only the corpus grows."""
    for copies in (1, 5, 10):
        path = whole.with_name("copies.bio")
        path.write_bytes((whole.read_bytes() + b"\n") * copies)
        options = ("--runner", "DirectRunner", "--workers", 1, "--shards", 4 * copies)
        seen = train(path, *options, min_count=_MIN_COUNT * copies, iterations=2)
        yield [copies, 4 * copies, f"{seen[-1].peak_bytes / 1e6:.0f}"]


def print_costs(dataset: Dataset) -> float:
    """The terms of the cost model in docs/training.md. Returns the seconds of a round on one core, by that model."""
    preparer = Preparer(read_templates("default"), Scheme.bioes(dataset.types), build_fold())
    index, labels = merge_counts([preparer.count(Part(dataset))], _MIN_COUNT).features, len(preparer.scheme.labels)
    mask, start = make_mask(labels, np.float64, preparer.scheme.mask()), np.zeros((index.row_count(labels), labels))
    optimiser, gradient = Lbfgs.starting_at(start, np.ones(1), LbfgsSettings()), flatten(start, np.float64)

    def add_gradient(own: Compact) -> float:
        return add_partials([shard_gradient(own, optimiser.point, mask)], gradient)

    rows, each_position = [], []
    for shards in (4, 16, 128):
        shard = preparer.encode([Part(dataset.take(np.arange(0, len(dataset), shards)))], index)
        own = compact(shard, rows_used(shard, *start.shape).rows)
        taken = min(cpu_seconds(add_gradient, own) for _ in range(3))
        each_position.append(taken / len(shard.labels))
        share = len(own.rows) / len(start)
        rows.append(
            [shards, f"{each_position[-1] * 1e9:.0f}", f"{share:.2f}", f"{size_of(shard) / len(shard.labels):.0f}"]
        )
    steps = []
    with ThreadPoolExecutor(1) as pool:
        while len(steps) < 12:  # The history fills.
            loss = add_gradient(own)
            steps.append(cpu_seconds(optimiser.advance, loss, gradient, pool))
    step, positions = float(np.median(steps[-5:])), len(dataset.texts.codes)
    print(f"P = {positions:,}; W = {start.size:,}; h = {step / start.size * 1e9:.1f} ns; ", end="")
    print(f"the optimiser's state is {size_of(optimiser) / start.size:.0f} bytes a weight\n")
    print_table(["Shards", "g, ns", "u", "A shard's bytes a position"], rows)
    return each_position[0] * positions + step


def write_every(source: Path, step: int, path: Path) -> Path:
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
        predicted = print_costs(read_labelled(whole))
        print_table(["L-BFGS", "Seconds an iteration", "Ratio", "Peak MB"], rounds(tenth, whole, predicted))
        print_table(["Copies of the data", "Shards", "Peak MB of one Beam worker"], worker_memory(whole))


if __name__ == "__main__":
    main()
