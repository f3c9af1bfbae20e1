"""Re-rank so that the links people accept are less segregated.

    fair_score = score * (1 - sum over attributes of lambda * cost)

where cost is the pair's first-order effect on Q or r, and the bracket is bent to stay above 0. This
is the Lagrangian of expected hits against their expected segregation; exp(-lambda * cost) agrees
with it for a small lambda, but for a large one pays too much for unlikely links between groups.
The penalty is in proportion to the chance of the link, so it moves likely suggestions and not just
the foot of a list, and it never prefers a worse candidate to a better one of the same group.

It acts only on evidence: an attribute's lambda stays 0 unless links follow the attribute beyond
doubt, and the accepted ones are measured to be above the target.

Tuning raises every such lambda step by step, on rehearsals. An attribute stops at its target. A
group stops, for the lists of its own members, before it loses twice the accuracy budget. Everything
stops at the budget. Each stop is interpolated between two steps.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.fairness.base import Reranker, wide_quota
from unbubble.algorithms.fairness.matching import match, worth
from unbubble.algorithms.fairness.odds_penalty import OddsPenalty
from unbubble.algorithms.fairness.scored_pairs import Decision, ScoredPairs
from unbubble.algorithms.holdout.trials import (
    FEWEST_ACCEPTED,
    FEWEST_HITS,
    Outcome,
    Trial,
    by_band,
    play,
)
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.algorithms.measures.segregation import EVIDENCE_ERRORS, segregation_of
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute

TARGET, BUDGET, ROOM, NO_EVIDENCE = "target", "accuracy budget", "no room", "no evidence"
STRONGEST = 10.0
_MOST_STEPS, _SLACK = 40, 0.03
_HALVINGS, _LONG_STRIDE = 2, 0.4
# The default cap, in lists of k. It is doubled until it costs no more than its share of the budget.
_CAP_IN_K, _CAP_SHARE, _CAP_SHARE_ALONE = 3, 0.1, 0.25
# A group's loss leans on the model's expectation as much as on this many hits.
_PRIOR_HITS = 100
# A target counts as reached once the rehearsal passes it by this many standard errors.
_ERRORS = 1.0


class _Reading(NamedTuple):
    loss: float
    loss_error: float
    group_losses: list[np.ndarray]
    """For each attribute, each band's loss of hits, plus a margin for error."""
    segregation: np.ndarray
    """For each attribute, Q of the accepted links, plus a margin for error."""


