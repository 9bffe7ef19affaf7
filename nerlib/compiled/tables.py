"""Derived tables, kept in the user's cache."""

import os
import tempfile
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from nerlib.compiled.cache import cache_folder


def cached_arrays(name: str, build: Callable[[], Sequence[np.ndarray]]) -> Sequence[np.ndarray]:
    """What `build` returns, from the cache if a sound copy is there. `name` must change whenever the arrays would."""
    path = cache_folder() / f"{name}.npz"
    # A zip file has checksums of its own, and damage to its headers raises nearly anything.
    with suppress(Exception), zipfile.ZipFile(path) as archive:
        return [np.load(archive.open(member)) for member in archive.namelist()]
    arrays = build()
    with suppress(OSError), tempfile.TemporaryDirectory(dir=path.parent) as folder:
        np.savez(Path(folder, path.name), *arrays)
        os.replace(Path(folder, path.name), path)
    return arrays
