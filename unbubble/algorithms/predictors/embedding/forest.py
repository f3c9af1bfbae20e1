"""Find the people whose vectors point the same way as someone's, without comparing all pairs.

Each tree of a forest halves the people again and again, at the median along the line between two
of them, until a leaf is small (Dasgupta and Freund 2008). Those who share a leaf are near. Halving
at the median keeps every leaf small whatever the vectors, so the cost is always
trees * people * log(people) * dimensions.
"""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.predictors.embedding.walks import below
from unbubble.runtime.blocks import on_threads
from unbubble.runtime.kernels import kernel

_TREES, _LEAF = 8, 64


class Forest(NamedTuple):
    orders: np.ndarray
    """int32 (trees, people): everyone, leaf after leaf."""
    leaves: np.ndarray
    """int32 (trees, people): the leaf that each person is in."""
    bounds: np.ndarray
    """Where each leaf starts in an order, and where the last one ends."""

    @classmethod
    def grow(cls, vectors: np.ndarray, rng: np.random.Generator) -> "Forest":
        n = len(vectors)
        directions = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        count = 1 << ((n - 1) // _LEAF).bit_length()
        bounds = np.arange(count + 1) * n // count
        salts = rng.integers(2**63, size=_TREES, dtype=np.uint64).tolist()
        trees = on_threads(lambda salt: _order(directions, bounds, np.uint64(salt)), salts)
        orders = np.stack(list(trees))
        leaves = np.empty_like(orders)
        np.put_along_axis(leaves, orders, np.repeat(np.arange(count), np.diff(bounds)), axis=1)
        return cls(orders, leaves, bounds)


@kernel(inline="always")
def leaf(forest: Forest, tree: int, u: int) -> np.ndarray:
    """Return the people who share u's leaf in one tree, inside a kernel."""
    at = forest.leaves[tree, u]
    return forest.orders[tree, forest.bounds[at] : forest.bounds[at + 1]]


@kernel(fastmath=True)
def _order(directions: np.ndarray, bounds: np.ndarray, salt: np.uint64) -> np.ndarray:
    order = np.arange(len(directions)).astype(np.int32)
    span, turn = len(bounds) - 1, 0
    while span > 1:
        for first in range(0, len(bounds) - 1, span):
            people = order[bounds[first] : bounds[first + span]]
            one = below(len(people), salt, turn)
            other = (one + 1 + below(len(people) - 1, salt, turn + 1)) % len(people)
            heights = np.zeros(len(people), np.float32)
            for i in range(len(people)):
                u, a, b, height = people[i], people[one], people[other], np.float32(0)
                for d in range(directions.shape[1]):
                    height += directions[u, d] * (directions[a, d] - directions[b, d])
                heights[i] = height
            ranked = people[np.argsort(heights, kind="mergesort")]
            for i in range(len(people)):
                people[i] = ranked[i]
            turn += 2
        span //= 2
    return order
