"""Reach a modred on given pairs, by penalising each pair's odds.

    odds(penalized) = odds(score) * exp(-sum over attributes of lambda * cost)

The best pairs by penalized score are predicted. Unlike the candidates for a list, given pairs have
chances near 1 too, and a penalty on the odds spares those near-certain links.
Only the cut matters to modred, so a pair's fair score is its score, unless the penalty took it
across the cut: then it stands just beyond it: the least change that gives those predictions.

The lambdas of all attributes that miss their goal rise together, until one reaches it or the
accuracy budget is spent. Each such point is found by bisection, at O(edges + pairs) a step.
An attribute that is poor value, as `value.py` judges, is left alone.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbubble.algorithms.fairness.base import Goal
from unbubble.algorithms.fairness.scored_pairs import Decision, ScoredPairs
from unbubble.algorithms.fairness.value import Offer, is_poor, steps
from unbubble.algorithms.measures.crossing import share_across
from unbubble.algorithms.measures.segregation import segregation

_WEAKEST, _STRONGEST, _STEPS = 1e-12, 30.0, 44
# A block of equal scores would cross the cut all at once, and overshoot the goal by far.
_JITTER = 1e-9
_ROUNDS_AN_ATTRIBUTE = 4


@dataclass(frozen=True, eq=False)
class OddsPenalty:
    scored: ScoredPairs
    goal: Goal

    def decide(self, strengths: np.ndarray) -> Decision:
        scored, penalized = self.scored, self._penalized(strengths)
        # Pairs gathered at the cut would give inferred values away.
        if not strengths.any() or any(a.inferred is not None for a in scored.graph.protected):
            return penalized
        cut = scored.scores[scored.plain].min(initial=1)
        above, below = (
            np.maximum(scored.scores, cut),
            np.minimum(scored.scores, np.nextafter(cut, 0)),
        )
        return penalized._replace(fair_scores=np.where(penalized.predicted, above, below))

    def _penalized(self, strengths: np.ndarray) -> Decision:
        scores = self.scored.scores
        if not strengths.any():
            return self.scored.decided_by(scores)
        penalty = np.einsum("a,ai->i", strengths, self._costs) - _JITTER * self.scored.draws
        penalized = scores * np.exp(-np.clip(penalty, -500, 500))
        return self.scored.decided_by(penalized / (penalized + (1 - scores)))

    def unmet(self, predicted: np.ndarray) -> np.ndarray:
        """Tell for each attribute whether Q_pred is still above its goal."""
        return (self.evident & ~self.poor) & self._above(predicted)

    def _above(self, predicted: np.ndarray) -> np.ndarray:
        attributes = self.scored.graph.protected
        return np.greater(
            [self.scored.segregation(a, predicted).value for a in attributes], self._goals
        )

    def search(self) -> tuple[np.ndarray, bool]:
        """Return the lambdas, and whether the accuracy budget stopped them."""
        strengths = np.zeros(len(self._goals))
        for _ in range(_ROUNDS_AN_ATTRIBUTE * len(strengths)):
            rising = self.unmet(self._penalized(strengths).predicted) & (strengths < _STRONGEST)
            if not rising.any():
                break
            strengths, spent = self._raise(strengths, rising)
            if spent:
                return strengths, True
        return strengths, False

    def _raise(self, strengths: np.ndarray, rising: np.ndarray) -> tuple[np.ndarray, bool]:
        def predicted(step: float) -> np.ndarray:
            return self._penalized(strengths + step * rising).predicted

        def too_dear(links: np.ndarray) -> bool:
            return self.scored.loss(links) > self.goal.max_loss + _JITTER

        def stops(step: float) -> bool:
            links = predicted(step)
            return too_dear(links) or not self.unmet(links)[rising].all()

        before, after = _bracket(stops)
        spent = too_dear(predicted(after))
        return strengths + (before if spent else after) * rising, spent

    @cached_property
    def evident(self) -> np.ndarray:
        """Tell for each attribute whether links follow its declared values beyond doubt."""
        scored, declared = self.scored, (a.declared_only() for a in self.scored.graph.protected)
        return np.array([scored.segregation(a, scored.plain).differs_from_chance for a in declared])

    @cached_property
    def poor(self) -> np.ndarray:
        """Tell for each attribute whether a penalty would buy next to nothing."""
        wanting = self.evident & self._above(self.scored.plain)
        return np.array([x and is_poor(self._offers(a)) for a, x in enumerate(wanting)], bool)

    def _offers(self, index: int) -> Iterator[Offer]:
        """Yield what ever higher lambdas would do to the predicted links, for one attribute."""
        scored, attribute = self.scored, self.scored.graph.protected[index]
        for strength in steps(_STRONGEST):
            predicted = self._penalized(strength * np.eye(len(self._goals))[index]).predicted
            links, hits = scored.pairs.take(predicted & scored.fresh), scored.scores @ predicted
            q = segregation(attribute, links, directed=scored.graph.directed).value
            yield Offer(hits, share_across(attribute, links), q, not self._above(predicted)[index])

    @cached_property
    def _goals(self) -> np.ndarray:
        references = [self.scored.reference(a).value for a in self.scored.graph.protected]
        return (1 - np.array(self.goal.targets)) * np.maximum(references, 0)

    @cached_property
    def _costs(self) -> np.ndarray:
        scored = self.scored
        totals = (scored.segregation(a, scored.plain) for a in scored.graph.protected)
        return np.array([today.cost(*scored.pairs[:2]) * scored.fresh for today in totals])


def _bracket(stops: Callable[[float], bool]) -> tuple[float, float]:
    """Return the steps just before and just after the point from which `stops` holds."""
    low, high = _WEAKEST, _STRONGEST
    for _ in range(_STEPS):
        middle = (low * high) ** 0.5
        low, high = (low, middle) if stops(middle) else (middle, high)
    return low * (low > _WEAKEST), high
