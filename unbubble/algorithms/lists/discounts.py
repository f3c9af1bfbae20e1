"""Look up what `Graph.discounts` multiplies a pair's fair score by."""

from typing import NamedTuple

import numpy as np

from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, slot_of
from unbubble.runtime.kernels import in_place

SUNK = 0.5
"""A pair whose weight is lower pads a list only if nobody else can."""
RESTING = 1e-9
"""A weight that puts the likeliest pair behind the least likely."""


class Discounts(NamedTuple):
    rows: Adjacency
    weights: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> "Discounts":
        sources, targets, weights, _ = graph.discounts
        rows = Adjacency(
            np.append(0, np.cumsum(np.bincount(sources, minlength=graph.n))),
            np.ascontiguousarray(targets, np.int32),
        )
        return cls(rows, np.ascontiguousarray(() if weights is None else weights, np.float64))

    def at(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return each pair's weight, which is 1 unless the pair has a discount."""
        weights = np.ones(len(sources))
        if len(self.weights):
            _look_up(self, sources, targets, weights)
        return weights


@in_place
def weight_of(discounts: Discounts, u: int, v: int) -> float:
    """`Discounts.at`, inside a kernel."""
    slot = slot_of(discounts.rows, u, v)
    return discounts.weights[slot] if slot >= 0 else 1.0


@in_place
def _look_up(
    discounts: Discounts, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> None:
    for e in range(len(sources)):
        weights[e] = weight_of(discounts, sources[e], targets[e])
