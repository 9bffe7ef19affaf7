"""64-byte vectors as values in kernels: 16 lanes of float32 or 8 of float64.

They are LLVM's portable vectors, which become whatever the processor has. `+`, `-`, `*` and `/` work lane by lane.
An `index` is an integer or a tuple, never negative, and names the first of the elements along the last axis.
"""

import math
import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model
from numpy.typing import DTypeLike

from nerlib.compiled.kernels import kernel

VECTOR_BYTES = 64
_INT32 = ir.IntType(32)


def aligned_zeros(size: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros that start on a cache line."""
    room = np.zeros(size + VECTOR_BYTES, dtype)
    skip = -room.ctypes.data % VECTOR_BYTES // room.itemsize
    return room[skip : skip + size]


@kernel
def aligned_rows(count: int, width: int, dtype: DTypeLike) -> np.ndarray:
    """Rows for a kernel to fill, from the start of a cache line. A vector that straddles two lines costs double."""
    room = np.empty(count * width + VECTOR_BYTES, dtype)
    skip = -np.int64(room.ctypes.data) % VECTOR_BYTES // room.itemsize
    return room[skip : skip + count * width].reshape(count, width)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int | None = None) -> None:
        self.dtype = dtype
        self.lanes = lanes or VECTOR_BYTES * 8 // dtype.bitwidth
        super().__init__(f"Vector({dtype}, {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), vector.lanes))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: int) -> Any:
    """The address of `array[index]`, the first two arguments, as a pointer to `lanes` elements."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, arguments[0])
    if isinstance(index_type, types.BaseTuple):
        parts = list(zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True))
    else:
        parts = [(arguments[1], index_type)]
    index = [context.cast(builder, value, kind, types.intp) for value, kind in parts]
    if context.enable_boundscheck and lanes:
        last = [*index[:-1], builder.add(index[-1], index[-1].type(lanes - 1))]
        cgutils.get_item_pointer(context, builder, array_type, array, last, boundscheck=True)
    pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    return builder.bitcast(pointer, ir.VectorType(pointer.type.pointee, max(lanes, 1)).as_pointer())


def _repeat(builder: Any, value: Any, lanes: int) -> Any:
    empty = ir.VectorType(value.type, lanes)(ir.Undefined)
    return builder.shuffle_vector(
        builder.insert_element(empty, value, _INT32(0)), empty, ir.VectorType(_INT32, lanes)(None)
    )


def _call(builder: Any, name: str, result: Any, *arguments: Any, flags: tuple[str, ...] = ()) -> Any:
    """Call the LLVM intrinsic `name`, in which {} stands for the type of its first vector."""
    vector = next(argument.type for argument in arguments if isinstance(argument.type, ir.VectorType))
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    name = name.format(f"v{vector.count}{vector.element.intrinsic_name}")
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments, fastmath=flags)


def _convert(builder: Any, value: Any, source: Any, target: Any, result: Any) -> Any:
    """From signed integers or floats of the type `source`. Integers only ever widen."""
    if isinstance(source, types.Integer):
        return (builder.sext if isinstance(target, types.Integer) else builder.sitofp)(value, result)
    return (builder.fpext if source.bitwidth < target.bitwidth else builder.fptrunc)(value, result)


@intrinsic
def lanes(typing: Any, array: Any) -> Any:
    """How many of the array's elements a vector holds."""
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, Vector(array.dtype).lanes)


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    vector = Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, vector.lanes), align=1)

    return vector(array, index), emit


