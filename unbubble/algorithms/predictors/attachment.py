"""Preferential attachment: the product of the two degrees.

A person's best candidates are the best-connected people they are not yet linked to, so each row
is a short walk down one ordering, and everyone's lists cost O(people * k * log(degree)).
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from unbubble.algorithms.lists.candidates import Candidates, Quota, keep_candidates
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.graph import Graph
from unbubble.graph.activity import highest_first
from unbubble.graph.adjacency import Adjacency, row
from unbubble.graph.rules import NO_LIST, Allowed, is_allowed
from unbubble.runtime.blocks import map_rows
from unbubble.runtime.kernels import in_place

# How far past its own width a quota is searched, to find people from other groups.
_DEPTH = 8


class PreferentialAttachment(LinkPredictor):
    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        return ProductScorer.of(graph, graph.degrees, graph.degrees)


@dataclass(eq=False)
class ProductScorer(Scorer):
    """Scores a pair by one number of the source's times one of the target's."""

    graph: Graph
    own: np.ndarray
    appeal: np.ndarray
    ranked: Adjacency
    """For each partition, its people from the most appeal down."""

    @classmethod
    def of(cls, graph: Graph, own: np.ndarray, appeal: np.ndarray) -> Self:
        order = highest_first(appeal)[: np.count_nonzero(appeal)]
        return cls(
            graph, own.astype(float), appeal.astype(float), graph.allowed.by_partition(order)
        )

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.own[sources] * self.appeal[targets]

    def candidates(self, quota: Quota) -> Candidates:
        # No friend's row is read, so key order is the quickest.
        return Candidates(*map_rows(partial(self.block, quota), np.arange(self.graph.n)))

    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        kept = Candidates.empty(len(people), quota)
        depth = quota.width * (_DEPTH if quota.outside else 1)
        scratch, allowed = (np.empty(depth, np.int32), np.empty(depth)), self.graph.allowed
        people = people.astype(np.int32)
        _walk_down(self.ranked, self.own, self.appeal, allowed, quota, people, scratch, kept)
        return kept


@in_place
def _walk_down(
    ranked: Adjacency,
    own: np.ndarray,
    appeal: np.ndarray,
    allowed: Allowed,
    quota: Quota,
    people: np.ndarray,
    scratch: tuple[np.ndarray, np.ndarray],
    kept: Candidates,
) -> None:
    pool, pool_scores = scratch
    for i, u in enumerate(people):
        if own[u] == 0 or allowed.sees[u] == NO_LIST:
            continue
        size = 0
        for v in row(ranked, allowed.sees[u]):
            if is_allowed(allowed, u, v):
                pool[size], pool_scores[size] = v, own[u] * appeal[v]
                size += 1
                if size == len(pool):
                    break
        keep_candidates(quota, u, pool[:size], pool_scores[:size], kept.targets[i], kept.scores[i])
