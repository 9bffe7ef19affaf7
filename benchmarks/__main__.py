"""Runs the benchmarks of tagging, one after another. docs/benchmarks.md lists the others."""

import subprocess
import sys

from benchmarks.common import parser

parser(__doc__).parse_args()
for name in ("segmentation", "tagging", "stages", "accuracy", "numeric", "startup", "interfaces", "pipeline"):
    print(f"## {name}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *sys.argv[1:]], check=True)
