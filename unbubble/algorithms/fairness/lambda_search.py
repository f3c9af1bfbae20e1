"""Find the cap and the lambdas of modred re-ranking, on rehearsals.

It acts only on evidence: an attribute's lambda stays 0 unless links follow the attribute beyond
doubt, and the accepted ones are measured to be above the target.

Tuning raises every such lambda step by step, on rehearsals. An attribute stops at its target. A
group stops, for the lists of its own members, before it loses twice the accuracy budget. Everything
stops at the budget. Each stop is interpolated between two steps.
"""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.fairness.base import Goal
from unbubble.algorithms.fairness.matching import match
from unbubble.algorithms.holdout.trials import FEWEST_ACCEPTED, FEWEST_HITS, Trial, by_band, play
from unbubble.algorithms.measures.accepted import Accepted
from unbubble.algorithms.measures.segregation import EVIDENCE_ERRORS, segregation_of
from unbubble.graph import Graph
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
# With times, a loss of hits counts as this many standard errors more than was measured.
_TIME_ERRORS = 1.5


class Parameters(NamedTuple):
    cap: int
    strengths: np.ndarray
    ceilings: list[np.ndarray]
    """For each attribute, the highest lambda that each band's members get, with unknown last."""

    def lambdas(self, graph: Graph) -> np.ndarray:
        """Return a row for each person."""
        ceiling = np.full(graph.n, np.inf)
        for attribute, ceilings in zip(graph.protected, self.ceilings, strict=False):
            np.minimum(ceiling, ceilings[attribute.bands[0]], out=ceiling)
        return np.minimum(self.strengths, ceiling[:, None])


class _Reading(NamedTuple):
    strengths: np.ndarray
    loss: float
    loss_error: float
    group_losses: list[np.ndarray]
    """For each attribute, each band's loss of hits, plus a margin for error."""
    segregation: np.ndarray
    """For each attribute, Q of the accepted links, plus a margin for error."""


