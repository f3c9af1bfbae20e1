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
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import Candidates, Quota, bar_ineligible, keep_candidates
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.algorithms.predictors.hubs import (
    LARGE_DEGREE,
    Hubs,
    add_shared,
    find_hubs,
    has_all,
    offer,
    offer_members,
)
from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, has, row
from unbubble.graph.rules import NO_LIST, Allowed, is_eligible
from unbubble.runtime.blocks import map_rows
from unbubble.runtime.kernels import in_place
from unbubble.runtime.prefetch import prefetch

HUB_DEGREE = 5_000
_LOOKAHEAD = 32


class _Index(NamedTuple):
    neighbors: Adjacency
    degrees: np.ndarray
    weights: np.ndarray
    """What a common neighbour adds, by its degree."""
    jaccard: bool
    hub_degree: int


@dataclass(frozen=True)
class _NeighborhoodIndex(LinkPredictor):
    hub_degree: int = HUB_DEGREE
    jaccard: ClassVar[bool] = False

    @abstractmethod
    def weights(self, degrees: np.ndarray) -> np.ndarray:
        """Return what a common neighbour of each degree adds."""

    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        weights = self.weights(np.maximum(np.arange(graph.degrees.max() + 1.0), 2))
        index = _Index(graph.neighbors, graph.degrees, weights, self.jaccard, self.hub_degree)
        return _IndexScorer(graph, index)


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

    @cached_property
    def tiers(self) -> tuple[Hubs, ...]:
        """The hubs, and the large."""
        degrees, index = self.graph.degrees, self.index
        hubs = degrees > index.hub_degree
        return tuple(
            find_hubs(self.graph, chosen, index.weights, fewest_links_first=index.jaccard)
            for chosen in (hubs, ~hubs & (degrees > LARGE_DEGREE))
        )

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        def work(rows: np.ndarray) -> tuple[np.ndarray]:
            scores, friend_of = np.empty(len(rows)), np.full(self.graph.n, -1, np.int32)
            _pair_scores(self.index, sources[rows], targets[rows], friend_of, scores)
            return (scores,)

        return map_rows(work, np.arange(len(sources)), local=True)[0]

    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        kept = Candidates.empty(len(people), quota)
        n, most = self.graph.n, max(len(tier.weights) for tier in self.tiers)
        scratch = (np.zeros(n), np.empty(n + 1, np.int32), np.empty(n), np.zeros(most))
        _top_candidates(self.index, self.tiers, self.graph.allowed, quota, people, scratch, kept)
        return kept


@in_place
def _jaccard(shared: float, degrees: int) -> float:
    return shared / max(degrees - shared, 1.0)


@in_place
def _pair_scores(
    index: _Index,
    sources: np.ndarray,
    targets: np.ndarray,
    friend_of: np.ndarray,
    scores: np.ndarray,
) -> None:
    (indptr, indices), last, marked = index.neighbors, len(sources) - 1, -1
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


@in_place
def _top_candidates(
    index: _Index,
    tiers: tuple[Hubs, ...],
    allowed: Allowed,
    quota: Quota,
    people: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray],
    kept: Candidates,
) -> None:
    (indptr, indices), (hubs, large), blocked = index.neighbors, tiers, allowed.blocked
    totals, pool, scores, hub_weights = scratch
    offered = 4 * kept.targets.shape[1]
    for i in range(len(people)):
        u, size = people[i], 0
        if allowed.sees[u] == NO_LIST:
            continue
        _fetch_ahead(index, people, i)
        # Whoever is not allowed starts below zero, and so never enters the pool.
        totals[u] = -np.inf
        for v in row(blocked, u):
            totals[v] = -np.inf
        walked = index.hub_degree
        if large.chains[u] and _offer_closest(index, tiers, allowed, u, totals, pool[:offered]):
            walked, size = LARGE_DEGREE, offered
        for w in row(index.neighbors, u):
            if indptr[w + 1] - indptr[w] <= walked:
                weight = index.weights[indptr[w + 1] - indptr[w]]
                # Unsigned indices spare the check for negative ones, in the hottest loop.
                for slot in range(np.uint64(indptr[w]), np.uint64(indptr[w + 1])):
                    at = np.uint32(indices[slot])
                    pool[np.uint32(size)] = at
                    size += totals[at] == 0
                    totals[at] += weight
        if hubs.chains[u]:
            size = offer_members(hubs, u, offered + len(row(blocked, u)) + 1, pool, size, totals)
        for j in range(size):
            at = np.uint32(pool[j])
            scores[j], totals[at] = totals[at], 0
        add_shared(hubs, u, pool[:size], scores, hub_weights)
        if walked < index.hub_degree:
            add_shared(large, u, pool[:size], scores, hub_weights)
        if index.jaccard:
            for v in pool[:size]:
                prefetch(index.degrees, v, v + 1)
            for j in range(size):
                scores[j] = _jaccard(scores[j], index.degrees[u] + index.degrees[pool[j]])
        bar_ineligible(allowed, u, pool[:size], scores[:size])
        keep_candidates(quota, u, pool[:size], scores[:size], kept.targets[i], kept.scores[i])
        totals[u] = 0
        for v in row(blocked, u):
            totals[v] = 0


@in_place
def _offer_closest(
    index: _Index,
    tiers: tuple[Hubs, ...],
    allowed: Allowed,
    u: int,
    totals: np.ndarray,
    pool: np.ndarray,
) -> bool:
    """Fill the pool with people who outrank all others whom only u's large friends lead to.

    They share all of those, and all u's hubs. Return False, and leave the pool empty, if there are
    too few of them or if walking is as quick.
    """
    (hubs, large), degrees = tiers, index.degrees
    count = heavy = light = size = 0
    for w in row(index.neighbors, u):
        count += degrees[w] > LARGE_DEGREE
        light += degrees[w] * (degrees[w] <= LARGE_DEGREE)
        heavy += degrees[w] * (LARGE_DEGREE < degrees[w] <= index.hub_degree)
    if heavy < 4 * light:
        return False
    for v in row(large.members, large.steps[large.chains[u], 0]):
        # Someone who shares fewer could win by having fewer links.
        if index.jaccard and (count - 1) * (degrees[v] - count) >= degrees[u]:
            break
        if has_all(large, u, v) and has_all(hubs, u, v) and is_eligible(allowed, u, v):
            size = offer(v, pool, size, totals)
            if size == len(pool):
                return True
    for v in pool[:size]:
        totals[v] = 0
    return False


@in_place
def _fetch_ahead(index: _Index, people: np.ndarray, i: int) -> None:
    """Ask for the rows of the next person's friends, and for where those of the one after are."""
    indptr, indices = index.neighbors
    last = len(people) - 1
    for w in row(index.neighbors, people[min(i + 2, last)])[:_LOOKAHEAD]:
        prefetch(indptr, w, w + 1)
    for w in row(index.neighbors, people[min(i + 1, last)])[:_LOOKAHEAD]:
        prefetch(indices, indptr[w], min(indptr[w + 1], indptr[w] + _LOOKAHEAD))
