"""Compile kernels, and keep them compiled until any file that they could call changes.

numba's own cache looks at the kernel's file alone, and builds in what it calls from other files.
"""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(r"^from unbubble([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def kernel(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Decorate as `njit` does, with the GIL released and the result cached."""
    if function is None:
        return partial(kernel, **options)
    compiled = njit(nogil=True, **options)(function)
    # Where no folder can be written, each process compiles for itself.
    with suppress(RuntimeError):
        compiled._cache = FunctionCache(function)
        # The version is compared first, before the index is unpickled: an old one can name
        # modules that are gone.
        index = compiled._cache._cache_file
        index._version = (index._version, _digest(Path(function.__code__.co_filename)))
    return compiled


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
