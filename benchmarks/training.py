"""Training beside CRF++, Wapiti and python-crfsuite: from a column file to within 0.1% of the optimum, on two cores."""

import math
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.common import NERLIB, characters, news, parser, print_table
from benchmarks.toolkit import write_columns

_NEAR = 1.001
_GOALS = {"CRF++": 10, "Wapiti": 5, "python-crfsuite": 5}  # times our time
_OBJECTIVE = re.compile(r"(?:obj=|loss )([\d,.]+)")
_WAPITI = "train --nthread 2 --rho1 0 --rho2 1 --stopeps 0 --stopwin 0"  # the objective of crf_learn -c 1
_TEXTBOOK = (sys.executable, "-u", "-m", "benchmarks.training_textbook")


class Iteration(NamedTuple):
    seconds: float  # since the process started
    objective: float
    peak_bytes: int  # so far


def follow(command: Sequence[object], stop: Callable[[list[Iteration]], bool] = lambda _: False) -> list[Iteration]:
    """Run a trainer until it ends or `stop` is true, noting each line that gives its objective. Linux only."""
    start, seen, lines, peak = time.perf_counter(), [], [], 0
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as child:
        for line in child.stdout or ():
            lines.append(line)
            if match := _OBJECTIVE.search(line):
                if memory := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text()):
                    peak = int(memory[1]) << 10
                seen.append(Iteration(time.perf_counter() - start, float(match[1].replace(",", "")), peak))
                if stop(seen):
                    child.kill()
                    return seen
    if child.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{''.join(lines)}")
    return seen


def race(
    problem: str, ours: Sequence[object], peers: dict[str, Sequence[object]], stop_early: bool
) -> Iterator[list[str]]:
    """The optimum is where our own run converges."""

    def row(name: str, iterations: int, last: Iteration, note: str) -> list[str]:
        ratio = f"{last.seconds / near.seconds:.1f}x"
        return [problem, name, str(iterations), f"{last.seconds:.1f}", ratio, f"{last.peak_bytes / 1e6:.0f}", note]

    run = follow(ours)
    target = run[-1].objective * _NEAR
    count, near = next((count, each) for count, each in enumerate(run, 1) if each.objective <= target)
    yield row("nerlib", count, near, f"optimum {run[-1].objective:,.1f}")
    for name, command in peers.items():
        limit = _GOALS[name] * near.seconds if stop_early else math.inf
        seen = follow(command, lambda seen, limit=limit: seen[-1].objective <= target or seen[-1].seconds > limit)
        last = seen[-1]
        yield row(name, len(seen), last, "" if last.objective <= target else f"stopped short, at {last.objective:,.1f}")


def main() -> None:
    options = parser(__doc__)
    options.add_argument("--template", type=Path, required=True, help="CRF++ templates for the three columns")
    options.add_argument("--crf-learn", type=Path, help="CRF++'s program; skipped if absent")
    options.add_argument("--wapiti", type=Path, help="Wapiti's program; skipped if absent")
    options.add_argument("--stop-early", action="store_true", help="stop a peer once it is as far behind as our goal")
    arguments = options.parse_args()

    with tempfile.TemporaryDirectory() as name:
        folder, template = Path(name), arguments.template
        # Wapiti tags its dev file, or else all the data, at each iteration.
        train, tiny = folder / "train.data", folder / "tiny.data"
        write_columns(arguments.data, tiny, 300)
        write_columns(
            arguments.data, train, 70_000 if arguments.quick else characters(news(arguments.data, "train")[0])
        )
        crf_learn = ("-p", 2, "-e", 1e-7, template, train, folder / "model")
        wapiti = (*_WAPITI.split(), "-d", tiny, "-p", template, train, folder / "model")
        programs = {"CRF++": (arguments.crf_learn, *crf_learn), "Wapiti": (arguments.wapiti, *wapiti)}
        peers = {name: command for name, command in programs.items() if command[0] and command[0].exists()}
        for command in ((*NERLIB, "crf_learn", template, tiny, folder / "model"), (*_TEXTBOOK, "nerlib", tiny)):
            follow(command)  # Compiles the kernels.

        def rows() -> Iterator[list[str]]:
            yield from race("template, L2", (*NERLIB, "crf_learn", *crf_learn), peers, arguments.stop_early)
            crfsuite = {"python-crfsuite": (*_TEXTBOOK, "python-crfsuite", train)}
            yield from race("textbook, L1", (*_TEXTBOOK, "nerlib", train), crfsuite, arguments.stop_early)

        print_table(["Problem", "Trainer", "Iterations", "Seconds", "Against nerlib", "Peak MB", "Note"], rows())
    if skipped := set(programs) - set(peers):
        print(f"Skipped, for want of the program: {', '.join(sorted(skipped))}")


if __name__ == "__main__":
    main()
