"""The per-user folder for compiled kernels and derived tables."""

import atexit
import os
import shutil
import stat
import tempfile
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

_OTHERS = stat.S_IRWXG | stat.S_IRWXO


@cache
def cache_folder() -> Path:
    """$NERLIB_CACHE or the user's cache folder; where that is read-only, a private one among the temporary files.

    With nowhere to write, the result is the unwritable folder, and callers go without a cache.
    """
    folder = Path(os.environ.get("NERLIB_CACHE") or user_cache_path("nerlib"))
    if is_writable(folder):
        return folder
    try:
        lasting = Path(tempfile.gettempdir(), f"nerlib-cache-{os.geteuid()}")
        if is_writable(lasting) and _is_private(lasting):
            return lasting
        private = tempfile.mkdtemp(prefix="nerlib-")
    except OSError:
        return folder
    atexit.register(shutil.rmtree, private, ignore_errors=True)
    return Path(private)


def _is_private(folder: Path) -> bool:
    """The cache holds machine code, and anyone could have made a folder of this name first."""
    status = folder.lstat()
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not status.st_mode & _OTHERS


def is_writable(folder: Path) -> bool:
    """Create `folder` for this user alone, and say whether files can go in it."""
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK)