class LambdaSearch:
    def __init__(self, trials: Sequence[Trial], goal: Goal) -> None:
        self.trials, self.goal = trials, goal
        self.plain = play(trials, lambda pool: pool.top(goal.k))
        self.attributes = self.plain.graph.protected
        self.cap, self.nothing = goal.max_exposure or 0, np.zeros(len(self.attributes))
        self.ceilings = [np.full(len(a.bands[1]) + 1, np.inf) for a in self.attributes]
        self.today = np.array([totals.value for totals in trials[0].pool.segregations])
        self.goals = (1 - np.array(goal.targets)) * np.maximum(self.today, 0)

    def run(self) -> tuple[Parameters, tuple[str, ...]]:
        """Return the parameters, and what stopped each attribute."""
        plain, goals, strengths = self.plain, self.goals, self.nothing
        if plain.total < FEWEST_HITS:
            return Parameters(self.cap, strengths, self.ceilings), (NO_EVIDENCE,) * len(goals)
        evident = np.array([_is_evident(attribute, plain) for attribute in self.attributes], bool)
        above = evident & ([plain.segregation(a).value for a in self.attributes] > goals)
        now = self._choose_cap(alone=not above.any())
        unmet, spent = above & (now.segregation > goals), False
        for _ in range(_MOST_STEPS):
            rising = unmet & (strengths < STRONGEST)
            if spent or not rising.any():
                break
            now, then = self._step(now._replace(strengths=strengths), rising)
            affordable = _crossing(now.loss, then.loss, self.goal.max_loss)
            reached = np.where(rising, _crossing(-now.segregation, -then.segregation, -goals), 2)
            share = min(reached.min(), affordable, 1)
            strengths = now.strengths + share * (then.strengths - now.strengths)
            spent = bool(share == affordable)
            now = self._read(strengths, self.cap) if share < 1 and len(goals) > 1 else then
            # One attribute's penalty can push another back off its target, which then rises again.
            unmet = now.segregation > goals + _SLACK * ~unmet * abs(self.today)
            unmet = (unmet | (rising & (share < 1))) & evident & (reached > share)
        return Parameters(self.cap, strengths, self.ceilings), bounds_of(evident, unmet, spent)

    def _step(self, now: _Reading, rising: np.ndarray) -> tuple[_Reading, _Reading]:
        """Raise some lambdas, and return the two readings between which any stop lies."""
        higher = np.where(rising, np.minimum(now.strengths * 1.3 + 0.2, STRONGEST), now.strengths)
        then = self._read(higher, self.cap)
        if self._protect_groups(now, then):
            then = self._read(higher, self.cap)
        for _ in range(_HALVINGS):
            # A straight line across a long stride would overshoot the target.
            stride = now.segregation - then.segregation > _LONG_STRIDE * abs(self.today)
            if not (rising & stride & (then.segregation < self.goals)).any():
                break
            halfway = self._read((now.strengths + then.strengths) / 2, self.cap)
            met = (rising & (halfway.segregation < self.goals)).any()
            now, then = (
                (now, halfway) if met or halfway.loss > self.goal.max_loss else (halfway, then)
            )
        return now, then

    def _choose_cap(self, *, alone: bool) -> _Reading:
        """Set the cap. When it `alone` spends accuracy, its share must hold beyond doubt."""
        n, share = self.plain.graph.n, _CAP_SHARE_ALONE if alone else _CAP_SHARE
        chosen, budget = self.goal.max_exposure, self.goal.max_loss
        doubled = (_CAP_IN_K * self.goal.k << times for times in range(32))
        caps = [*(cap for cap in (doubled if chosen is None else [chosen]) if cap < n), 0]
        reading = cache(lambda cap: self._read(self.nothing, cap))

        def cheap(cap: int) -> bool:
            worst_group = max((losses.max() for losses in reading(cap).group_losses), default=0)
            loss = reading(cap).loss + alone * EVIDENCE_ERRORS * reading(cap).loss_error
            return loss <= share * budget and worst_group <= 1.8 * budget

        # The first usually serves. Where a few people draw most links, one far along is needed.
        first = chosen is not None or cheap(caps[0])
        self.cap = caps[0 if first else bisect_left(caps, True, hi=len(caps) - 1, key=cheap)]
        return reading(self.cap)

    def _protect_groups(self, now: _Reading, then: _Reading) -> bool:
        """Set a ceiling for each band that a step took past its limit; tell if any did."""
        low, high, changed = now.strengths.max(), then.strengths.max(), False
        for ceilings, *losses in zip(
            self.ceilings, now.group_losses, then.group_losses, strict=True
        ):
            share = _crossing(losses[0], losses[1], 2 * self.goal.max_loss)
            over = (share < 1) & np.isinf(ceilings)
            ceilings[over] = low + share[over] * (high - low)
            changed |= bool(over.any())
        return changed

    def _read(self, strengths: np.ndarray, cap: int) -> _Reading:
        plain = self.plain
        lambdas = Parameters(cap, strengths, self.ceilings).lambdas(plain.graph)
        fair = play(self.trials, lambda pool: match(pool, self.goal.k, cap, lambdas), cap)
        group_losses = []
        for attribute in self.attributes:
            had, has, hoped, hopes = (
                by_band(attribute, x)
                for x in (plain.hits, fair.hits, plain.expected, fair.expected)
            )
            prior = np.divide(hopes, hoped, out=np.ones_like(hoped), where=hoped > 0)
            loss = 1 - (has + _PRIOR_HITS * prior) / (had + _PRIOR_HITS)
            margin = np.minimum(2 / np.sqrt(had + 1), 0.8 * self.goal.max_loss)
            group_losses.append(loss + margin)
        accepted = map(fair.segregation, self.attributes)
        values = [q.value + _ERRORS * q.error(fair.links, clustered=False) for q in accepted]
        loss, error = fair.loss(plain)
        if plain.graph.events is not None:
            # Tomorrow differs from the windows that were tuned on, and a few hits can mislead.
            loss = max(loss, 1 - fair.expected.sum() / plain.expected.sum()) + _TIME_ERRORS * error
        return _Reading(strengths, loss, error, group_losses, np.array(values))


def _is_evident(attribute: Attribute, plain: Accepted) -> bool:
    """Tell whether links follow the declared values, and enough are accepted to tune on."""
    if plain.segregation(attribute).links < FEWEST_ACCEPTED:
        return False
    # Inferred values are made from the links, so they would always seem to be followed.
    declared = attribute.declared_only()
    today, accepted = segregation_of(plain.graph, declared).z, plain.segregation(declared).z
    return max(abs(today), accepted, (today + accepted) / 2**0.5) >= EVIDENCE_ERRORS


def bounds_of(evident: np.ndarray, unmet: np.ndarray, spent: bool) -> tuple[str, ...]:
    """Say what stopped each attribute."""
    short = BUDGET if spent else ROOM
    return tuple(np.where(evident, np.where(unmet, short, TARGET), NO_EVIDENCE).tolist())


def _crossing(
    start: np.ndarray | float, end: np.ndarray | float, limit: np.ndarray | float
) -> np.ndarray:
    """Return how far along the line from start to end the limit is passed; 2 if it is not."""
    share = np.clip((limit - start) / np.maximum(end - start, 1e-12), 0, 1)
    return np.where(end > limit, share, 2)
