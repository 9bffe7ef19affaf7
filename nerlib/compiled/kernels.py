"""Decorators that compile functions with numba."""

import hashlib
import logging
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event

from nerlib.compiled.cache import cache_folder, is_writable

Function = TypeVar("Function", bound=Callable[..., Any])

# A literal 0 passed to another compiled function makes numba compile that one a second time. This does not.
ZERO: Any = np.int64(0)

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (nerlib\S*) import (.*)", re.MULTILINE)
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function, *, module: str | None = None) -> Function:
    """Compile a function that Python calls or that allocates. It releases the GIL.

    It is cached on disk until its module, or else `module`, or anything that this imports changes.
    """
    folder = cache_folder() / "kernels" / _fingerprint(module or function.__module__)
    usual, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return numba.njit(function, cache=is_writable(folder), **_OPTIONS)
    finally:
        numba.config.CACHE_DIR = usual


def step(function: Function) -> Function:
    """Compile a function that only kernels call and that neither allocates nor returns arrays.

    It counts no references, so passing it a tuple of arrays inside a hot loop is free. Calling it from Python crashes.
    """
    return numba.njit(function, _nrt=False, no_cpython_wrapper=True, **_OPTIONS)


def inline(function: Function) -> Function:
    """A `step` that is small enough to be copied into each caller."""
    return numba.njit(function, _nrt=False, no_cpython_wrapper=True, forceinline=True, **_OPTIONS)


class _FirstCompile(event.Listener):
    """Explains the pause when kernels are not in the cache."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        if not self.has_spoken and started.data["dispatcher"].py_func.__module__.startswith(("nerlib.", "pipeline.")):
            self.has_spoken = True
            logging.getLogger("nerlib").warning("Compiling this feature for this machine, which takes under a minute.")

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _FirstCompile())


@cache
def _fingerprint(module: str) -> str:
    """A digest of a module and all that it imports from nerlib: numba's own cache watches just the one file."""
    digest = hashlib.sha256(f"{module} {numba.__version__} {numba.config.BOUNDSCHECK}".encode())
    source = _ROOT.joinpath(*module.split(".")).with_suffix(".py")
    if source.exists():
        text = source.read_text(encoding="utf-8")
        digest.update(text.encode())
        for parent, names in _IMPORT.findall(text):
            for imported in [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]:
                digest.update(_fingerprint(imported).encode())
    return digest.hexdigest()[:16]
