"""How much memory there is, and giving it back."""

import ctypes
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TypeVar

import pyarrow as pa

Item = TypeVar("Item")

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def usable_memory() -> int:
    """The bytes of this machine, or the lower limit on this container or process."""
    import resource  # Tagging does not need this, and Windows lacks it.

    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"), resource.getrlimit(resource.RLIMIT_AS)[0]]
    if _CONTAINER_LIMIT.exists() and (text := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        limits.append(int(text))
    return min(limit for limit in limits if limit > 0)


def release_memory() -> None:
    """Give back what the last stage freed. Allocators keep it for small arrays, and the next stage's are large."""
    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc only
        trim(0)


def drain(items: list[Item]) -> Iterator[Item]:
    """Take the items out of the list in order, so that each is freed once it has served."""
    items.reverse()
    while items:
        yield items.pop()
