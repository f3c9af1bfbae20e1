"""Uniform random walks, and the noise that a skip-gram learns to tell them from.

Direction and edge weights are ignored. Walks are made a batch at a time and never all stored.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency
from unbubble.graph.hashing import scramble
from unbubble.runtime.kernels import kernel

NEGATIVES = 5
"""Noise samples for each true pair of a centre and a context."""
_NOISE_SLOTS = 16


class Batch(NamedTuple):
    starts: np.ndarray
    salt: np.uint64
    done: float
    """The share of all walks that come before this batch."""


def walk_starts(graph: Graph, rounds: int, rng: np.random.Generator) -> np.ndarray:
    """Return everyone who has a neighbour, `rounds` times over, in a fresh order each time."""
    linked = np.flatnonzero(graph.degrees).astype(np.int32)
    return rng.permuted(np.tile(linked, (rounds, 1)), axis=1).ravel()


def batches(starts: np.ndarray, size: int, rng: np.random.Generator) -> Iterator[Batch]:
    for first in range(0, len(starts), size):
        salt = np.uint64(rng.integers(2**63))
        yield Batch(starts[first : first + size], salt, first / len(starts))


def noise_table(graph: Graph) -> np.ndarray:
    """Return people in proportion to degree^(3/4): word2vec's noise, as walks visit by degree."""
    weights = graph.degrees**0.75
    slots = _NOISE_SLOTS * graph.n * weights / max(weights.sum(), 1)
    return np.repeat(np.arange(graph.n, dtype=np.int32), np.ceil(slots).astype(np.int64))


@kernel(inline="always")
def below(limit: int, salt: np.uint64, turn: int) -> int:
    """Return the draw of this turn, from 0 to limit - 1."""
    return np.int64(scramble(salt + np.uint64(turn)) % np.uint64(limit))  # type: ignore[return-value]


@kernel
def walk(neighbors: Adjacency, batch: Batch, length: int) -> np.ndarray:
    """Return a row of `length` people for each start."""
    walks = np.empty((len(batch.starts), length), np.int32)
    walks[:, 0] = batch.starts
    # All walks take a step together, so that their cache misses overlap.
    for t in range(1, length):
        for i in range(len(walks)):
            first, end = neighbors.indptr[walks[i, t - 1]], neighbors.indptr[walks[i, t - 1] + 1]
            walks[i, t] = neighbors.indices[first + below(end - first, batch.salt, i * length + t)]
    return walks
