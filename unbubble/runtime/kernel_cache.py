"""Keep kernels compiled until any file that they could call changes.

numba's own cache looks at the kernel's file alone, and builds in what it calls from other files.
It also reads only folders that it can write to, and only code made for this very processor. Here
kernels can be shipped too: compile them where the package is installed, with NUMBA_CPU_NAME set to
one of `_LEVELS` and NUMBA_CPU_FEATURES empty.
"""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba.core.caching import CompileResultCacheImpl, FunctionCache, InTreeCacheLocator, NullCache

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from unbubble([\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_V3 = "+avx +avx2 +bmi +bmi2 +cx16 +f16c +fma +lzcnt +movbe +popcnt +sse4.2 +xsave"
# Families of processors, the fastest first, and the features that each needs.
_LEVELS = {
    "x86-64-v4": f"{_V3} +avx512bw +avx512cd +avx512dq +avx512f +avx512vl",
    "x86-64-v3": _V3,
    "generic": "",
}


class KernelCache(NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _own(self) -> Any:
        # Where no folder can be written, each process compiles what was not shipped.
        with suppress(RuntimeError):
            return _Cache(self._function)
        return None

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba's public method would first import all that compiling needs, scipy included.
        if found := self._own and self._own._load_overload(sig, target_context):
            return found
        features = set(target_context.codegen().magic_tuple()[2].split(","))
        for level, needed in _LEVELS.items():
            if features.issuperset(needed.split()) and (
                found := _Shipped(self._function, level)._load_overload(sig, target_context)
            ):
                return found
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        with suppress(OSError):
            if self._own:
                self._own.save_overload(sig, cres)


class _Cache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # The version is compared first, before the index is unpickled: an old one can name
        # modules that are gone. A file's date says nothing once it is copied into an image.
        index = self._cache_file
        index._version = (index._version, _digest(Path(function.__code__.co_filename)))
        index._source_stamp = None


class _BesideSource(CompileResultCacheImpl):
    """Looks in __pycache__, whether or not it can be written."""

    def __init__(self, function: Callable[..., Any]) -> None:
        file = function.__code__.co_filename
        self._locator = InTreeCacheLocator(function, file)
        name = f"{Path(file).stem}.{function.__qualname__}"
        self._filename_base = self.get_filename_base(name, getattr(sys, "abiflags", ""))


class _Shipped(_Cache):
    _impl_class = _BesideSource

    def __init__(self, function: Callable[..., Any], level: str) -> None:
        super().__init__(function)
        self._level = level

    def _index_key(self, sig: Any, codegen: Any) -> tuple[Any, ...]:
        sig, (system, _, _), *rest = super()._index_key(sig, codegen)
        return (sig, (system, self._level, ""), *rest)


@cache
def _digest(file: Path) -> bytes:
    """Hash a file, and all of the package's files that it imports, however indirectly."""
    reached, waiting = set(), [file]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting += _read(path)[1]
    return sha256(b"".join(sorted(_read(path)[0] for path in reached))).digest()


@cache
def _read(file: Path) -> tuple[bytes, list[Path]]:
    """Return a file's hash, and the files that it imports from."""
    text, stems = file.read_text("utf-8"), []
    for module, names in _IMPORT.findall(text):
        place = _ROOT.joinpath(*module.split("."))
        stems.append(place)
        if place.is_dir():
            stems += [place / name for name in ["__init__", *re.findall(r"\w+", names)]]
    files = (stem.with_suffix(".py") for stem in stems)
    return sha256(text.encode()).digest(), [path for path in files if path.is_file()]
