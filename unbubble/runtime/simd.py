"""Sixteen float32 as one value in a kernel. numba vectorises long loops, but not a short row.

The Python bodies say what each function does, and run only when compiling is switched off.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

LANES = 16
_VECTOR, _WORD = ir.VectorType(ir.FloatType(), LANES), ir.IntType(32)


def zeros() -> np.ndarray:
    return np.zeros(LANES, np.float32)


def load(table: np.ndarray, row: int, column: int) -> np.ndarray:
    """Return the lanes that start at a place in a contiguous table."""
    return table[row:].ravel()[column : column + LANES].copy()


def store(table: np.ndarray, row: int, column: int, lanes: np.ndarray) -> None:
    table[row:].ravel()[column : column + LANES] = lanes


def add_scaled(total: np.ndarray, lanes: np.ndarray, factor: float | np.float32) -> np.ndarray:
    return total + factor * lanes


def dot(first: np.ndarray, second: np.ndarray) -> np.float32:
    return (first * second).sum()


def at_least(lanes: np.ndarray, least: float) -> np.ndarray:
    return np.maximum(lanes, least)


def where_positive(gates: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    return np.where(gates > 0, lanes, 0)


def any_reach(values: np.ndarray, start: int, bar: float) -> bool:
    """Tell whether any of LANES contiguous float64 is at least `bar`."""
    return bool((values[start : start + LANES] >= bar).any())


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))
_LANES, _TABLE = _LanesType(), types.Array(types.float32, 2, "C")
_Typed = tuple[Any, Callable[..., Any]]


def _address(context: Any, builder: Any, table: Any, row: Any, column: Any) -> Any:
    array = context.make_array(_TABLE)(context, builder, table)
    place = builder.add(builder.mul(row, builder.extract_value(array.shape, 1)), column)
    return builder.bitcast(builder.gep(array.data, [place]), _VECTOR.as_pointer())


def _repeated(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, LANES)(None), value, _WORD(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_WORD, LANES)(None))


@intrinsic
def _zeros(_: Any) -> _Typed:
    return _LANES(), lambda *_: _VECTOR(None)


@intrinsic
def _load(_: Any, table: Any, row: Any, column: Any) -> _Typed:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, *arguments), align=4)

    return _LANES(_TABLE.copy(readonly=True), types.intp, types.intp), emit


@intrinsic
def _store(_: Any, table: Any, row: Any, column: Any, lanes: Any) -> _Typed:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, *arguments[:3]), align=4)

    return types.void(_TABLE, types.intp, types.intp, _LANES), emit


@intrinsic
def _add_scaled(_: Any, total: Any, lanes: Any, factor: Any) -> _Typed:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        factors = _repeated(builder, arguments[2])
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        function = get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
        return builder.call(function, [arguments[1], factors, arguments[0]])

    return _LANES(_LANES, _LANES, types.float32), emit


@intrinsic
def _dot(_: Any, first: Any, second: Any) -> _Typed:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        sums = builder.fmul(*arguments)
        while (half := sums.type.count // 2) > 0:
            halves = (ir.VectorType(_WORD, half)([*range(at, at + half)]) for at in (0, half))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, lanes) for lanes in halves))
        return builder.extract_element(sums, _WORD(0))

    return types.float32(_LANES, _LANES), emit


@intrinsic
def _at_least(_: Any, lanes: Any, least: Any) -> _Typed:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        lanes, least = arguments[0], _repeated(builder, arguments[1])
        return builder.select(builder.fcmp_ordered(">", lanes, least), lanes, least)

    return _LANES(_LANES, types.float32), emit


@intrinsic
def _where_positive(_: Any, gates: Any, lanes: Any) -> _Typed:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        zero = _VECTOR(None)
        return builder.select(builder.fcmp_ordered(">", arguments[0], zero), arguments[1], zero)

    return _LANES(_LANES, _LANES), emit


@intrinsic
def _any_reach(_: Any, values: Any, start: Any, bar: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(signature.args[0])(context, builder, arguments[0])
        bars, bits = _repeated(builder, arguments[2]), ir.IntType(LANES)
        address = builder.bitcast(builder.gep(array.data, [arguments[1]]), bars.type.as_pointer())
        reached = builder.fcmp_ordered(">=", builder.load(address, align=8), bars)
        return builder.icmp_unsigned("!=", builder.bitcast(reached, bits), bits(0))

    return types.boolean(types.float64[::1], types.intp, types.float64), emit


overload(any_reach, strict=False)(
    lambda *_: lambda values, start, bar: _any_reach(values, start, bar)
)
overload(where_positive, strict=False)(
    lambda *_: lambda gates, lanes: _where_positive(gates, lanes)
)
overload(dot, strict=False)(lambda *_: lambda first, second: _dot(first, second))
overload(at_least, strict=False)(lambda *_: lambda lanes, least: _at_least(lanes, least))
overload(zeros, strict=False)(lambda: lambda: _zeros())
overload(load, strict=False)(lambda *_: lambda table, row, column: _load(table, row, column))
overload(store, strict=False)(
    lambda *_: lambda table, row, column, lanes: _store(table, row, column, lanes)
)
overload(add_scaled, strict=False)(
    lambda *_: lambda total, lanes, factor: _add_scaled(total, lanes, factor)
)
