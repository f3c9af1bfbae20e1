"""Put people in an order that keeps each circle of friends together.

Keys say nothing of who knows whom, so work done in key order waits for memory at every step once
the graph outgrows the processor's caches. The order shows in no result, beyond rounding.

A circle starts from someone and their friends, and takes in whoever knows two of its members. The
cost is one pass over the edges.
"""

import numpy as np

from unbubble.graph.adjacency import Adjacency
from unbubble.runtime.kernels import in_place
from unbubble.runtime.prefetch import prefetch

# A circle grows through its first members only, and never through the famous, who know everywhere.
_RECRUITERS, _FAMOUS = 500, 200
_UNSEEN, _SEEN, _PLACED = 0, 1, 2


def locality_order(neighbors: Adjacency) -> np.ndarray:
    n = len(neighbors.indptr) - 1
    order = np.empty(n, np.int32)
    _gather_circles(neighbors, order, np.empty(n, np.int32), np.zeros(n, np.uint8))
    return order


@in_place
def _gather_circles(
    neighbors: Adjacency, order: np.ndarray, seen: np.ndarray, state: np.ndarray
) -> None:
    indptr, indices = neighbors
    placed = 0
    for founder in range(len(order)):
        if state[founder] == _PLACED:
            continue
        order[placed], state[founder] = founder, _PLACED
        first, turn, placed, met = placed, placed, placed + 1, 0
        while turn < min(placed, first + _RECRUITERS):
            w, soon = order[turn], order[min(turn + 4, placed - 1)]
            turn += 1
            prefetch(indices, indptr[soon], min(indptr[soon + 1], indptr[soon] + 32))
            if indptr[w + 1] - indptr[w] > _FAMOUS:
                continue
            for slot in range(np.uint64(indptr[w]), np.uint64(indptr[w + 1])):
                v = np.uint32(indices[slot])
                if state[v] == _PLACED:
                    continue
                if state[v] == _SEEN or w == founder:
                    order[placed], state[v] = v, _PLACED
                    placed += 1
                    prefetch(indptr, v, v + 1)
                else:
                    seen[met], state[v] = v, _SEEN
                    met += 1
        for v in seen[:met]:
            if state[v] == _SEEN:
                state[v] = _UNSEEN
