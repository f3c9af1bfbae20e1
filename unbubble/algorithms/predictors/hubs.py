"""Count hubs as common neighbours without walking their rows.

A hub adds its weight to everyone reached some other way, and offers only its first members. Scores
are always exact, and so is the top k of anyone with at most one hub among their neighbours. With
more, a pair that shares nothing but hubs can be missed.
"""

from typing import NamedTuple

import numpy as np

from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, row
from unbubble.runtime.kernels import kernel


class Hubs(NamedTuple):
    degree: int
    weights: np.ndarray
    members: Adjacency
    """For each hub, its neighbours in the order in which a tie through it alone ranks them."""
    chains: np.ndarray
    """For each person, the row of `steps` that starts the list of their hubs; 0 for none."""
    steps: np.ndarray
    """Rows of (hub, next row). People with the same hubs share them, so they stay in the cache."""


def find_hubs(graph: Graph, degree: int, weights: np.ndarray, *, fewest_links_first: bool) -> Hubs:
    """Gather everyone with more links than `degree`. There is a weight for each degree."""
    (indptr, indices), hubs = graph.neighbors, np.flatnonzero(graph.degrees > degree)
    rows = [indices[indptr[hub] : indptr[hub + 1]] for hub in hubs]
    if fewest_links_first:
        rows = [members[np.argsort(graph.degrees[members], kind="stable")] for members in rows]
    starts = np.append(0, np.cumsum(graph.degrees[hubs], dtype=np.int64))
    members = Adjacency(starts, np.concatenate([indices[:0], *rows]))
    return Hubs(degree, weights[graph.degrees[hubs]], members, *_chained(members, graph.n))


@kernel
def _chained(members: Adjacency, n: int) -> tuple[np.ndarray, np.ndarray]:
    chains, steps = np.zeros(n, np.int32), np.empty((len(members.indices) + 1, 2), np.int32)
    longer, count = np.zeros(len(steps), np.int32), 1
    for hub in range(len(members.indptr) - 1):
        first = count
        for v in row(members, hub):
            if longer[chains[v]] < first:
                longer[chains[v]], steps[count, 0], steps[count, 1] = count, hub, chains[v]
                count += 1
            chains[v] = longer[chains[v]]
    return chains, steps[:count].copy()


@kernel
def offer_members(
    hubs: Hubs, u: int, offered: int, pool: np.ndarray, size: int, totals: np.ndarray
) -> int:
    """Add the first members of u's hubs to the pool, unless they have a total; return its size."""
    step = hubs.chains[u]
    while step:
        for v in row(hubs.members, hubs.steps[step, 0])[:offered]:
            if totals[v] == 0:
                pool[size] = v
                size += 1
                totals[v] = 1e-300  # Marks v as pooled, and vanishes in the sum.
        step = hubs.steps[step, 1]
    return size


@kernel
def add_shared(
    hubs: Hubs, u: int, chains: np.ndarray, scores: np.ndarray, scratch: np.ndarray
) -> None:
    """Add to each candidate's score the hubs on their chain that u has too. `scratch` stays 0."""
    _mark(hubs, u, scratch, 1.0)
    last, shared = 0, 0.0
    for j, step in enumerate(chains):
        if step != last:
            last, shared = step, 0.0
            while step:
                shared += scratch[hubs.steps[step, 0]]
                step = hubs.steps[step, 1]
        scores[j] += shared
    _mark(hubs, u, scratch, 0.0)


@kernel(inline="always")
def _mark(hubs: Hubs, u: int, scratch: np.ndarray, times: float) -> None:
    step = hubs.chains[u]
    while step:
        hub = hubs.steps[step, 0]
        scratch[hub], step = times * hubs.weights[hub], hubs.steps[step, 1]
