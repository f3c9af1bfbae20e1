"""Re-rank so that the links people accept are less segregated.

    fair_score = score * (1 - sum over attributes of lambda * cost)

where cost is the pair's first-order effect on Q or r, and the bracket is bent to stay above 0. This
is the Lagrangian of expected hits against their expected segregation; exp(-lambda * cost) agrees
with it for a small lambda, but for a large one pays too much for unlikely links between groups.
The penalty is in proportion to the chance of the link, so it moves likely suggestions and not just
the foot of a list, and it never prefers a worse candidate to a better one of the same group.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np

from unbubble.algorithms.fairness.base import Reranker, wide_quota
from unbubble.algorithms.fairness.lambda_search import LambdaSearch, Parameters, bounds_of
from unbubble.algorithms.fairness.matching import match, worth
from unbubble.algorithms.fairness.odds_penalty import OddsPenalty
from unbubble.algorithms.fairness.scored_pairs import Decision, ScoredPairs
from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute


@dataclass(frozen=True)
class Modred(Reranker):
    ceilings: tuple[Mapping[str, float], ...] = field(default=(), kw_only=True)
    """For each attribute, the highest lambda that the members of some groups get."""

    def quota(self, graph: Graph) -> Quota:
        steering = compress(graph.protected, self.strengths) if self.strengths else graph.protected
        return wide_quota(graph, self.goal.k, list(steering))

    def rank(self, pool: Pool) -> Lists:
        return match(pool, self.goal.k, self.cap, self._lambdas(pool.graph))

    def fair_scores(self, pool: Pool, pairs: Edges, scores: np.ndarray) -> np.ndarray:
        costs = np.column_stack(pool.costs_of(*pairs[:2]))
        return scores * worth((self._lambdas(pool.graph)[pairs.sources] * costs).sum(axis=1))

    def decide(self, scored: ScoredPairs) -> Decision:
        penalty = OddsPenalty(scored, self.goal)
        strengths, spent = penalty.search()
        decision = penalty.decide(strengths)
        bounds = bounds_of(penalty.evident, penalty.unmet(decision.predicted), spent)
        return decision._replace(strengths=tuple(strengths.tolist()), bounds=bounds)

    def variants(self) -> list[Reranker]:
        base = self.strengths if any(self.strengths) else (0.5,) * len(self.strengths)
        return [
            replace(
                self, strengths=tuple(x * one for one in base), ceilings=self.ceilings * (x < 1)
            )
            for x in (0.33, 0.67, 1.5, 2.2)
        ]

    def tuned(self, trials: Sequence[Trial]) -> Self:
        (cap, strengths, ceilings), bounds = LambdaSearch(trials, self.goal).run()
        named = tuple(
            {name: float(x) for name, x in zip(_band_names(a), levels, strict=True) if x < np.inf}
            for a, levels in zip(trials[0].pool.graph.protected, ceilings, strict=True)
        )
        lambdas = tuple(strengths.tolist())
        return replace(self, cap=cap, strengths=lambdas, ceilings=named, bounds=bounds)

    def _lambdas(self, graph: Graph) -> np.ndarray:
        ceilings = [
            np.array([named.get(name, np.inf) for name in _band_names(attribute)])
            for attribute, named in zip(graph.protected, self.ceilings, strict=False)
        ]
        return Parameters(self.cap, np.array(self.strengths), ceilings).lambdas(graph)


def _band_names(attribute: Attribute) -> list[str]:
    """Name the groups, or the quartiles, in a way that holds for a later graph; then unknown."""
    names = attribute.bands[1]
    return [*(map(str, range(len(names))) if attribute.numeric else names), ""]
