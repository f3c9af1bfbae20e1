"""One person's ego network, out to two steps, spread over a scratch table."""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.predictors.learned.context import Context
from unbubble.algorithms.predictors.learned.nearest import HUB_DEGREE, SELF_WEIGHT
from unbubble.graph.adjacency import row
from unbubble.runtime.kernels import kernel

# Columns of the scratch table: resource allocation from the person, the mixture of their nearest
# neighbours, the weight of each of those, and for each friend 1 + the friend's place in their row.
PATHS, MIXTURE, NEAREST, PLACE = range(4)
_TOUCHED = np.float32(1e-20)


class Ego(NamedTuple):
    table: np.ndarray
    touched: np.ndarray
    scores: np.ndarray
    shared: np.ndarray
    values: np.ndarray
    """How many of the person's friends have each value of each property."""

    @classmethod
    def blank(cls, context: Context) -> "Ego":
        n = len(context.degrees)
        return cls(
            np.zeros((n, 4), np.float32),
            np.empty(n + 1, np.int32),
            np.empty(n),
            np.empty(context.degrees.max() + 1, np.int64),
            np.zeros(len(context.peers.counts) + 1, np.float32),
        )


@kernel(fastmath=True)
def fill_ego(context: Context, ego: Ego, u: int) -> int:
    """Fill the table from u, and return how many people it touches."""
    table, touched = ego.table, ego.touched
    table[u, PATHS], touched[0], size = _TOUCHED, u, 1
    friends = row(context.neighbors, u)
    for place, w in enumerate(friends):
        table[w, PATHS], table[w, PLACE], touched[size] = _TOUCHED, place + 1, w
        size += 1
        for p in range(len(context.peers.codes)):
            ego.values[context.peers.codes[p, w]] += 1
    for w in friends:
        if context.degrees[w] <= HUB_DEGREE:
            share = np.float32(1 / context.degrees[w])
            for v in row(context.neighbors, w).view(np.uint32):
                touched[np.uint32(size)] = v
                size += table[v, PATHS] == 0
                table[v, PATHS] += share
    for slot in range(context.nearest.people.indptr[u], context.nearest.people.indptr[u + 1]):
        s, weight = context.nearest.people.indices[slot], context.nearest.weights[slot]
        if s != u:
            table[s, NEAREST] = weight
            table[s, MIXTURE] += SELF_WEIGHT * weight
            for v in row(context.neighbors, s).view(np.uint32):
                touched[np.uint32(size)] = v
                size += table[v, PATHS] == 0
                table[v, PATHS] += _TOUCHED
                table[v, MIXTURE] += weight
    return size


@kernel
def clear_ego(context: Context, ego: Ego, u: int, size: int) -> None:
    for v in ego.touched[:size].view(np.uint32):
        for column in range(4):
            ego.table[v, column] = 0
    for codes in context.peers.codes:
        for w in row(context.neighbors, u):
            ego.values[codes[w]] = 0
