"""Comparisons without branches, for kernels whose conditions a processor cannot predict."""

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


@intrinsic
def choose(typing: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """`then if condition else otherwise` for integers, as an int64, and never compiled to a branch."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = (context.cast(builder, arguments[at], signature.args[at], types.int64) for at in (1, 2))
        chosen = builder.select(arguments[0], *values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, then, otherwise), emit
