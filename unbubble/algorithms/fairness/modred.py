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

from unbubble.algorithms.fairness import bridging
from unbubble.algorithms.fairness.base import Goal, Reranker, wide_quota
from unbubble.algorithms.fairness.lambda_search import BUDGET, LambdaSearch, bounds_of
from unbubble.algorithms.fairness.matching import match, worth
from unbubble.algorithms.fairness.odds_penalty import OddsPenalty
from unbubble.algorithms.fairness.readings import Parameters, Readings
from unbubble.algorithms.fairness.scored_pairs import Decision, ScoredPairs
from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute

_BUDGETS = (0.02, 0.05, 0.1, 0.2, 0.4)


@dataclass(frozen=True)
class Modred(Reranker):
    ceilings: tuple[Mapping[str, float], ...] = field(default=(), kw_only=True)
    """For each attribute, the highest lambda that the members of some groups get."""
    circle_shares: tuple[float, ...] = field(default=(), kw_only=True)
    """For each attribute, the share of a pair's cost that goes by their circles."""

    def quota(self, graph: Graph) -> Quota:
        steering = compress(graph.protected, self.strengths) if self.strengths else graph.protected
        return wide_quota(graph, self.goal.k, list(steering))

    def rank(self, pool: Pool) -> Lists:
        lambdas = self._lambdas(pool.graph, pool.people)
        return match(pool, self.goal.k, self.cap, lambdas, bridging.costs(pool, self.circle_shares))

    def fair_scores(self, pool: Pool, pairs: Edges, scores: np.ndarray) -> np.ndarray:
        costs = np.column_stack(bridging.costs_of(pool, self.circle_shares, *pairs[:2]))
        return scores * worth((self._lambdas(pool.graph, pairs.sources) * costs).sum(axis=1))

    def decide(self, scored: ScoredPairs) -> Decision:
        penalty = OddsPenalty(scored, self.goal)
        strengths, spent = penalty.search()
        decision = penalty.decide(strengths)
        unmet = penalty.unmet(decision.predicted)
        bounds = bounds_of(penalty.evident, penalty.poor, unmet, spent)
        return decision._replace(strengths=tuple(strengths.tolist()), bounds=bounds)

    def tuned(self, trials: Sequence[Trial]) -> Self:
        return self._searched(Readings(trials, self.goal.k), self.goal)

    def choices(self, trials: Sequence[Trial]) -> list[Self]:
        """Tune for each budget that gives something else. Larger ones aim for a modred of 1."""
        readings, goal = Readings(trials, self.goal.k), self.goal
        found = [own := self._searched(readings, goal)]
        if any(own.strengths):
            smaller = (replace(goal, max_loss=x) for x in _BUDGETS if x < goal.max_loss)
            cheaper = (self._searched(readings, one) for one in smaller)
            found[:0] = (one for one in cheaper if BUDGET in one.bounds)
        # A negative target is how an attribute is left alone.
        targets = tuple(max(x, 1.0) if x >= 0 else x for x in goal.targets)
        for budget in (x for x in _BUDGETS if x > goal.max_loss or not any(own.strengths)):
            dearer = self._searched(readings, replace(goal, targets=targets, max_loss=budget))
            if any(dearer.strengths) and (BUDGET in found[-1].bounds or targets != goal.targets):
                found.append(dearer)
            if BUDGET not in dearer.bounds:
                break
        return found

    def _searched(self, readings: Readings, goal: Goal) -> Self:
        (cap, strengths, ceilings), bounds = LambdaSearch(readings, goal).run()
        named = tuple(
            {name: float(x) for name, x in zip(_band_names(a), levels, strict=True) if x < np.inf}
            for a, levels in zip(readings.attributes, ceilings, strict=True)
        )
        lambdas, shares = tuple(strengths.tolist()), readings.shares if strengths.any() else ()
        return replace(
            self,
            goal=goal,
            cap=cap,
            strengths=lambdas,
            ceilings=named,
            bounds=bounds,
            circle_shares=shares,
        )

    def _lambdas(self, graph: Graph, people: np.ndarray) -> np.ndarray:
        ceilings = [
            np.array([named.get(name, np.inf) for name in _band_names(attribute)])
            for attribute, named in zip(graph.protected, self.ceilings, strict=False)
        ]
        return Parameters(self.cap, np.array(self.strengths), ceilings).lambdas(graph, people)


def _band_names(attribute: Attribute) -> list[str]:
    """Name the groups, or the quartiles, in a way that holds for a later graph; then unknown."""
    names = attribute.bands[1]
    return [*(map(str, range(len(names))) if attribute.numeric else names), ""]
