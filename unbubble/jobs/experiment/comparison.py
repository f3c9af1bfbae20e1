"""Compare the links that the arms gained.

Arms are random, so a difference between them estimates the average direct effect: what a person's
own list does for them while everyone else keeps theirs. The unit is the person, since a person's
links vary together. A link that two people gained also makes those two vary together, perhaps
across arms. So with x the influence of a link on its arm's figure,

    cov(a, b) = sum over people of (their x's)^2, if a = b
              + sum over links gained by someone in a and someone in b of x * x'

Counts are skewed and shares are bounded, so an arm's interval is taken on the log or logit scale.
A difference combines the two arms' intervals by the method of variance estimates recovery (MOVER).
"""

import math
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, stdtrit

from unbubble.algorithms.measures.segregation import segregation
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute
from unbubble.jobs.experiment.assignment import ARMS, CONTROL, HOLDOUT, TREATED, Shares
from unbubble.jobs.experiment.panel import Gains
from unbubble.jobs.results.experiment import (
    Arm,
    ArmMixing,
    ArmName,
    Difference,
    Effect,
    MixingEffect,
    Period,
)
from unbubble.jobs.results.summary import Estimate
from unbubble.jobs.statistics.small_counts import FEWEST_PEOPLE, enough, few


class _Figure(NamedTuple):
    """One figure in every arm."""

    estimates: list[Estimate]
    correlations: np.ndarray
    """Of each arm's figure with the treated arm's."""

    def difference(self, arm: int) -> Difference:
        (a, a_low, a_high), (b, b_low, b_high) = (
            np.array([x.value, x.low, x.high], float)
            for x in (self.estimates[TREATED], self.estimates[arm])
        )

        def reach(first: float, second: float) -> float:
            return math.sqrt(first**2 + second**2 - 2 * self.correlations[arm] * first * second)

        low, high = a - b - reach(a - a_low, b_high - b), a - b + reach(a_high - a, b - b_low)
        if math.isnan(low + high):
            return Difference()
        finding = "higher" if low > 0 else "lower" if high < 0 else "unclear"
        return Difference(value=a - b, low=low, high=high, finding=finding)


def head_counts(arms: np.ndarray) -> dict[ArmName, int | None]:
    """Count the people in each arm. A few are None, and are counted with the largest arm."""
    counts = np.bincount(arms, minlength=len(ARMS)).tolist()
    shown = [None if few(count) else count for count in counts]
    if shown[largest := counts.index(max(counts))]:
        shown[largest] = max(counts) + sum(filter(few, counts))
    return dict(zip(ARMS, shown, strict=True))


def compare(graph: Graph, gains: Gains, shares: Shares, since: datetime) -> Period:
    tally = _Tally(graph, gains)
    links = tally.links_per_person()
    mixing = {a.name: tally.mixing(a.declared_only()) for a in graph.protected}
    people = head_counts(gains.arms)
    others = [arm for arm, share in zip((HOLDOUT, CONTROL), shares, strict=True) if share]
    arms = [
        Arm(
            name=ARMS[arm],
            people=people[ARMS[arm]],
            new_links=tally.links[arm] if tally.shown[arm] else None,
            links_per_person=links.estimates[arm],
            attributes=[
                ArmMixing(name=name, cross_share=cross.estimates[arm], q=q.estimates[arm])
                for name, (cross, q) in mixing.items()
            ],
        )
        for arm in (TREATED, *others)
    ]
    effects = [
        Effect(
            of="suggestions" if arm == HOLDOUT else "fairness",
            against=ARMS[arm],
            links_per_person=links.difference(arm),
            attributes=[
                MixingEffect(name=name, cross_share=cross.difference(arm), q=q.difference(arm))
                for name, (cross, q) in mixing.items()
            ],
        )
        for arm in others
    ]
    return Period(since=since, arms=arms, effects=effects)


