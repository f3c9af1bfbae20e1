"""Two plain predictors for links with times. An event's age is the share of events that are newer.

    recently popular     the candidate's activity: the sum of exp(-age / 0.05) over their events
    recent Adamic-Adar   sqrt(activity + 0.05) * sum of s(u, w) s(w, v) / ln(d_w) over common
                         neighbours w, where a link's s is log(1 + sum of exp(-age / 0.3))

Direction and edge weights are ignored. A hub leads only to its strongest links, so the cost is at
most that of Adamic-Adar. Where one friend has nearly all of a person's paths, only that friend's
strongest links are followed, which leaves the top k as it is.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import Candidates, Quota, bar_ineligible, keep_candidates
from unbubble.algorithms.predictors.attachment import ProductScorer
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.algorithms.predictors.hubs import LARGE_DEGREE, offer
from unbubble.algorithms.predictors.neighborhood import HUB_DEGREE
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.graph.activity import activity, ages
from unbubble.graph.adjacency import Adjacency, row, slot_of
from unbubble.graph.rules import NO_LIST, Allowed, is_eligible
from unbubble.runtime.blocks import map_rows
from unbubble.runtime.kernels import in_place
from unbubble.runtime.prefetch import prefetch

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
        sums = np.zeros(len(indices))
        _add_up(graph.neighbors, events[:2], np.exp(-ages(graph) / _LINK_SCALE), sums)
        strengths = np.log1p(sums)
        onward = strengths / np.repeat(np.log(np.maximum(graph.degrees, 2)), graph.degrees)
        onward *= np.sqrt(activity(graph) + _LEAST_ACTIVITY)[indices]
        kept, strongest = np.ones(len(indices), bool), indices.copy()
        for hub in np.flatnonzero(graph.degrees > min(self.hub_degree, LARGE_DEGREE)):
            own = slice(indptr[hub], indptr[hub + 1])
            order = np.argsort(-onward[own], kind="stable")
            kept[own][order[_HUB_LINKS:]] = graph.degrees[hub] <= self.hub_degree
            strongest[own] = indices[own][order]
        second = Adjacency(np.append(0, np.cumsum(kept))[indptr], indices[kept])
        steps = _Step(graph.neighbors, strengths), _Step(second, onward[kept])
        return _PathScorer(graph, *steps, Adjacency(indptr, strongest))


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
    strongest: Adjacency
    """The neighbours, with each large row in order of the second step's weight."""

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        def work(rows: np.ndarray) -> tuple[np.ndarray]:
            scores = np.zeros(len(rows))
            _pair_scores(self.first, self.second, sources[rows], targets[rows], scores)
            return (scores,)

        return map_rows(work, np.arange(len(sources)), local=True)[0]

    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        kept, n = Candidates.empty(len(people), quota), self.graph.n
        steps = self.first, self.second, self.strongest
        scratch = np.zeros(n), np.empty(n + 1, np.int32), np.empty(n)
        _top_candidates(*steps, self.graph.allowed, quota, people, scratch, kept)
        return kept


@in_place
def _add_up(
    links: Adjacency, ends: tuple[np.ndarray, np.ndarray], values: np.ndarray, sums: np.ndarray
) -> None:
    for e in range(len(values)):
        for end in ends:
            later, soon = end[min(e + 16, len(values) - 1)], end[min(e + 8, len(values) - 1)]
            start = links.indptr[soon]
            prefetch(links.indptr, later, later + 1)
            prefetch(links.indices, start, min(start + 32, links.indptr[soon + 1]))
            prefetch(sums, start, min(start + 32, links.indptr[soon + 1]))
        sums[slot_of(links, ends[0][e], ends[1][e])] += values[e]
        sums[slot_of(links, ends[1][e], ends[0][e])] += values[e]


@in_place
def _through(first: _Step, second: _Step, slot: int, v: int) -> float:
    onward = slot_of(second.links, first.links.indices[slot], v)
    return first.weights[slot] * second.weights[onward] if onward >= 0 else 0.0


@in_place
def _pair_scores(
    first: _Step, second: _Step, sources: np.ndarray, targets: np.ndarray, scores: np.ndarray
) -> None:
    for e in range(len(sources)):
        for slot in range(first.links.indptr[sources[e]], first.links.indptr[sources[e] + 1]):
            scores[e] += _through(first, second, slot, targets[e])


@in_place
def _dominant(first: Adjacency, second: Adjacency, u: int, offered: int) -> int:
    """Return the slot of a friend in whose row a few searches are quicker than a walk, or -1."""
    paths, most, found = offered, LARGE_DEGREE, -1
    for slot in range(first.indptr[u], first.indptr[u + 1]):
        size = len(row(second, first.indices[slot]))
        paths += size
        if size > most:
            most, found = size, slot
    return found if most > 8 * (paths - most) else -1


@in_place
def _top_candidates(
    first: _Step,
    second: _Step,
    strongest: Adjacency,
    allowed: Allowed,
    quota: Quota,
    people: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray, np.ndarray],
    kept: Candidates,
) -> None:
    (totals, pool, scores), (indptr, indices) = scratch, second.links
    offered = kept.targets.shape[1] * (4 if quota.outside else 1)
    for i in range(len(people)):
        u, size = people[i], 0
        if allowed.sees[u] == NO_LIST:
            continue
        totals[u] = -np.inf
        for v in row(allowed.blocked, u):
            totals[v] = -np.inf
        dominant = _dominant(first.links, second.links, u, offered)
        if dominant >= 0:
            for v in row(strongest, first.links.indices[dominant]):
                if size == offered:
                    break
                if is_eligible(allowed, u, v):
                    size = offer(v, pool, size, totals)
        for slot in range(first.links.indptr[u], first.links.indptr[u + 1]):
            w, weight = first.links.indices[slot], first.weights[slot]
            if slot != dominant:
                for onward in range(np.uint64(indptr[w]), np.uint64(indptr[w + 1])):
                    at = pool[np.uint32(size)] = np.uint32(indices[onward])
                    size += totals[at] == 0
                    totals[at] += weight * second.weights[onward]
        for j in range(size):
            scores[j], totals[pool[j]] = totals[pool[j]], 0
            if dominant >= 0:
                scores[j] += _through(first, second, dominant, pool[j])
        bar_ineligible(allowed, u, pool[:size], scores[:size])
        keep_candidates(quota, u, pool[:size], scores[:size], kept.targets[i], kept.scores[i])
        totals[u] = 0
        for v in row(allowed.blocked, u):
            totals[v] = 0
