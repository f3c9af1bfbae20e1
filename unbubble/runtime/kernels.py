"""Compile kernels: numba functions that release the GIL.

What makes compiling slow is worth avoiding in a kernel: `view`, assigning an array to a slice, and
reductions such as `sum` and `count_nonzero` each bring in more code than a plain loop.
"""

import gc
from collections.abc import Callable
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

from numba import config, types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numba.core.runtime import rtsys

from unbubble.runtime.kernel_cache import KernelCache


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Decorate as `njit` does, with the GIL released and the result cached."""
    if function is None:
        return partial(kernel, **options)
    if config.DISABLE_JIT:
        return function
    # Options that are left out would be those of whichever kernel called this one first.
    usual = {"_nrt": True, "fastmath": False, "error_model": "numpy"}
    fixed = {"nopython": True, "nogil": True, "no_cfunc_wrapper": True}
    compiled = _Kernel(function, targetoptions=usual | options | fixed)
    compiled._cache = KernelCache(function)
    return compiled


in_place = partial(kernel, _nrt=False)
"""Decorate a kernel that makes no array, returns none, and calls no kernel that returns one.

It counts no references, so it compiles far sooner, and its threads do not contend for the counts.
"""


class _Kernel(CPUDispatcher):
    def compile(self, sig: Any) -> Any:
        with global_compiler_lock:
            rtsys.initialize(self.targetctx)
            codegen = self.targetctx.codegen()
            usual, codegen._library_class = codegen._library_class, _Library
            # Compiling makes many objects that last, which each collection would go over.
            collecting = gc.isenabled()
            gc.disable()
            try:
                return super().compile(sig)
            finally:
                codegen._library_class = usual
                if collecting:
                    gc.enable()

    def __reduce__(self) -> str:
        """Travel by name, so that a Dask worker uses its own cached or shipped code."""
        return self.py_func.__qualname__

    @cached_property
    def _numba_type_(self) -> types.Dispatcher:
        """What other kernels call: a copy without the code that unpacks Python's arguments."""
        options = self.targetoptions | {"no_cpython_wrapper": True}
        self._inner = _Inner(self.py_func, targetoptions=options)
        return types.Dispatcher(self._inner)


class _Inner(CPUDispatcher):
    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Compile once for a type, and not again for each constant of that type."""
        return super().get_call_template([types.unliteral(kind) for kind in args], kws)


class _Library(JITCodeLibrary):
    """Optimises and assembles only what Python calls, once all that it calls is linked in.

    numba does both for each function, with all its callees, and then again for each caller.
    """

    _only_linked = False

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        names = (function.name for function in self._final_module.functions)
        self._only_linked = not any(name.startswith("_ZN7cpython") for name in names)
        if not self._only_linked:
            super()._optimize_final_module()

    def _finalize_final_module(self) -> None:
        if self._only_linked:
            self._finalized = True
        else:
            super()._finalize_final_module()

    @property
    def codegen(self) -> Any:
        return SimpleNamespace(set_env=lambda *_: None) if self._only_linked else self._codegen
