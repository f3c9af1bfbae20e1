"""Two plain predictors for links with times. An event's age is the share of events that are newer.

    recently popular     the candidate's activity: the sum of exp(-age / 0.05) over their events
    recent Adamic-Adar   sqrt(activity + 0.05) * sum of s(u, w) s(w, v) / ln(d_w) over common
                         neighbours w, where a link's s is log(1 + sum of exp(-age / 0.3))

Direction and edge weights are ignored. A hub leads only to its strongest links, so the cost is at
most that of Adamic-Adar.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import Candidates, Quota, keep_candidates
from unbubble.algorithms.predictors.attachment import ProductScorer
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.algorithms.predictors.neighborhood import HUB_DEGREE
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.graph.activity import activity, ages
from unbubble.graph.adjacency import Adjacency, slot_of
from unbubble.graph.rules import NO_LIST, Allowed, is_allowed
from unbubble.runtime.blocks import map_rows
from unbubble.runtime.kernels import kernel

_LINK_SCALE, _LEAST_ACTIVITY, _HUB_LINKS = 0.3, 0.05, 100


class RecentlyPopular(LinkPredictor):
    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        _events(graph, "recently-popular")
        return ProductScorer.of(graph, np.ones(graph.n), activity(graph))


class _Step(NamedTuple):
    links: Adjacency
    weights: np.ndarray


@dataclass(frozen=True)
class RecentAdamicAdar(LinkPredictor):
    hub_degree: int = HUB_DEGREE

    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        events, (indptr, indices) = _events(graph, "recent-adamic-adar"), graph.neighbors
        strengths = np.log1p(_sums(graph.neighbors, events[:2], np.exp(-ages(graph) / _LINK_SCALE)))
        onward = strengths / np.repeat(np.log(np.maximum(graph.degrees, 2)), graph.degrees)
        onward *= np.sqrt(activity(graph) + _LEAST_ACTIVITY)[indices]
        kept = np.ones(len(indices), bool)
        for hub in np.flatnonzero(graph.degrees > self.hub_degree):
            own = slice(indptr[hub], indptr[hub + 1])
            kept[own][np.argsort(-onward[own], kind="stable")[_HUB_LINKS:]] = False
        second = Adjacency(np.append(0, np.cumsum(kept))[indptr], indices[kept])
        return _PathScorer(graph, _Step(graph.neighbors, strengths), _Step(second, onward[kept]))


def _events(graph: Graph, name: str) -> Edges:
    if graph.events is None:
        raise UnbubbleError(
            f"The predictor {name} needs to know when links were made. "
            "Set `time`, or choose another predictor."
        )
    return graph.events


@dataclass(eq=False)
class _PathScorer(Scorer):
    """Scores a pair by the sum, over two-step paths, of the product of the steps' weights."""

    graph: Graph
    first: _Step
    second: _Step

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        def work(rows: np.ndarray) -> tuple[np.ndarray]:
            return (_pair_scores(self.first, self.second, sources[rows], targets[rows]),)

        return map_rows(work, np.arange(len(sources)), local=True)[0]

    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        kept = Candidates.empty(len(people), quota)
        _top_candidates(self.first, self.second, self.graph.allowed, quota, people, kept)
        return kept


@kernel
def _sums(links: Adjacency, ends: tuple[np.ndarray, np.ndarray], values: np.ndarray) -> np.ndarray:
    sums = np.zeros(len(links.indices))
    for e, value in enumerate(values):
        sums[slot_of(links, ends[0][e], ends[1][e])] += value
        sums[slot_of(links, ends[1][e], ends[0][e])] += value
    return sums


@kernel
def _pair_scores(
    first: _Step, second: _Step, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    scores = np.zeros(len(sources))
    for e, u in enumerate(sources):
        for slot in range(first.links.indptr[u], first.links.indptr[u + 1]):
            onward = slot_of(second.links, first.links.indices[slot], targets[e])
            if onward >= 0:
                scores[e] += first.weights[slot] * second.weights[onward]
    return scores


@kernel
def _top_candidates(
    first: _Step,
    second: _Step,
    allowed: Allowed,
    quota: Quota,
    people: np.ndarray,
    kept: Candidates,
) -> None:
    n = len(allowed.sees)
    totals, pool, scores = np.zeros(n), np.empty(n + 1, np.int32), np.empty(n)
    for i, u in enumerate(people):
        if allowed.sees[u] == NO_LIST:
            continue
        reached = size = 0
        for slot in range(first.links.indptr[u], first.links.indptr[u + 1]):
            w = first.links.indices[slot]
            for onward in range(second.links.indptr[w], second.links.indptr[w + 1]):
                v = pool[reached] = second.links.indices[onward]
                reached += totals[v] == 0
                totals[v] += first.weights[slot] * second.weights[onward]
        for v in pool[:reached]:
            pool[size], scores[size], totals[v] = v, totals[v], 0
            size += is_allowed(allowed, u, v)
        keep_candidates(quota, u, pool[:size], scores[:size], kept.targets[i], kept.scores[i])
