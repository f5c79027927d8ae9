"""Raw pointers and four-lane vectors of doubles for Numba.

Spelling the vectors out fixes the order of every sum without fast-math, so NaN checks still hold.
LLVM maps them to what the processor has: one AVX register, or two of SSE2 or NEON.
"""

from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from .jit import intrinsic

Pointer: TypeAlias = Any

LANES = 4

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_PAIR = ir.VectorType(ir.DoubleType(), 2)
_INT = ir.IntType(32)


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@intrinsic
def pointer(_: Any, array: Any) -> Any:
    """The address of an array's first element. The caller keeps the array alive."""

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def shift(_: Any, base: Any, count: Any) -> Any:
    """The address `count` elements after `base`."""
    return base(base, types.intp), lambda _, builder, __, args: builder.gep(args[0], [args[1]])


def _lanes_at(builder: Any, base: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(base, [index]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, base: Any, index: Any) -> Any:
    """base[index : index + 4]"""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.load(_lanes_at(builder, *args), align=8, typ=_VECTOR)

    return _lanes(base, types.intp), emit


@intrinsic
def store(_: Any, base: Any, index: Any, value: Any) -> Any:
    """base[index : index + 4] = value"""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        builder.store(args[2], _lanes_at(builder, *args[:2]), align=8)

    return types.void(base, types.intp, _lanes), emit


@intrinsic
def gather(_: Any, base: Any, indices: Any, start: Any) -> Any:
    """base[indices[start : start + 4]]"""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first, vector = builder.gep(args[1], [args[2]]), _VECTOR(ir.Undefined)
        for lane in range(LANES):
            place = builder.zext(builder.load(builder.gep(first, [_INT(lane)])), cgutils.intp_t)
            vector = builder.insert_element(vector, builder.load(builder.gep(args[0], [place])), _INT(lane))
        return vector

    return _lanes(base, types.CPointer(types.uint32), types.intp), emit


def _pair_at(builder: Any, base: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(base, [index]), _PAIR.as_pointer())


def _pick(builder: Any, vector: Any, *lanes: int) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT, len(lanes)), list(lanes)))


@intrinsic
def load_pair(_: Any, base: Any, index: Any) -> Any:
    """base[index : index + 2], in both halves of a vector."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return _pick(builder, builder.load(_pair_at(builder, *args), align=8, typ=_PAIR), 0, 1, 0, 1)

    return _lanes(base, types.intp), emit


@intrinsic
def add_halves(_: Any, base: Any, index: Any, value: Any) -> Any:
    """base[index : index + 2] += value[:2] + value[2:]"""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> None:
        place = _pair_at(builder, *args[:2])
        halves = builder.fadd(_pick(builder, args[2], 0, 1), _pick(builder, args[2], 2, 3))
        builder.store(builder.fadd(builder.load(place, align=8, typ=_PAIR), halves), place, align=8)

    return types.void(base, types.intp, _lanes), emit


@intrinsic
def transpose(_: Any, square: Any) -> Any:
    """The transpose of a 2×2 matrix that is held row by row."""
    return _lanes(_lanes), lambda _, builder, __, args: _pick(builder, args[0], 0, 2, 1, 3)


@intrinsic
def splat(_: Any, scalar: Any) -> Any:
    """A scalar in every lane."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        vector = _VECTOR(ir.Undefined)
        for lane in range(LANES):
            vector = builder.insert_element(vector, args[0], _INT(lane))
        return vector

    return _lanes(types.float64), emit


def _window(first: int) -> Any:
    lanes = ir.Constant(ir.VectorType(_INT, LANES), list(range(first, first + LANES)))
    return _lanes(_lanes, _lanes), lambda _, builder, __, args: builder.shuffle_vector(*args, lanes)


@intrinsic
def slide_up(_: Any, a: Any, b: Any) -> Any:
    """For consecutive vectors a and b, the vector that starts one element after a."""
    return _window(1)


@intrinsic
def slide_down(_: Any, a: Any, b: Any) -> Any:
    """For consecutive vectors a and b, the vector that starts one element before b."""
    return _window(LANES - 1)


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    """a + b"""
    return _lanes(_lanes, _lanes), lambda _, builder, __, args: builder.fadd(*args)


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    """a · b"""
    return _lanes(_lanes, _lanes), lambda _, builder, __, args: builder.fmul(*args)


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c, fused where the processor can."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.fmuladd.v4f64"), args)

    return _lanes(_lanes, _lanes, _lanes), emit


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        a, b, c, d = (builder.extract_element(args[0], _INT(lane)) for lane in range(LANES))
        return builder.fadd(builder.fadd(a, c), builder.fadd(b, d))

    return types.float64(_lanes), emit
