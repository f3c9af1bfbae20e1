"""Send blocks of people to the workers of a Dask cluster."""

import gc
import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from importlib.metadata import version
from typing import Any

import numpy as np

from unbubble.errors import UnbubbleError
from unbubble.runtime.blocks import Work, runner

_CONNECT_SECONDS, _WORKER_SECONDS, _LOOK_SECONDS = 15, 120, 5
_SAME_VERSIONS = "the same versions of Python, Unbubble and its packages as this machine"


@contextmanager
def workers(address: str | None) -> Iterator[None]:
    """Run blocks on the cluster at this address while the context lasts; with None, here."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise UnbubbleError(
            "The setting `dask` needs the extra `dask`. In Unbubble's folder, run: "
            "pip install '.[dask]'"
        ) from None
    with _quiet():
        client = None
        # What Dask raises depends on how the address is wrong, and on what answers there.
        with suppress(Exception):
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        if client is None:
            # The half-made client closes when collected, which at a later moment can deadlock Dask.
            gc.collect()
            raise UnbubbleError(
                f"No Dask scheduler answers at {address}. Start it, correct `dask`, or leave it "
                "out."
            )
        with client:
            token = runner.set(partial(_on_cluster, client))
            try:
                yield
            finally:
                runner.reset(token)


@contextmanager
def _quiet() -> Iterator[None]:
    """Keep Dask from logging tracebacks: the error that we raise says it in a line."""
    loggers = [logging.getLogger(name) for name in ("distributed", "distributed.client")]
    levels = [logger.level for logger in loggers]
    for logger in loggers:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)


def _on_cluster(
    client: Any, work: Work, blocks: Sequence[np.ndarray]
) -> Iterator[tuple[np.ndarray, ...]]:
    try:
        _require_workers(client)
        with warnings.catch_warnings():
            # Scattered data dies with its worker. As a task, the scheduler can hand it out again.
            warnings.filterwarnings("ignore", "Sending large graph")
            shared = client.submit(_same, work, pure=False)
        futures = [
            client.submit(_work_on, shared, block, _release(), pure=False, retries=2)
            for block in blocks
        ]
        while futures:
            yield _result(client, futures.pop(0))
    except UnbubbleError:
        raise
    except Exception as error:
        raise UnbubbleError(_explained(client, error)) from None


def _require_workers(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise UnbubbleError(
            "The Dask cluster has no workers. Start some, then run again."
        ) from None


def _result(client: Any, future: Any) -> tuple[np.ndarray, ...]:
    # Dask itself would wait for ever once the last worker is gone.
    while True:
        try:
            return future.result(_LOOK_SECONDS)
        except TimeoutError:
            if future.status == "error":
                return future.result()
            _require_workers(client)


def _explained(client: Any, error: Exception) -> str:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    if isinstance(error, KilledWorker | MemoryError):
        return (
            "Dask workers died or ran out of memory while scoring. Each holds the whole graph: "
            "give them more memory, or leave `dask` out."
        )
    if client.status != "running" or isinstance(error, CancelledError | CommClosedError):
        return "The Dask scheduler was lost, or cancelled the work. Check its log, then run again."
    # A worker's message could quote the data.
    return (
        f"The Dask cluster failed with {type(error).__name__}. Check its logs, and that the "
        f"scheduler and every worker have {_SAME_VERSIONS}."
    )


def _same(work: Work) -> Work:
    return work


def _work_on(work: Work, block: np.ndarray, release: str) -> tuple[np.ndarray, ...]:
    if release != _release():
        raise UnbubbleError(
            f"A Dask worker has Unbubble {_release()}, and this is {release}. Give every worker "
            f"{_SAME_VERSIONS}."
        )
    return work(block)


@cache
def _release() -> str:
    return version("unbubble")
