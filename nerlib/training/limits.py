"""Refusing at the start a training that could not finish."""

import os
import tempfile
from pathlib import Path

from nerlib.errors import NerlibError
from nerlib.formats.model_file import MAX_LABELS
from nerlib.memory import usable_memory

_MOST_ROWS = 2**32  # Rows of weights are numbered in 32 bits.


def require_labels(labels: int, source: str) -> None:
    if labels > MAX_LABELS:
        raise NerlibError(
            f"{source}: {labels:,} labels, and the limit is {MAX_LABELS:,}; check which column holds the labels"
        )


def require_room(rows: int, labels: int, steps: int, threads: int, source: str, algorithm: str = "lbfgs") -> None:
    """`rows` is those of the weights, and `steps` how many transition matrices the longest sequence needs."""
    require_labels(labels, source)
    width = -(-labels // 16) * 16
    # Online: weights beside squared gradients, and three copies. L-BFGS: its own tables, and float64 gradients.
    row_bytes = 8 * width + 12 * labels if algorithm == "online" else labels * (48 + 8 * (1 + threads))
    needed, memory = rows * row_bytes + threads * steps * labels * width * 32, usable_memory()
    if needed > memory or rows > _MOST_ROWS:
        raise NerlibError(
            f"{source}: training {rows * labels:,} weights for {labels} labels needs about {needed / 2**30:,.1f} GB, "
            f"and there are {memory / 2**30:.1f} GB; raise the cut-off for rare features, or use fewer labels, "
            "a plain B in place of B templates with cells, or shorter sequences"
        )


def require_writable(output: Path, inputs: list[str]) -> None:
    if output.is_dir():
        raise NerlibError(f"{output}: is a folder; give the name of a file for the model")
    if output.exists() and any(os.path.exists(path) and output.samefile(path) for path in inputs):
        raise NerlibError(f"{output}: the model would overwrite one of its own inputs; give another output")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise NerlibError(f"{output}: cannot write the model there ({error.strerror}); give another output") from None
