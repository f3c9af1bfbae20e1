"""Put people in an order that keeps each circle of friends together.

Keys say nothing of who knows whom, so work done in key order waits for memory at every step once
the graph outgrows the processor's caches. The order shows in no result, beyond rounding.

A circle starts from someone and their friends, and takes in whoever knows two of its members. The
cost is one pass over the edges.
"""

import numpy as np

from unbubble.graph.adjacency import Adjacency
from unbubble.runtime.kernels import kernel
from unbubble.runtime.prefetch import prefetch

# A circle grows through its first members only, and never through the famous, who know everywhere.
_RECRUITERS, _FAMOUS = 500, 200
_UNSEEN, _SEEN, _PLACED = 0, 1, 2


@kernel
def locality_order(neighbors: Adjacency) -> np.ndarray:
    indptr, indices = neighbors
    n = len(indptr) - 1
    order, seen, state = np.empty(n, np.int32), np.empty(n, np.int32), np.zeros(n, np.uint8)
    placed = 0
    for founder in range(n):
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
            for v in indices[indptr[w] : indptr[w + 1]].view(np.uint32):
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
    return order
