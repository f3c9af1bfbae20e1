"""Indices that sum a weight over the common neighbours w of a pair.

    common neighbours    sum of 1
    Jaccard              sum of 1, over the size of the union of the two neighbourhoods
    Adamic-Adar          sum of 1 / ln(d_w)
    resource allocation  sum of 1 / d_w

Direction and edge weights are ignored. One kernel walks each person's two-step paths into a
scratch row, so A^2 is never built, and the cost is the sum of min(d_w, HUB_DEGREE)^2.

A hub's row is not walked whole: it adds its weight to everyone reached some other way, and offers
only its first members. Scores are always exact, and so is the top k of anyone with at most one
hub among their neighbours. With more, a pair that shares nothing but hubs can be missed.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from numba import njit

from unbubble.algorithms.blocks import map_blocks
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.algorithms.prefetch import prefetch
from unbubble.algorithms.sieve import Candidates, Sieve, sift
from unbubble.graph import Adjacency, Graph, has, row

HUB_DEGREE = 5_000
_LOOKAHEAD = 32


class _Index(NamedTuple):
    neighbors: Adjacency
    degrees: np.ndarray
    weights: np.ndarray
    jaccard: bool


class _Hubs(NamedTuple):
    degree: int
    of_person: Adjacency
    members: Adjacency
    """For each hub, its neighbours in the order in which a tie through it alone ranks them."""


@dataclass
class _NeighborhoodIndex(LinkPredictor):
    hub_degree: int = HUB_DEGREE
    jaccard: ClassVar[bool] = False

    @abstractmethod
    def weights(self, degrees: np.ndarray) -> np.ndarray:
        """Return what a common neighbour of each degree adds."""

    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        weights = self.weights(np.maximum(graph.degrees, 2).astype(np.float64))
        index = _Index(graph.neighbors, graph.degrees, weights, self.jaccard)
        return _IndexScorer(graph, index, _find_hubs(index, self.hub_degree))


class CommonNeighbors(_NeighborhoodIndex):
    def weights(self, degrees: np.ndarray) -> np.ndarray:
        return np.ones_like(degrees)


class Jaccard(CommonNeighbors):
    jaccard = True


class AdamicAdar(_NeighborhoodIndex):
    def weights(self, degrees: np.ndarray) -> np.ndarray:
        return 1 / np.log(degrees)


class ResourceAllocation(_NeighborhoodIndex):
    def weights(self, degrees: np.ndarray) -> np.ndarray:
        return 1 / degrees


@dataclass(eq=False)
class _IndexScorer(Scorer):
    graph: Graph
    index: _Index
    hubs: _Hubs

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        def work(rows: np.ndarray) -> tuple[np.ndarray]:
            return (_pair_scores(self.index, sources[rows], targets[rows]),)

        return map_blocks(work, np.arange(len(sources)), local=True)[0]

    def block(self, sieve: Sieve, people: np.ndarray) -> Candidates:
        kept = Candidates.empty(len(people), sieve)
        totals = np.zeros(self.graph.n)
        _top_candidates(self.index, self.hubs, self.graph.blocked, sieve, people, totals, kept)
        return kept


def _find_hubs(index: _Index, hub_degree: int) -> _Hubs:
    indptr, indices = index.neighbors
    is_hub = index.degrees > hub_degree
    slots = np.flatnonzero(is_hub[indices]) if is_hub.any() else np.empty(0, np.int64)
    of_person = Adjacency(np.searchsorted(slots, indptr), indices[slots])
    rows = [indices[indptr[hub] : indptr[hub + 1]] for hub in np.flatnonzero(is_hub)]
    if index.jaccard:
        rows = [members[np.argsort(index.degrees[members], kind="stable")] for members in rows]
    starts = np.append(0, np.cumsum(index.degrees * is_hub, dtype=np.int64))
    return _Hubs(hub_degree, of_person, Adjacency(starts, np.concatenate([indices[:0], *rows])))


@njit(cache=True, nogil=True, inline="always")
def _jaccard(shared: float, degrees: int) -> float:
    return shared / (degrees - shared) if shared else 0.0


@njit(cache=True, nogil=True)
def _pair_scores(index: _Index, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    scores = np.empty(len(sources))
    friend_of, marked = np.full(len(index.degrees), -1, np.int32), -1
    for e in range(len(sources)):
        u, v, total = sources[e], targets[e], 0.0
        if max(index.degrees[u], index.degrees[v]) > 16 * min(index.degrees[u], index.degrees[v]):
            few, many = (u, v) if index.degrees[u] < index.degrees[v] else (v, u)
            for w in row(index.neighbors, few):
                total += index.weights[w] * has(index.neighbors, many, w)
        else:
            if marked != u:
                marked = u
                for w in row(index.neighbors, u):
                    friend_of[w] = u
            for w in row(index.neighbors, v):
                if friend_of[w] == u:
                    total += index.weights[w]
        scores[e] = _jaccard(total, index.degrees[u] + index.degrees[v]) if index.jaccard else total
    return scores


@njit(cache=True, nogil=True)
def _top_candidates(
    index: _Index,
    hubs: _Hubs,
    blocked: Adjacency,
    sieve: Sieve,
    people: np.ndarray,
    totals: np.ndarray,
    kept: Candidates,
) -> None:
    n = len(totals)
    indptr, indices = index.neighbors
    pool, pool_scores = np.empty(n + 1, np.int32), np.empty(n)
    hub_weights = np.zeros(n if len(hubs.members.indices) else 0)
    for i in range(len(people)):
        u, size = people[i], 0
        for w in row(index.neighbors, people[min(i + 1, len(people) - 1)])[:_LOOKAHEAD]:
            prefetch(indices, indptr[w], min(indptr[w + 1], indptr[w] + _LOOKAHEAD))
        # Whoever is not allowed starts below zero, and so never enters the pool.
        totals[u] = -np.inf
        for v in row(blocked, u):
            totals[v] = -np.inf
        for w in row(index.neighbors, u):
            if index.degrees[w] <= hubs.degree:
                weight = index.weights[w]
                # Unsigned indices spare the check for negative ones, in the hottest loop.
                for slot in range(np.uint64(indptr[w]), np.uint64(indptr[w + 1])):
                    at = np.uint32(indices[slot])
                    pool[np.uint32(size)] = at
                    size += totals[at] == 0
                    totals[at] += weight
        if len(row(hubs.of_person, u)):
            offered = 4 * kept.targets.shape[1] + len(row(blocked, u)) + 1
            size = _add_hubs(index, hubs, u, offered, pool, size, totals, hub_weights)
        for j in range(size):
            at = np.uint32(pool[j])
            pool_scores[j], totals[at] = totals[at], 0
        for j in range(size * index.jaccard):
            pool_scores[j] = _jaccard(pool_scores[j], index.degrees[u] + index.degrees[pool[j]])
        sift(sieve, u, pool[:size], pool_scores[:size], kept.targets[i], kept.scores[i])
        totals[u] = 0
        for v in row(blocked, u):
            totals[v] = 0


@njit(cache=True, nogil=True)
def _add_hubs(
    index: _Index,
    hubs: _Hubs,
    u: int,
    offered: int,
    pool: np.ndarray,
    size: int,
    totals: np.ndarray,
    hub_weights: np.ndarray,
) -> int:
    for hub in row(hubs.of_person, u):
        hub_weights[hub] = index.weights[hub]
        for v in row(hubs.members, hub)[:offered]:
            if totals[v] == 0:
                pool[size] = v
                size += 1
                totals[v] = 1e-300  # Marks v as pooled, and vanishes in the sum.
    for v in pool[:size]:
        for hub in row(hubs.of_person, v):
            totals[v] += hub_weights[hub]
    for hub in row(hubs.of_person, u):
        hub_weights[hub] = 0
    return size