@intrinsic
def load_like(typing: Any, array: Any, index: Any, like: Any) -> Any:
    """Load signed integers or floats of any width, and convert them to the type of the vector `like`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        loaded = builder.load(_address(context, builder, signature, arguments, like.lanes), align=1)
        return _convert(builder, loaded, array.dtype, like.dtype, arguments[2].type)

    return like(array, index, like), emit


@intrinsic
def convert(typing: Any, vector: Any, like: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _convert(builder, arguments[0], vector.dtype, like.dtype, arguments[1].type)

    return like(vector, like), emit


@intrinsic
def empty_sum(typing: Any, array: Any) -> Any:
    """16 zeros, to which rows of float32 or int8 can be added. Sums of int8 are int16, which can only be added."""
    vector = Vector(types.int16 if array.dtype == types.int8 else types.float32, Vector(types.float32).lanes)
    return vector(array), lambda context, *_: context.get_constant_null(vector)


@intrinsic
def store(typing: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, vector.lanes), align=1)

    return types.void(array, index, Vector(array.dtype)), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start to bring `array[index]` into the cache. An index past the end is harmless."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, arguments, 0), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        read, keep_close, data = _INT32(0), _INT32(3), _INT32(1)
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, read, keep_close, data]
        )

    return types.void(array, index), emit


@intrinsic
def splat(typing: Any, array: Any, value: Any) -> Any:
    """`value` in every lane of a vector of the array's type."""
    vector = Vector(array.dtype)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _repeat(builder, context.cast(builder, arguments[1], value, array.dtype), vector.lanes)

    return vector(array, value), emit


@intrinsic
def if_greater(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Lane by lane, `then if left > right else otherwise`."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return then(left, right, then, otherwise), emit


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return left(left, right), emit


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        element = arguments[0].type.element
        return _call(builder, "llvm.vector.reduce.fadd.{}", element, element(-0.0), *arguments, flags=("reassoc",))

    return vector.dtype(vector), emit


@intrinsic
def largest(typing: Any, vector: Any) -> Any:
    """The greatest lane. None may be NaN."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.vector.reduce.fmax.{}", arguments[0].type.element, *arguments, flags=("nnan",))

    return vector.dtype(vector), emit


@intrinsic
def sqrt(typing: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _call(builder, "llvm.sqrt.{}", arguments[0].type, *arguments)

    return vector(vector), emit


@intrinsic
def exp(typing: Any, vector: Any) -> Any:
    """e^x for x <= 0, as 2^n e^r with e^r from its Taylor series. Results near the type's smallest become 0."""
    degree, mantissa_bits, bias, floor = (6, 23, 127, -80) if vector.dtype.bitwidth == 32 else (12, 52, 1023, -690)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x = arguments[0]
        floats, integers = x.type, ir.VectorType(ir.IntType(vector.dtype.bitwidth), vector.lanes)

        def constant(value: float, kind: Any = floats) -> Any:
            return kind([kind.element(value)] * vector.lanes)

        n = _call(builder, "llvm.rint.{}", floats, builder.fmul(x, constant(1 / math.log(2))))
        r = _call(builder, "llvm.fmuladd.{}", floats, n, constant(-math.log(2)), x)
        series = constant(1 / math.factorial(degree))
        for power in reversed(range(degree)):
            series = _call(builder, "llvm.fmuladd.{}", floats, series, r, constant(1 / math.factorial(power)))
        exponent = builder.add(builder.fptosi(n, integers), constant(bias, integers))
        two_to_n = builder.bitcast(builder.shl(exponent, constant(mantissa_bits, integers)), floats)
        return builder.select(
            builder.fcmp_ordered(">", x, constant(floor)), builder.fmul(series, two_to_n), constant(0)
        )

    return vector(vector), emit


def _define(operators: tuple[Any, ...], instruction: str) -> None:
    @intrinsic
    def apply(typing: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            if isinstance(left.dtype, types.Integer):
                return getattr(builder, instruction.removeprefix("f"))(*arguments)
            return getattr(builder, instruction)(*arguments, flags=("contract",))

        return left(left, right), emit

    def select(left: Any, right: Any) -> Any:
        def implement(left: Any, right: Any) -> Any:
            return apply(left, right)

        return implement if isinstance(left, Vector) and left == right else None

    for each in operators:
        overload(each, jit_options={"forceinline": True})(select)


_define((operator.add, operator.iadd), "fadd")
_define((operator.sub, operator.isub), "fsub")
_define((operator.mul, operator.imul), "fmul")
_define((operator.truediv, operator.itruediv), "fdiv")
