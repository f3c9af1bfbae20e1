"""One person's ego network, out to two steps, spread over a scratch table."""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.predictors.learned.context import Context
from unbubble.algorithms.predictors.learned.nearest import HUB_DEGREE, SELF_WEIGHT
from unbubble.graph.adjacency import add_to_row, row
from unbubble.runtime.kernels import in_place
from unbubble.runtime.prefetch import prefetch

# Columns of the scratch table: resource allocation from the person, the mixture of their nearest
# neighbours, the weight of each of those, and 1 for each friend.
PATHS, MIXTURE, NEAREST, FRIEND, COLUMNS = range(5)
_TOUCHED = np.float32(1e-20)


class Ego(NamedTuple):
    table: np.ndarray
    cells: np.ndarray
    """The same memory in one row. A loop over it has a known stride, and so is vectorised."""
    touched: np.ndarray
    scores: np.ndarray
    sums: np.ndarray
    """PATHS and MIXTURE as rows, where far more of them fit in the cache."""
    places: np.ndarray
    """Each friend's place in the person's row."""
    shared: np.ndarray
    values: np.ndarray
    """How many of the person's friends have each value of each property."""

    @classmethod
    def blank(cls, context: Context) -> "Ego":
        n = len(context.degrees)
        table = np.zeros((n, COLUMNS), np.float32)
        return cls(
            table,
            table.ravel(),
            np.empty(n + 1, np.int32),
            np.empty(2 * n),
            np.zeros((2, n), np.float32),
            np.empty(n, np.int32),
            np.empty(n + 1, np.int64),
            np.zeros(len(context.peers.counts) + 1, np.float32),
        )


@in_place
def fill_ego(context: Context, ego: Ego, u: int) -> int:
    """Fill the table from u, and return the size of `touched`. With everyone, it is in order."""
    table, friends = ego.table, row(context.neighbors, u)
    starts, nearest = context.nearest.people
    paths = 0
    indptr, indices = context.neighbors
    for s in nearest[starts[u] : starts[u + 1]]:
        paths += (indptr[s + 1] - indptr[s]) * (s != u)
        prefetch(indices, indptr[s], indptr[s] + 1)
    size = _fill_all(context, ego, u) if paths > len(table) // 2 else _fill_reached(context, ego, u)
    if size == len(table):
        for v in range(size):
            ego.touched[v] = v
    for slot in range(starts[u], starts[u + 1]):
        s, weight = nearest[slot], context.nearest.weights[slot]
        table[s, NEAREST] = weight
        table[s, MIXTURE] += np.float32(SELF_WEIGHT) * weight
    for place in range(len(friends)):
        w = friends[place]
        table[w, FRIEND], ego.places[w] = 1, place
        for p in range(len(context.peers.codes)):
            ego.values[context.peers.codes[p, w]] += 1
    return size


@in_place
def _fill_reached(context: Context, ego: Ego, u: int) -> int:
    table, touched, friends = ego.table, ego.touched, row(context.neighbors, u)
    (indptr, indices), (starts, nearest) = context.neighbors, context.nearest.people
    table[u, PATHS], touched[0], size = _TOUCHED, u, 1
    for w in friends:
        table[w, PATHS], touched[size] = _TOUCHED, w
        size += 1
    for step in range(len(friends) + starts[u + 1] - starts[u]):
        if step < len(friends):
            s = friends[step]
            share, weight = np.float32(1 / context.degrees[s]), np.float32(0)
        else:
            slot = starts[u] + step - len(friends)
            s, share, weight = nearest[slot], _TOUCHED, context.nearest.weights[slot]
        if s != u and context.degrees[s] <= HUB_DEGREE:
            for at in range(np.uint64(indptr[s]), np.uint64(indptr[s + 1])):
                v = touched[np.uint32(size)] = np.uint32(indices[at])
                size += table[v, PATHS] == 0
                table[v, PATHS] += share
                table[v, MIXTURE] += weight
    return size


@in_place
def _fill_all(context: Context, ego: Ego, u: int) -> int:
    """Do the same by a pass over everyone, which is quicker where the paths reach most of them."""
    neighbors, (starts, nearest) = context.neighbors, context.nearest.people
    cells, paths, mixture = ego.cells, ego.sums[0], ego.sums[1]
    paths[u] = _TOUCHED
    add_to_row(neighbors, u, _TOUCHED, paths)
    for w in row(neighbors, u):
        if context.degrees[w] <= HUB_DEGREE:
            add_to_row(neighbors, w, np.float32(1 / context.degrees[w]), paths)
    for slot in range(starts[u], starts[u + 1]):
        soon = nearest[min(slot + 2, starts[u + 1] - 1)]
        prefetch(neighbors.indices, neighbors.indptr[soon], neighbors.indptr[soon + 1])
        if nearest[slot] != u:
            add_to_row(neighbors, nearest[slot], context.nearest.weights[slot], mixture)
    for v in range(len(paths)):
        cells[COLUMNS * v + PATHS] = paths[v] + _TOUCHED * np.float32(mixture[v] != 0)
        cells[COLUMNS * v + MIXTURE] = mixture[v]
        cells[COLUMNS * v + NEAREST] = cells[COLUMNS * v + FRIEND] = paths[v] = mixture[v] = 0
    return len(paths)


@in_place
def clear_ego(context: Context, ego: Ego, u: int, size: int) -> None:
    table, codes = ego.table, context.peers.codes
    if size == len(table):
        for at in range(len(ego.cells)):
            ego.cells[at] = 0
    else:
        for w in ego.touched[:size]:
            for column in range(COLUMNS):
                table[np.uint32(w), column] = 0
    for p in range(len(codes)):
        for w in row(context.neighbors, u):
            ego.values[codes[p, w]] = 0
