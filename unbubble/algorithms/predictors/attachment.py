"""Preferential attachment: the product of the two degrees.

A person's best candidates are the best-connected people they are not yet linked to, so each row
is a short walk down one ordering, and everyone's lists cost O(people * k * log(degree)).
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from unbubble.algorithms.lists.candidates import Candidates, Quota, keep_candidates
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, has
from unbubble.runtime.blocks import map_rows
from unbubble.runtime.kernels import kernel

# How far past its own width a quota is searched, to find people from other groups.
_DEPTH = 8


def by_popularity(graph: Graph) -> np.ndarray:
    """Return everyone, from the most links to the fewest, with ties in key order."""
    return np.argsort(-graph.degrees, kind="stable").astype(np.int32)


class PreferentialAttachment(LinkPredictor):
    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        return _DegreeScorer(graph, by_popularity(graph)[: np.count_nonzero(graph.degrees)])


@dataclass(eq=False)
class _DegreeScorer(Scorer):
    graph: Graph
    order: np.ndarray

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.graph.degrees[sources].astype(np.float64) * self.graph.degrees[targets]

    def candidates(self, quota: Quota) -> Candidates:
        # No friend's row is read, so key order is the quickest.
        return Candidates(*map_rows(partial(self.block, quota), np.arange(self.graph.n)))

    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        kept = Candidates.empty(len(people), quota)
        depth = quota.width * (_DEPTH if quota.outside else 1)
        _walk_down(self.order, self.graph.degrees, self.graph.blocked, quota, depth, people, kept)
        return kept


@kernel
def _walk_down(
    order: np.ndarray,
    degrees: np.ndarray,
    blocked: Adjacency,
    quota: Quota,
    depth: int,
    people: np.ndarray,
    kept: Candidates,
) -> None:
    pool, pool_scores = np.empty(depth, np.int32), np.empty(depth)
    for i in range(len(people)):
        u, size = people[i], 0
        if degrees[u] == 0:
            continue
        for v in order:
            if v != u and not has(blocked, u, v):
                pool[size], pool_scores[size] = v, float(degrees[u]) * degrees[v]
                size += 1
                if size == depth:
                    break
        keep_candidates(quota, u, pool[:size], pool_scores[:size], kept.targets[i], kept.scores[i])
