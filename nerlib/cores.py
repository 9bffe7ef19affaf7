"""How many threads to use."""

import os

from nerlib.errors import NerlibError


def thread_count(workers: int | None) -> int:
    """`workers`, or the cores that this process may use."""
    if workers is not None and workers < 1:
        raise NerlibError(f"--workers is {workers}; give 1 or more")
    return workers or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
