"""Eight floats at once, in kernels: LLVM's vectors, or NumPy's slices when nothing is compiled.

Numba vectorises only long loops, and those over a cell's corners or a node's children are short.
Lanes take +, − and ×, with each other or with a float.
"""

import operator
from collections.abc import Callable
from itertools import product
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from otsampling._types import Floats

WIDTH = 8
Lanes: TypeAlias = Any

_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def load(array: Floats, start: int) -> Lanes:
    """Eight numbers of a contiguous array."""
    return array[start : start + WIDTH].copy()


def store(array: Floats, start: int, a: Lanes) -> None:
    """The reverse of `load`."""
    array[start : start + WIDTH] = a


def lesser(a: Lanes, b: Lanes) -> Lanes:
    """The minimum of each pair; b where a is NaN."""
    return np.where(a < b, a, b)


def greater(a: Lanes, b: Lanes) -> Lanes:
    """The maximum of each pair; b where a is NaN."""
    return np.where(a > b, a, b)


def exceeds(a: Lanes, b: Lanes) -> int:
    """A number whose bit k tells whether a > b in lane k."""
    return int(np.packbits(a > b, bitorder="little")[0])


def filled(value: float) -> Lanes:
    """The same number in every lane."""
    return np.full(WIDTH, value)


def least(a: Lanes) -> float:
    """The minimum over the lanes."""
    return a.min()


def lowest_bit(bits: int) -> int:
    """The place of the lowest bit that is set."""
    return (bits & -bits).bit_length() - 1


def count_bits(bits: int) -> int:
    """How many bits are set."""
    return bits.bit_count()


def _define(function: Any, result: Any, emit: Callable[..., Any], *signatures: Any) -> None:
    """Compile calls as ``emit(builder, *arguments)``, given arrays' data and floats as lanes."""

    def typer(*given: Any) -> Any:
        fits = (len(s) == len(given) and all(map(isinstance, given, s)) for s in signatures)
        return result if any(fits) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def convert(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            if isinstance(kind, types.Float):
                first = builder.insert_element(_VECTOR(ir.Undefined), value, _INDEX(0))
                return _shuffled(builder, first, [0] * WIDTH)
            if isinstance(kind, types.Integer):
                return context.cast(builder, value, kind, types.int64)
            return value

        emitted = emit(builder, *map(convert, signature.args, values))
        return context.get_dummy_value() if result is types.none else emitted

    by_count: Any = [lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c)]
    type_callable(function)(lambda context: by_count[len(signatures[0]) - 1])
    for signature in signatures:
        lower_builtin(function, *signature)(lower)


def _shuffled(builder: Any, a: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(a, a, ir.VectorType(_INDEX, WIDTH)(order))


def _address(builder: Any, data: Any, start: Any) -> Any:
    return builder.bitcast(builder.gep(data, [start]), _VECTOR.as_pointer())


def _load(builder: Any, data: Any, start: Any) -> Any:
    return builder.load(_address(builder, data, start), align=8, typ=_VECTOR)


def _store(builder: Any, data: Any, start: Any, a: Any) -> Any:
    return builder.store(a, _address(builder, data, start), align=8)


def _lesser(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _greater(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _exceeds(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">", a, b), ir.IntType(WIDTH))
    return builder.zext(bits, ir.IntType(64))


def _least(builder: Any, a: Any) -> Any:
    for distance in (4, 2, 1):
        a = _lesser(builder, a, _shuffled(builder, a, [k ^ distance for k in range(WIDTH)]))
    return builder.extract_element(a, _INDEX(0))


_PAIRS = list(product((_LanesType, types.Float), repeat=2))[:3]
_define(operator.add, _LANES, ir.IRBuilder.fadd, *_PAIRS)
_define(operator.sub, _LANES, ir.IRBuilder.fsub, *_PAIRS)
_define(operator.mul, _LANES, ir.IRBuilder.fmul, *_PAIRS)
_define(lesser, _LANES, _lesser, *_PAIRS)
_define(greater, _LANES, _greater, *_PAIRS)
_define(exceeds, types.int64, _exceeds, *_PAIRS)
_define(load, _LANES, _load, (types.Array, types.Integer))
_define(store, types.none, _store, (types.Array, types.Integer, _LanesType))
_define(filled, _LANES, lambda builder, a: a, (types.Float,))
_define(least, types.float64, _least, (_LanesType,))
_define(lowest_bit, types.int64, lambda b, a: b.cttz(a, ir.IntType(1)(0)), (types.Integer,))
_define(count_bits, types.int64, ir.IRBuilder.ctpop, (types.Integer,))
