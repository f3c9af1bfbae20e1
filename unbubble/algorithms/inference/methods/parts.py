"""Share brief work among threads that are kept, since starting them can take longer than it."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from unbubble.runtime.blocks import threads

# Fixed, so that sums are added in the same order whatever the number of threads.
_ROWS = 1 << 17


def in_parts(work: Callable[[Any], Any], parts: Sequence[Any]) -> list[Any]:
    """Return work(part) for each part."""
    return list((map if len(parts) == 1 else _pool(os.getpid(), threads()).map)(work, parts))


def by_rows(work: Callable[..., Any], tables: Sequence[np.ndarray], *shared: Any) -> list[Any]:
    """Return work(*tables, *shared) for each stretch of the tables' rows."""
    return in_parts(
        lambda first: work(*(table[first : first + _ROWS] for table in tables), *shared),
        range(0, len(tables[0]), _ROWS),
    )


@cache
def _pool(process: int, size: int) -> ThreadPoolExecutor:
    """A forked process has none of its parent's threads, and so needs a pool of its own."""
    return ThreadPoolExecutor(size)
