"""Ask the processor for memory that a kernel will read shortly."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from unbubble.runtime.kernels import in_place

_LINE_BYTES, _MOST_BYTES = 64, 768


@intrinsic
def _fetch(_: Any, address: Any) -> tuple[Any, Callable[..., None]]:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        # For reading, into every cache level, as data.
        builder.call(function, [builder.inttoptr(arguments[0], pointer), word(0), word(3), word(1)])

    return types.void(types.intp), emit


@in_place
def prefetch(array: np.ndarray, start: int, stop: int) -> None:
    """Hint at the first part of array[start:stop]. A hint never faults, and changes no result."""
    first = np.intp(array.ctypes.data) + start * array.strides[0]
    for offset in range(0, min((stop - start) * array.strides[0], _MOST_BYTES), _LINE_BYTES):
        _fetch(first + offset)
