"""Tables that are handed to numba once, instead of at every call."""

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar

from numba import types
from numba.experimental import structref

from nerlib.compiled.kernels import kernel

Tables = TypeVar("Tables")


class Pinned(structref.StructRefProxy, Generic[Tables]):
    """A NamedTuple of arrays that a kernel reads as `.tables`. Passing the tuple itself costs a microsecond an array.

    It cannot be pickled, and `.tables` exists only inside kernels.
    """

    tables: Tables


@structref.register
class _PinnedType(types.StructRef):
    pass


structref.define_proxy(Pinned, _PinnedType, ["tables"])


def pin(tables: Tables) -> Pinned[Tables]:
    return _pinner(type(tables).__module__)(tables)


@cache
def _pinner(module: str) -> Callable[[Any], Any]:
    """Cached with the module of the tables' class. A cache for all would not open once any class in it was renamed."""
    return kernel(_pin, module=module)


def _pin(tables: Any) -> Pinned[Any]:
    return Pinned(tables)
