"""How long commands take on one sentence, beside a script that only imports numba and pyarrow and calls a kernel."""

import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.common import NERLIB, parser, print_table, run

SENTENCE = "李明2024年5月在北京花了30元。"
FLOOR = """
import numba, pyarrow

@numba.njit(cache=True)
def double(number):
    return 2 * number

double(1)
"""


def main() -> None:
    repeats = 2 if parser(__doc__).parse_args().quick else 7
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cache = {"NERLIB_CACHE": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": ""}
        (folder / "floor.py").write_text(FLOOR)
        (folder / "text.txt").write_text(SENTENCE, encoding="utf-8")
        commands = {
            "`nerlib show`": (*NERLIB, "show", SENTENCE),
            "the bare script": (sys.executable, folder / "floor.py"),
            "`nerlib --help`": (*NERLIB, "--help"),
            "`nerlib tag`": (*NERLIB, "tag", folder / "text.txt", "--output", folder / "out", "--overwrite"),
            "`nerlib query`": (*NERLIB, "query", folder / "out"),
        }
        first = {name: run(*command, environment=cache) for name, command in commands.items()}
        later = [{name: run(*command, environment=cache) for name, command in commands.items()} for _ in range(repeats)]
    print("The commands share one cache, which is empty before the first.\n")
    print_table(
        ["Command", "First run", "Later runs (median)", "Peak memory"],
        (
            [
                name,
                f"{first[name].seconds:.1f} s",
                f"{statistics.median(each[name].seconds for each in later):.2f} s",
                f"{later[-1][name].peak_bytes / 1e6:.0f} MB",
            ]
            for name in commands
        ),
    )


if __name__ == "__main__":
    main()
