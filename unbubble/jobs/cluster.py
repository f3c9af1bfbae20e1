"""Send blocks of people to the workers of a Dask cluster."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import call
from typing import Any

import numpy as np

from unbubble.algorithms.blocks import Work, runner
from unbubble.errors import UnbubbleError

_CONNECT_SECONDS, _WORKER_SECONDS = 15, 120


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
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise UnbubbleError(
            f"No Dask scheduler answers at {address}. Start it, correct `dask`, or leave it out."
        ) from None
    with client:
        token = runner.set(partial(_on_cluster, client))
        try:
            yield
        finally:
            runner.reset(token)


def _on_cluster(
    client: Any, work: Work, blocks: Sequence[np.ndarray]
) -> Iterator[tuple[np.ndarray, ...]]:
    try:
        client.wait_for_workers(1, timeout=_WORKER_SECONDS)
    except TimeoutError:
        raise UnbubbleError(
            "The Dask cluster has no workers. Start some, then run again."
        ) from None
    with warnings.catch_warnings():
        # Scattered data dies with its worker. As a task, the scheduler can hand it out again.
        warnings.filterwarnings("ignore", "Sending large graph")
        shared = client.submit(_same, work, pure=False)
    futures = [client.submit(call, shared, block, pure=False, retries=2) for block in blocks]
    while futures:
        yield futures.pop(0).result()


def _same(work: Work) -> Work:
    return work
