"""Find the cap and the lambdas of modred re-ranking, on rehearsals.

It acts only on evidence: an attribute's lambda stays 0 unless links follow the attribute beyond
doubt, and the accepted ones are measured to be above the target. It stays 0 too where it would buy
next to nothing, as `value.py` judges.

Tuning raises every such lambda step by step, on rehearsals. An attribute stops at its target. A
group stops, for the lists of its own members, before it loses twice the accuracy budget. Everything
stops at the budget. Each stop is interpolated between two steps.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unbubble.algorithms.fairness.base import Goal
from unbubble.algorithms.fairness.readings import Parameters, Reading, Readings
from unbubble.algorithms.fairness.value import JUDGED_AT, Offer, is_poor, step_from, steps
from unbubble.algorithms.holdout.trials import FEWEST_HITS
from unbubble.algorithms.measures.crossing import share_across
from unbubble.algorithms.measures.segregation import EVIDENCE_ERRORS

TARGET, BUDGET, ROOM = "target", "accuracy budget", "no room"
NO_EVIDENCE, POOR_VALUE = "no evidence", "poor value"
STRONGEST = 10.0
_MOST_STEPS, _SLACK = 40, 0.03
_HALVINGS, _LONG_STRIDE = 2, 0.4
# The default cap, in lists of k. It is doubled until it costs no more than its share of the budget.
_CAP_IN_K, _CAP_SHARE, _CAP_SHARE_ALONE = 3, 0.1, 0.25


class LambdaSearch:
    def __init__(self, readings: Readings, goal: Goal) -> None:
        self.readings, self.goal, self.today = readings, goal, readings.today
        self.cap, self.nothing = goal.max_exposure or 0, np.zeros(len(self.today))
        self.ceilings = [np.full(len(had), np.inf) for had in readings.had]
        self.goals = (1 - np.array(goal.targets)) * np.maximum(self.today, 0)

    def run(self) -> tuple[Parameters, tuple[str, ...]]:
        """Return the parameters, and what stopped each attribute."""
        readings, goals, strengths = self.readings, self.goals, self.nothing
        if readings.plain.total < FEWEST_HITS:
            return Parameters(self.cap, strengths, self.ceilings), (NO_EVIDENCE,) * len(goals)
        above = readings.evident & ([q.value for q in readings.accepted] > goals)
        now = self._choose_cap(alone=not above.any())
        unmet, spent = above & (now.segregation > goals), False
        poor = self._poor(unmet)
        if poor.any() and (poor == above).all():
            self._choose_cap(alone=True)
        unmet, steerable = unmet & ~poor, readings.evident & ~poor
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
            unmet = (unmet | (rising & (share < 1))) & steerable & (reached > share)
        # A group's limit is part of the budget.
        spent |= any(np.isfinite(ceilings).any() for ceilings in self.ceilings)
        bounds = bounds_of(readings.evident, poor, unmet, spent)
        return Parameters(self.cap, strengths, self.ceilings), bounds

    def _poor(self, wanted: np.ndarray) -> np.ndarray:
        """Judge these attributes under the cap of one fixed budget, so that all budgets agree."""
        judge = LambdaSearch(self.readings, replace(self.goal, max_loss=JUDGED_AT))
        if wanted.any():
            judge._choose_cap(alone=False)
        return np.array([x and is_poor(judge._offers(a)) for a, x in enumerate(wanted)], bool)

    def _offers(self, index: int) -> Iterator[Offer]:
        """Yield what ever higher lambdas would do for one attribute alone."""
        for strength in steps(STRONGEST):
            then = self._read(strength * np.eye(len(self.goals))[index], self.cap)
            crossing = share_across(self.readings.attributes[index], then.links)
            reached = then.segregation[index] <= self.goals[index]
            yield Offer(then.hits, crossing, then.measured[index], reached)

    def _step(self, now: Reading, rising: np.ndarray) -> tuple[Reading, Reading]:
        """Raise some lambdas, and return the two readings between which any stop lies."""
        higher = np.where(rising, np.minimum(step_from(now.strengths), STRONGEST), now.strengths)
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

    def _choose_cap(self, *, alone: bool) -> Reading:
        """Set the cap. When it `alone` spends accuracy, its share must hold beyond doubt."""
        n, share = self.readings.plain.graph.n, _CAP_SHARE_ALONE if alone else _CAP_SHARE
        chosen, budget = self.goal.max_exposure, self.goal.max_loss
        doubled = (_CAP_IN_K * self.goal.k << times for times in range(32))
        caps = [*(cap for cap in (doubled if chosen is None else [chosen]) if cap < n), 0]

        def cheap(cap: int) -> bool:
            reading = self._read(self.nothing, cap)
            worst_group = max((losses.max() for losses in reading.group_losses), default=0)
            loss = reading.loss + alone * EVIDENCE_ERRORS * reading.loss_error
            return loss <= share * budget and worst_group <= 1.8 * budget

        # The first usually serves. Where a few people draw most links, one far along is needed.
        first = chosen is not None or cheap(caps[0])
        self.cap = caps[0 if first else bisect_left(caps, True, hi=len(caps) - 1, key=cheap)]
        return self._read(self.nothing, self.cap)

    def _protect_groups(self, now: Reading, then: Reading) -> bool:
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

    def _read(self, strengths: np.ndarray, cap: int) -> Reading:
        """Take a reading, with a margin for error on each group's loss."""
        reading = self.readings.at(Parameters(cap, strengths, self.ceilings))
        losses = [
            loss + np.minimum(2 / np.sqrt(had + 1), 0.8 * self.goal.max_loss)
            for loss, had in zip(reading.group_losses, self.readings.had, strict=True)
        ]
        return reading._replace(group_losses=losses)


def bounds_of(
    evident: np.ndarray, poor: np.ndarray, unmet: np.ndarray, spent: bool
) -> tuple[str, ...]:
    """Say what stopped each attribute."""
    reasons = [NO_EVIDENCE, POOR_VALUE, BUDGET if spent else ROOM]
    return tuple(np.select([~evident, poor, unmet], reasons, TARGET).tolist())


def _crossing(
    start: np.ndarray | float, end: np.ndarray | float, limit: np.ndarray | float
) -> np.ndarray:
    """Return how far along the line from start to end the limit is passed; 2 if it is not."""
    share = np.clip((limit - start) / np.maximum(end - start, 1e-12), 0, 1)
    return np.where(end > limit, share, 2)
