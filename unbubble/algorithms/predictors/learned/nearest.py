"""Explain each person's friends as a mixture of the friends of their nearest neighbours.

With B = A + 3 I, person u's weights w solve the ridge regression

    minimise |B_u - sum_s w_s B_s|^2 + sum_s penalty_s w_s^2     over u's nearest neighbours s

and the mixture, read at a stranger v, predicts the link (u, v). Over all people at once this is
EASE (Steck 2019), a dense inverse. Here each person has a small problem of their own, with about
as many nearest neighbours as friends, solved by a few sweeps of coordinate descent. The 3 I lets a
friendship count as evidence beside shared friends, and the penalty grows with degree.

The cost is that of walking all two-step paths a few times. Hubs are neither walked nor chosen.
"""

from enum import auto
from functools import partial
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import best_of
from unbubble.algorithms.predictors.learned.columns import Columns
from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, row
from unbubble.runtime.blocks import map_blocks
from unbubble.runtime.kernels import kernel

SELF_WEIGHT = 3.0
HUB_DEGREE = 1_000
_FEWEST_NEAREST, _MOST_NEAREST, _SWEEPS = 8, 96, 3
_PEOPLE_AT_EASE, _MOST_EFFORT = 45_000, 3


class Fit(Columns):
    """What a person's own regression says of them."""

    DEGREE = auto()
    SHARED_FRIENDS = auto()
    """The mean number that they share with a friend."""
    EXPLAINED = auto()
    BEST_PREDICTION = auto()
    PREDICTIONS_CUBED = auto()


_FIT_COLUMNS = len(Fit)


class Nearest(NamedTuple):
    people: Adjacency
    """Each person's nearest neighbours, unordered. Spare slots hold the person, with weight 0."""
    weights: np.ndarray
    ties: np.ndarray
    """For each slot of `graph.neighbors`, the overlap of the two ends' friends."""
    fits: np.ndarray
    """(people, Fit)"""


def find_nearest(graph: Graph) -> Nearest:
    degrees = graph.degrees
    wanted = np.minimum(_FEWEST_NEAREST + (degrees + _typical_degree(graph)) / 2, _MOST_NEAREST)
    sizes = (_effort(graph) * wanted * (degrees > 0)).astype(np.int32)
    diagonal = (degrees + SELF_WEIGHT**2 + penalties(graph)).astype(np.float32)
    work = partial(_solve, graph.neighbors, degrees, sizes, diagonal)
    nearest, weights, ties, fits = map_blocks(work, graph.locality_order)
    starts = np.append(0, np.cumsum(sizes))
    nearest, weights = (
        _in_key_order(rows, starts, graph.locality_order) for rows in (nearest, weights)
    )
    ties = _in_key_order(ties, graph.neighbors.indptr, graph.locality_order)
    return Nearest(
        Adjacency(starts, nearest), weights, ties, fits[np.argsort(graph.locality_order)]
    )


def penalties(graph: Graph) -> np.ndarray:
    return (1 + _effort(graph)) / 2 * np.sqrt(graph.degrees * _typical_degree(graph))


def _typical_degree(graph: Graph) -> float:
    return np.minimum(graph.degrees, HUB_DEGREE).sum() / max(np.count_nonzero(graph.degrees), 1)


def _effort(graph: Graph) -> float:
    """Return a multiple for their number: more are better, and a small graph can afford them."""
    return min(max(_PEOPLE_AT_EASE / graph.n, 1), _MOST_EFFORT)


@kernel
def _in_key_order(rows: np.ndarray, starts: np.ndarray, locality_order: np.ndarray) -> np.ndarray:
    ordered, at = np.empty_like(rows), 0
    for u in locality_order:
        for slot in range(starts[u], starts[u + 1]):
            ordered[slot] = rows[at]
            at += 1
    return ordered


@kernel(fastmath=True)
def _solve(
    neighbors: Adjacency,
    degrees: np.ndarray,
    sizes: np.ndarray,
    diagonal: np.ndarray,
    people: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    n = len(degrees)
    all_nearest = np.empty(sizes[people].sum(), np.int32)
    all_weights = np.zeros(len(all_nearest), np.float32)
    ties = np.empty(degrees[people].sum(), np.float32)
    fits = np.zeros((len(people), _FIT_COLUMNS), np.float32)
    scratch, pool, likeness = np.zeros(n, np.float32), np.empty(n + 1, np.int32), np.empty(n)
    at = slot = 0
    for i in range(len(people)):
        u, size = people[i], 0
        friends = row(neighbors, u)
        if not len(friends):
            continue
        scratch[u] = 1
        for w in friends:
            scratch[w] = 2 * SELF_WEIGHT
            pool[size] = w
            size += 1
        for w in friends:
            if degrees[w] <= HUB_DEGREE:
                for v in row(neighbors, w).view(np.uint32):
                    pool[np.uint32(size)] = v
                    size += scratch[v] == 0
                    scratch[v] += 1
        triangles = 0.0
        for w in friends:
            shared = scratch[w] - 2 * SELF_WEIGHT
            ties[slot] = (shared + 0.5) / np.sqrt(float(len(friends)) * degrees[w])
            triangles += shared
            slot += 1
        for j in range(size):
            s = np.uint32(pool[j])
            likeness[j] = scratch[s] * scratch[s] / diagonal[s] * (degrees[s] <= HUB_DEGREE)
            scratch[s] = 0
        nearest, weights = all_nearest[at : at + sizes[u]], all_weights[at : at + sizes[u]]
        at += sizes[u]
        nearest.fill(u)
        found = best_of(pool[:size], likeness[:size], nearest, np.empty(len(nearest)))
        while found and degrees[nearest[found - 1]] > HUB_DEGREE:
            found -= 1
            nearest[found] = u
        # From here on `scratch` is the residual: u's row, less the mixture.
        scratch[u] = SELF_WEIGHT
        scratch[friends] = 1
        _descend(neighbors, diagonal, nearest[:found], weights, scratch)
        unexplained = scratch[friends].sum()
        scratch[friends] = scratch[u] = 0
        best = spread = np.float32(0)
        for s in nearest[:found]:
            for v in row(neighbors, s).view(np.uint32):
                guess = max(-scratch[v], np.float32(0))
                best, spread = max(best, guess), spread + guess * guess * guess
                scratch[v] = 0
        scratch[nearest] = 0
        fits[i, Fit.DEGREE], fits[i, Fit.SHARED_FRIENDS] = len(friends), triangles / len(friends)
        fits[i, Fit.EXPLAINED] = 1 - unexplained / len(friends)
        fits[i, Fit.BEST_PREDICTION], fits[i, Fit.PREDICTIONS_CUBED] = best, spread
    return all_nearest, all_weights, ties, fits


@kernel(fastmath=True)
def _descend(
    neighbors: Adjacency,
    diagonal: np.ndarray,
    nearest: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
) -> None:
    own = np.float32(SELF_WEIGHT)
    for sweep in range(_SWEEPS):
        # A full first step would give the first of them what the later ones should share.
        pace = np.float32(0.4 if sweep == 0 else 0.8)
        for j in range(len(nearest)):
            s = nearest[j]
            friends = row(neighbors, s).view(np.uint32)
            pull = own * residual[s] - (diagonal[s] - len(friends) - own * own) * weights[j]
            total = np.float32(0)
            for v in friends:
                total += residual[v]
            change = np.float32(pace * (pull + total) / diagonal[s])
            weights[j] += change
            residual[s] -= own * change
            for v in friends:
                residual[v] -= change
