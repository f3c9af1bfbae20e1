"""Indices that sum a weight over the common neighbours w of a pair.

    common neighbours    sum of 1
    Jaccard              sum of 1, over the size of the union of the two neighbourhoods
    Adamic-Adar          sum of 1 / ln(d_w)
    resource allocation  sum of 1 / d_w

Direction and edge weights are ignored. One kernel walks each person's two-step paths into a
scratch row, so A^2 is never built, and the cost is the sum of min(d_w, HUB_DEGREE)^2.
Hubs, who have more neighbours than that, take a short cut: see hubs.py.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import Candidates, Quota, bar_ineligible, keep_candidates
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.algorithms.predictors.hubs import Hubs, add_shared, find_hubs, offer_members
from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, has, row
from unbubble.graph.rules import NO_LIST, Allowed
from unbubble.runtime.blocks import map_rows
from unbubble.runtime.kernels import kernel
from unbubble.runtime.prefetch import prefetch

HUB_DEGREE = 5_000
_LOOKAHEAD = 32


class _Index(NamedTuple):
    neighbors: Adjacency
    degrees: np.ndarray
    weights: np.ndarray
    """What a common neighbour adds, by its degree."""
    jaccard: bool


@dataclass(frozen=True)
class _NeighborhoodIndex(LinkPredictor):
    hub_degree: int = HUB_DEGREE
    jaccard: ClassVar[bool] = False

    @abstractmethod
    def weights(self, degrees: np.ndarray) -> np.ndarray:
        """Return what a common neighbour of each degree adds."""

    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        weights = self.weights(np.maximum(np.arange(graph.degrees.max() + 1.0), 2))
        index = _Index(graph.neighbors, graph.degrees, weights, self.jaccard)
        hubs = find_hubs(graph, self.hub_degree, weights, fewest_links_first=self.jaccard)
        return _IndexScorer(graph, index, hubs)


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
    hubs: Hubs

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        def work(rows: np.ndarray) -> tuple[np.ndarray]:
            return (_pair_scores(self.index, sources[rows], targets[rows]),)

        return map_rows(work, np.arange(len(sources)), local=True)[0]

    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        kept = Candidates.empty(len(people), quota)
        totals = np.zeros(self.graph.n)
        _top_candidates(self.index, self.hubs, self.graph.allowed, quota, people, totals, kept)
        return kept


@kernel(inline="always")
def _jaccard(shared: float, degrees: int) -> float:
    return shared / max(degrees - shared, 1.0)


@kernel
def _gathered(values: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Return values[people]. In a loop that does nothing else, the cache misses overlap."""
    found = np.empty(len(people), values.dtype)
    for j in range(len(people)):
        found[j] = values[np.uint32(people[j])]
    return found


@kernel
def _pair_scores(index: _Index, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    indptr, indices = index.neighbors
    scores, last = np.empty(len(sources)), len(sources) - 1
    friend_of, marked = np.full(len(index.degrees), -1, np.int32), -1
    for e in range(len(sources)):
        u, v, total = sources[e], targets[e], 0.0
        later, soon = targets[min(e + 12, last)], targets[min(e + 6, last)]
        prefetch(indptr, later, later + 1)
        prefetch(index.degrees, later, later + 1)
        prefetch(indices, indptr[soon], min(indptr[soon + 1], indptr[soon] + _LOOKAHEAD))
        if max(index.degrees[u], index.degrees[v]) > 16 * min(index.degrees[u], index.degrees[v]):
            few, many = (u, v) if index.degrees[u] < index.degrees[v] else (v, u)
            for w in row(index.neighbors, few):
                total += index.weights[index.degrees[w]] * has(index.neighbors, many, w)
        else:
            if marked != u:
                marked = u
                for w in row(index.neighbors, u):
                    friend_of[w] = u
            for w in row(index.neighbors, v):
                if friend_of[w] == u:
                    total += index.weights[index.degrees[w]]
        scores[e] = _jaccard(total, index.degrees[u] + index.degrees[v]) if index.jaccard else total
    return scores


@kernel(error_model="numpy")
def _top_candidates(
    index: _Index,
    hubs: Hubs,
    allowed: Allowed,
    quota: Quota,
    people: np.ndarray,
    totals: np.ndarray,
    kept: Candidates,
) -> None:
    indptr, indices = index.neighbors
    pool, scores = np.empty(len(totals) + 1, np.int32), np.empty(len(totals))
    hub_weights, blocked = np.zeros(len(hubs.weights)), allowed.blocked
    for i in range(len(people)):
        u, size = people[i], 0
        if allowed.sees[u] == NO_LIST:
            continue
        _fetch_ahead(index, people, i)
        # Whoever is not allowed starts below zero, and so never enters the pool.
        totals[u] = -np.inf
        for v in row(blocked, u):
            totals[v] = -np.inf
        for w in row(index.neighbors, u):
            if indptr[w + 1] - indptr[w] <= hubs.degree:
                weight = index.weights[indptr[w + 1] - indptr[w]]
                # Unsigned indices spare the check for negative ones, in the hottest loop.
                for slot in range(np.uint64(indptr[w]), np.uint64(indptr[w + 1])):
                    at = np.uint32(indices[slot])
                    pool[np.uint32(size)] = at
                    size += totals[at] == 0
                    totals[at] += weight
        if hubs.chains[u]:
            offered = 4 * kept.targets.shape[1] + len(row(blocked, u)) + 1
            size = offer_members(hubs, u, offered, pool, size, totals)
        for j in range(size):
            at = np.uint32(pool[j])
            scores[j], totals[at] = totals[at], 0
        if hubs.chains[u]:
            add_shared(hubs, u, _gathered(hubs.chains, pool[:size]), scores, hub_weights)
        if index.jaccard:
            own = index.degrees[u]
            for j, degree in enumerate(_gathered(index.degrees, pool[:size])):
                scores[j] = _jaccard(scores[j], own + degree)
        bar_ineligible(allowed, u, pool[:size], scores[:size])
        keep_candidates(quota, u, pool[:size], scores[:size], kept.targets[i], kept.scores[i])
        totals[u] = 0
        for v in row(blocked, u):
            totals[v] = 0


@kernel(inline="always")
def _fetch_ahead(index: _Index, people: np.ndarray, i: int) -> None:
    """Ask for the rows of the next person's friends, and for where those of the one after are."""
    indptr, indices = index.neighbors
    last = len(people) - 1
    for w in row(index.neighbors, people[min(i + 2, last)])[:_LOOKAHEAD]:
        prefetch(indptr, w, w + 1)
    for w in row(index.neighbors, people[min(i + 1, last)])[:_LOOKAHEAD]:
        prefetch(indices, indptr[w], min(indptr[w + 1], indptr[w] + _LOOKAHEAD))
