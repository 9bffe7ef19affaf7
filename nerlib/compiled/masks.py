"""From the lanes of a vector to the bits of an integer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def at_least(typing: Any, left: Any, right: Any) -> Any:
    """An int64 whose bit i says whether `left >= right` in lane i."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">=", *arguments), ir.IntType(left.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), emit
