"""Run one function over blocks of people, on this machine's threads or on a cluster.

Kernels release the GIL and each block owns its rows, so there are no locks and neither the
thread count nor the place where a block runs can show in a result.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

import numba
import numpy as np

from unbubble.runtime.machine import core_limit
from unbubble.runtime.progress import track

Work = Callable[[np.ndarray], tuple[np.ndarray, ...]]
Runner = Callable[[Work, Sequence[np.ndarray]], Iterable[tuple[np.ndarray, ...]]]

# Each block allocates scratch memory as long as the graph, so their number is bounded.
_MOST_BLOCKS = 64
_SMALLEST_BLOCK = 128


def threads() -> int:
    """Return how many threads to use: NUMBA_NUM_THREADS, or else the cores that are allowed."""
    cores = int(numba.config.NUMBA_NUM_THREADS)
    return cores if "NUMBA_NUM_THREADS" in os.environ else min(cores, core_limit() or cores)


def on_threads(work: Callable[[Any], Any], parts: Sequence[Any]) -> Iterator[Any]:
    """Yield work(part) for each part, in order."""
    if len(parts) == 1:
        yield work(parts[0])
        return
    pool = ThreadPoolExecutor(threads())
    try:
        yield from pool.map(work, parts)
    finally:
        pool.shutdown(cancel_futures=True)


def together(here: Callable[[], Any], beside: Callable[[], Any]) -> tuple[Any, Any]:
    """Return the results of both. Only `here` may report progress or use a cluster."""
    if threads() == 1:
        return here(), beside()
    with ThreadPoolExecutor(1) as pool:
        other = pool.submit(beside)
        return here(), other.result()


runner: ContextVar[Runner] = ContextVar("runner", default=on_threads)


def map_rows(work: Work, order: np.ndarray, *, local: bool = False) -> tuple[np.ndarray, ...]:
    """Fill tables a block of rows at a time. `order` lists every row, in the order to work in.

    `work` must pickle, unless it is `local`: too light a job to be worth sending to a cluster.
    """
    tables: tuple[np.ndarray, ...] = ()
    for block, parts in each_block(work, order, local=local):
        tables = tables or tuple(np.empty((len(order), *p.shape[1:]), p.dtype) for p in parts)
        for table, part in zip(tables, parts, strict=True):
            table[block] = part
    return tables


def map_blocks(work: Work, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Apply `work` to blocks of `rows`, and join the arrays that it returns, of any length."""
    results = (parts for _, parts in each_block(work, rows))
    columns = [list(parts) for parts in zip(*results, strict=True)]
    return tuple(map(_joined, columns))


def each_block(
    work: Work, rows: np.ndarray, *, local: bool = False
) -> Iterator[tuple[np.ndarray, tuple[np.ndarray, ...]]]:
    """Yield blocks of `rows` in order, each with what `work` returns for it."""
    smallest = _SMALLEST_BLOCK * (16 if local else 1)
    count = max(1, min(len(rows) // smallest, max(_MOST_BLOCKS, 4 * threads())))
    blocks = np.array_split(rows, count)
    results = (on_threads if local else runner.get())(work, blocks)
    return zip(blocks, track(results, count), strict=True)


def _joined(parts: list[np.ndarray]) -> np.ndarray:
    """Concatenate, letting go of each part once it is copied, so that memory does not double."""
    whole = np.empty((sum(map(len, parts)), *parts[0].shape[1:]), parts[0].dtype)
    end = len(whole)
    while parts:
        part = parts.pop()
        whole[end - len(part) : end] = part
        end -= len(part)
    return whole
