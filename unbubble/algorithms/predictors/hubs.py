"""Count hubs as common neighbours without walking their rows.

A hub adds its weight to everyone reached some other way, and offers only its first members. Scores
are always exact, and so is the top k of anyone with at most one hub among their neighbours. With
more, a pair that shares nothing but hubs can be missed.

Those with fewer links than a hub, but over LARGE_DEGREE, take the same short cut only for a person
whose top k it cannot change.
"""

from typing import NamedTuple

import numpy as np

from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, row
from unbubble.runtime.kernels import in_place
from unbubble.runtime.prefetch import prefetch

LARGE_DEGREE = 300


class Hubs(NamedTuple):
    weights: np.ndarray
    members: Adjacency
    """For each hub, its neighbours in the order in which a tie through it alone ranks them."""
    chains: np.ndarray
    """For each person, the row of `steps` that starts the list of their hubs; 0 for none."""
    steps: np.ndarray
    """Rows of (hub, next row). People with the same hubs share them, so they stay in the cache."""


def find_hubs(
    graph: Graph, chosen: np.ndarray, weights: np.ndarray, *, fewest_links_first: bool
) -> Hubs:
    """Gather the people whom a mask marks. There is a weight for each degree."""
    (indptr, indices), hubs = graph.neighbors, np.flatnonzero(chosen)
    rows = [indices[indptr[hub] : indptr[hub + 1]] for hub in hubs]
    if fewest_links_first:
        rows = [members[np.argsort(graph.degrees[members], kind="stable")] for members in rows]
    starts = np.append(0, np.cumsum(graph.degrees[hubs], dtype=np.int64))
    members = Adjacency(starts, np.concatenate([indices[:0], *rows]))
    chains, steps = np.zeros(graph.n, np.int32), np.empty((starts[-1] + 1, 2), np.int32)
    count = _chain(members, chains, steps, np.zeros(len(steps), np.int32))
    return Hubs(weights[graph.degrees[hubs]], members, chains, steps[:count].copy())


@in_place
def _chain(members: Adjacency, chains: np.ndarray, steps: np.ndarray, longer: np.ndarray) -> int:
    count = 1
    for hub in range(len(members.indptr) - 1):
        first = count
        for v in row(members, hub):
            if longer[chains[v]] < first:
                longer[chains[v]], steps[count, 0], steps[count, 1] = count, hub, chains[v]
                count += 1
            chains[v] = longer[chains[v]]
    return count


@in_place
def offer_members(
    hubs: Hubs, u: int, offered: int, pool: np.ndarray, size: int, totals: np.ndarray
) -> int:
    """Add the first members of u's hubs to the pool, unless they have a total; return its size."""
    step = hubs.chains[u]
    while step:
        for v in row(hubs.members, hubs.steps[step, 0])[:offered]:
            size = offer(v, pool, size, totals)
        step = hubs.steps[step, 1]
    return size


@in_place
def offer(v: int, pool: np.ndarray, size: int, totals: np.ndarray) -> int:
    if totals[v] != 0:
        return size
    pool[size], totals[v] = v, 1e-300  # Marks v as pooled, and vanishes in the sum.
    return size + 1


@in_place
def has_all(hubs: Hubs, u: int, v: int) -> bool:
    """Tell whether all of u's hubs are v's too. A chain lists them from the last to the first."""
    mine, theirs, steps = hubs.chains[u], hubs.chains[v], hubs.steps
    while mine and mine != theirs:
        if not theirs or steps[theirs, 0] < steps[mine, 0]:
            return False
        if steps[theirs, 0] == steps[mine, 0]:
            mine = steps[mine, 1]
        theirs = steps[theirs, 1]
    return True


@in_place
def add_shared(
    hubs: Hubs, u: int, pool: np.ndarray, scores: np.ndarray, scratch: np.ndarray
) -> None:
    """Add to each candidate's score the hubs on their chain that u has too. `scratch` stays 0."""
    if not hubs.chains[u]:
        return
    # In a loop that does nothing else, the cache misses overlap.
    for v in pool:
        prefetch(hubs.chains, v, v + 1)
    _mark(hubs, u, scratch, 1.0)
    last, shared = 0, 0.0
    for j in range(len(pool)):
        step = hubs.chains[np.uint32(pool[j])]
        if step != last:
            last, shared = step, 0.0
            while step:
                shared += scratch[hubs.steps[step, 0]]
                step = hubs.steps[step, 1]
        scores[j] += shared
    _mark(hubs, u, scratch, 0.0)


@in_place
def _mark(hubs: Hubs, u: int, scratch: np.ndarray, times: float) -> None:
    step = hubs.chains[u]
    while step:
        hub = hubs.steps[step, 0]
        scratch[hub], step = times * hubs.weights[hub], hubs.steps[step, 1]
