"""float32 vectors stored in half the room, as bfloat16: the same range, with 8 bits of precision. Tables are uint16."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from nerlib.compiled.vectors import Vector, _address

_FLOATS = Vector(types.float32)
_WORDS, _HALVES = (ir.VectorType(ir.IntType(bits), _FLOATS.lanes) for bits in (32, 16))
_HALF_BITS, _HALF_OF_THE_LAST_BIT = _WORDS([16] * _FLOATS.lanes), _WORDS([1 << 15] * _FLOATS.lanes)


@intrinsic
def load_halves(typing: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves = builder.load(_address(context, builder, signature, arguments, _FLOATS.lanes), align=1)
        return builder.bitcast(builder.shl(builder.zext(halves, _WORDS), _HALF_BITS), context.get_value_type(_FLOATS))

    return _FLOATS(array, index), emit


@intrinsic
def store_halves(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        rounded = builder.add(builder.bitcast(arguments[2], _WORDS), _HALF_OF_THE_LAST_BIT)
        halves = builder.trunc(builder.lshr(rounded, _HALF_BITS), _HALVES)
        builder.store(halves, _address(context, builder, signature, arguments, _FLOATS.lanes), align=1)

    return types.void(array, index, _FLOATS), emit