@dataclass
class Modred(Reranker):
    _: KW_ONLY
    strengths: np.ndarray = field(default_factory=lambda: np.zeros(0))
    ceilings: list[np.ndarray] = field(default_factory=list)
    """For each attribute, the highest lambda that each band's members get."""
    bounds: list[str] = field(default_factory=list)

    def quota(self, graph: Graph) -> Quota:
        tuned = len(self.strengths) > 0
        steering = compress(graph.protected, self.strengths) if tuned else graph.protected
        return wide_quota(graph, self.goal.k, list(steering))

    def rank(self, pool: Pool) -> Lists:
        return match(pool, self.goal.k, self.cap, self._personal(pool.graph))

    def fair_scores(self, pool: Pool, pairs: Edges, scores: np.ndarray) -> np.ndarray:
        costs = np.column_stack(pool.costs_of(*pairs[:2]))
        return scores * worth((self._personal(pool.graph)[pairs.sources] * costs).sum(axis=1))

    def decide(self, scored: ScoredPairs) -> Decision:
        penalty = OddsPenalty(scored, self.goal)
        self.strengths, spent = penalty.search()
        decision, short = penalty.decide(self.strengths), BUDGET if spent else ROOM
        self.bounds = _bounds(penalty.evident, penalty.unmet(decision.predicted), short)
        return decision

    def variants(self) -> list[Reranker]:
        base = self.strengths if self.strengths.any() else np.full_like(self.strengths, 0.5)
        weaker = [replace(self, strengths=base * share) for share in (0.33, 0.67)]
        return [*weaker, *(replace(self, strengths=base * x, ceilings=[]) for x in (1.5, 2.2))]

    def strength(self, attribute: int) -> float:
        return float(self.strengths[attribute])

    def bound(self, attribute: int) -> str:
        return self.bounds[attribute]

    def tune(self, trials: Sequence[Trial]) -> None:
        plain = play(trials, lambda pool: pool.top(self.goal.k))
        graph = plain.graph
        self.strengths = np.zeros(len(graph.protected))
        self.ceilings = [np.full(len(a.bands[1]) + 1, np.inf) for a in graph.protected]
        if plain.total < FEWEST_HITS:
            self.cap, self.bounds = self.goal.max_exposure or 0, [NO_EVIDENCE] * len(self.strengths)
            return
        today = np.array([totals.value for totals in trials[0].pool.segregations])
        goals = (1 - np.array(self.goal.targets)) * np.maximum(today, 0)
        evident = np.array([_is_evident(attribute, plain) for attribute in graph.protected])
        above = evident & ([plain.segregation(a).value for a in graph.protected] > goals)
        now = self._choose_cap(trials, plain, alone=not above.any())
        unmet, spent = above & (now.segregation > goals), False
        for _ in range(_MOST_STEPS):
            before, rising = self.strengths, unmet & (self.strengths < STRONGEST)
            if spent or not rising.any():
                break
            self.strengths = np.where(rising, np.minimum(before * 1.3 + 0.2, STRONGEST), before)
            then = self._read(trials, plain)
            if self._protect_groups(before.max(), now, then):
                then = self._read(trials, plain)
            for _ in range(_HALVINGS):
                # A straight line across a long stride would overshoot the target.
                stride = now.segregation - then.segregation > _LONG_STRIDE * abs(today)
                if not (rising & stride & (then.segregation < goals)).any():
                    break
                after, self.strengths = self.strengths, (before + self.strengths) / 2
                halfway = self._read(trials, plain)
                met = (rising & (halfway.segregation < goals)).any()
                if met or halfway.loss > self.goal.max_loss:
                    then = halfway
                else:
                    before, now, self.strengths = self.strengths, halfway, after
            affordable = _crossing(now.loss, then.loss, self.goal.max_loss)
            reached = np.where(rising, _crossing(-now.segregation, -then.segregation, -goals), 2)
            share = min(reached.min(), affordable, 1)
            self.strengths = before + share * (self.strengths - before)
            spent = bool(share == affordable)
            now = self._read(trials, plain) if share < 1 and len(goals) > 1 else then
            # One attribute's penalty can push another back off its target, which then rises again.
            unmet = (now.segregation > goals + _SLACK * ~unmet * abs(today)) | (
                rising & (share < 1)
            )
            unmet &= evident & (reached > share)
        self.bounds = _bounds(evident, unmet, BUDGET if spent else ROOM)

    def _choose_cap(self, trials: Sequence[Trial], plain: Outcome, *, alone: bool) -> _Reading:
        """Set the cap. When it `alone` spends accuracy, its share must hold beyond doubt."""
        graph, share = plain.graph, _CAP_SHARE_ALONE if alone else _CAP_SHARE
        chosen, budget = self.goal.max_exposure, self.goal.max_loss
        doubled = (_CAP_IN_K * self.goal.k << times for times in range(32))
        caps = [*(cap for cap in (doubled if chosen is None else [chosen]) if cap < graph.n), 0]

        @cache
        def reading(cap: int) -> _Reading:
            return replace(self, cap=cap)._read(trials, plain)

        def cheap(cap: int) -> bool:
            worst_group = max(losses.max() for losses in reading(cap).group_losses)
            loss = reading(cap).loss + alone * EVIDENCE_ERRORS * reading(cap).loss_error
            return loss <= share * budget and worst_group <= 1.8 * budget

        # The first usually serves. Where a few people draw most links, one far along is needed.
        first = chosen is not None or cheap(caps[0])
        self.cap = caps[0 if first else bisect_left(caps, True, hi=len(caps) - 1, key=cheap)]
        return reading(self.cap)

    def _protect_groups(self, level: float, now: _Reading, then: _Reading) -> bool:
        """Set a ceiling for each band that the last step took past its limit; tell if any did."""
        changed = False
        for ceilings, *losses in zip(
            self.ceilings, now.group_losses, then.group_losses, strict=True
        ):
            share = _crossing(losses[0], losses[1], 2 * self.goal.max_loss)
            over = (share < 1) & np.isinf(ceilings)
            ceilings[over] = level + share[over] * (self.strengths.max() - level)
            changed |= bool(over.any())
        return changed

    def _read(self, trials: Sequence[Trial], plain: Outcome) -> _Reading:
        fair = play(trials, self.rank, self.cap)
        attributes = fair.graph.protected
        group_losses = []
        for attribute in attributes:
            had, has, hoped, hopes = (
                by_band(attribute, x)
                for x in (plain.hits, fair.hits, plain.expected, fair.expected)
            )
            prior = np.divide(hopes, hoped, out=np.ones_like(hoped), where=hoped > 0)
            loss = 1 - (has + _PRIOR_HITS * prior) / (had + _PRIOR_HITS)
            margin = np.minimum(2 / np.sqrt(had + 1), 0.8 * self.goal.max_loss)
            group_losses.append(loss + margin)
        accepted = map(fair.segregation, attributes)
        values = [q.value + _ERRORS * q.error(fair.accepted, clustered=False) for q in accepted]
        return _Reading(*fair.loss(plain), group_losses, np.array(values))

    def _personal(self, graph: Graph) -> np.ndarray:
        """Return each person's lambdas."""
        ceiling = np.full(graph.n, np.inf)
        for attribute, ceilings in zip(graph.protected, self.ceilings, strict=False):
            np.minimum(ceiling, ceilings[attribute.bands[0]], out=ceiling)
        return np.minimum(self.strengths, ceiling[:, None])


def _is_evident(attribute: Attribute, plain: Outcome) -> bool:
    """Tell whether links follow the declared values, and enough are accepted to tune on."""
    if plain.segregation(attribute).links < FEWEST_ACCEPTED:
        return False
    # Inferred values are made from the links, so they would always seem to be followed.
    declared = attribute.declared_only()
    today, accepted = segregation_of(plain.graph, declared).z, plain.segregation(declared).z
    return max(abs(today), accepted, (today + accepted) / 2**0.5) >= EVIDENCE_ERRORS


def _bounds(evident: np.ndarray, unmet: np.ndarray, short: str) -> list[str]:
    return np.where(evident, np.where(unmet, short, TARGET), NO_EVIDENCE).tolist()


def _crossing(
    start: np.ndarray | float, end: np.ndarray | float, limit: np.ndarray | float
) -> np.ndarray:
    """Return how far along the line from start to end the limit is passed; 2 if it is not."""
    share = np.clip((limit - start) / np.maximum(end - start, 1e-12), 0, 1)
    return np.where(end > limit, share, 2)