class _Tally:
    def __init__(self, graph: Graph, gains: Gains) -> None:
        self.graph, self.gains = graph, gains
        self.people, self.links = self._by_arm(None), self._by_arm(gains.counts).astype(int)
        self.shown = (self.people >= FEWEST_PEOPLE) & enough(self.links)
        self.arm_of_link = gains.arms[gains.owners]
        sources, targets = (end.astype(np.int64) for end in gains.links[:2])
        # Each link that both its people gained, and its row as the other gained it.
        self.twins = np.intersect1d(
            sources << 32 | targets, targets << 32 | sources, True, return_indices=True
        )[1:]

    def links_per_person(self) -> _Figure:
        arms, weights = self.gains.arms, 1 / np.maximum(self.people, 1)
        means = np.where(self.shown, self.links * weights, np.nan)
        by_person = np.nan_to_num(self.gains.counts / means[arms] - 1) * weights[arms]
        by_link = np.nan_to_num(weights / means)[self.arm_of_link]
        return self._figure(np.log(means), by_person, by_link, self.people, np.exp)

    def mixing(self, attribute: Attribute) -> tuple[_Figure, _Figure]:
        """Return the share of links between groups, and Q."""
        sources, targets = self.gains.links[:2]
        counted = attribute.known[sources] & attribute.known[targets]
        if attribute.partitions:
            counted &= attribute.partitions.codes[sources] == attribute.partitions.codes[targets]
        cross = attribute.bands[0][sources] != attribute.bands[0][targets]
        values, by_link = np.full((2, len(ARMS)), np.nan), np.zeros((2, len(cross)))
        for arm in np.flatnonzero(self.shown):
            own = counted & (self.arm_of_link == arm)
            # A link inside an arm is there twice, and is still one pair.
            once = own.copy()
            once[np.maximum(*self.twins)[own[self.twins[0]] & own[self.twins[1]]]] = False
            if enough(np.bincount(cross[once], minlength=2).min()):
                share, links = cross[own].mean(), self.gains.links.take(own)
                q = segregation(attribute, links, directed=self.graph.directed)
                values[:, arm] = logit(share), q.value
                by_link[0, own] = (cross[own] - share) / (share * (1 - share) * links.size)
                by_link[1, own] = np.nan_to_num(q.value - q.after(*links[:2], -1))
        owners, n = self.gains.owners, len(self.gains.arms)
        linked = self._by_arm(np.bincount(owners, counted, n) > 0)
        share, modularity = (
            self._figure(value, np.bincount(owners, x, n), x, linked, back)
            for value, x, back in zip(values, by_link, (expit, np.positive), strict=True)
        )
        return share, modularity

    def _figure(
        self,
        values: np.ndarray,
        by_person: np.ndarray,
        by_link: np.ndarray,
        people: np.ndarray,
        back: Callable[[np.ndarray], np.ndarray],
    ) -> _Figure:
        """Return a figure from its values and influences on some scale, and the way `back`."""
        variances = self._by_arm(by_person**2) * people / np.maximum(people - 1, 1)
        # A small arm may have drawn none of the few who make many links, and then seems too sure.
        largest = people.argmax()
        variances = np.maximum(variances, variances[largest] * people[largest] / people.clip(1))
        covariances, (first, second) = np.diag(variances), self.twins
        cells = self.arm_of_link[first], self.arm_of_link[second]
        np.add.at(covariances, cells, by_link[first] * by_link[second])
        errors = np.sqrt(np.maximum(covariances.diagonal(), variances / 2))
        reach = stdtrit(people - 1, 0.975) * errors
        values = np.where(people >= FEWEST_PEOPLE, values, np.nan)
        rows = back(np.column_stack([values, values - reach, values + reach]))
        return _Figure(
            [Estimate(value=value, low=low, high=high) for value, low, high in rows],
            (covariances[TREATED] / (errors[TREATED] * errors).clip(1e-300)).clip(-1, 0.9),
        )

    def _by_arm(self, amounts: np.ndarray | None) -> np.ndarray:
        return np.bincount(self.gains.arms, amounts, len(ARMS))
