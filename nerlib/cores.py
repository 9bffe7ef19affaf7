"""How many threads to use."""

import os

from nerlib.errors import NerlibError

MAX_WORKERS = 4096


def thread_count(workers: int | None) -> int:
    """`workers`, or the cores that this process may use."""
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise NerlibError(f"--workers is {workers:,}; give 1 or more, up to {MAX_WORKERS:,}")
    return workers or (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1)
