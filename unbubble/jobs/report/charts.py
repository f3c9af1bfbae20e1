"""The geometry of the report's charts.

Places are percentages of a chart's box. Nothing is scaled, so text is legible on any screen.
"""

import math
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple, Self

from matplotlib.ticker import MaxNLocator

from unbubble.jobs.report.verdict import has_evidence
from unbubble.jobs.results.summary import AttributeFigures, Estimate, Figure, Price, Summary
from unbubble.jobs.statistics.small_counts import UNDECLARED

_FEWEST_TO_COMPARE = 100


class Axis(NamedTuple):
    ticks: list[float]
    percent: bool

    @classmethod
    def over(cls, figures: Iterable[Figure | Estimate], *, percent: bool = False) -> Self:
        """Return an axis with round ticks that takes in every figure and interval."""
        spread = ([f.low, f.value, f.high] if isinstance(f, Estimate) else [f] for f in figures)
        values = [value for part in spread for value in part if value is not None] or [0.0]
        low, high = min(values), max(values)
        if high - low < 1e-4:
            high = low + 0.01
        ticks = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values(low, high)
        return cls([float(tick) for tick in ticks], percent)

    def x(self, value: float) -> str:
        return f"{100 * self._place(value):.2f}%"

    def y(self, value: float) -> str:
        return f"{100 * (1 - self._place(value)):.2f}%"

    def holds(self, value: float) -> bool:
        return self.ticks[0] <= value <= self.ticks[-1]

    def label(self, tick: float) -> str:
        """Write a tick with as many decimals as the step needs.

        >>> Axis([0.1, 0.105], True).label(0.1), Axis([-0.5, 0.0], False).label(-1e-17)
        ('10.0%', '0.0')
        """
        step = (self.ticks[1] - self.ticks[0]) * (100 if self.percent else 1)
        decimals = max(0, -math.floor(math.log10(step) + 1e-6))
        return f"{tick:z.{decimals}{'%' if self.percent else 'f'}}"

    def _place(self, value: float) -> float:
        return (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])


class Point(NamedTuple):
    accepted_modred: float
    recall: float
    price: Price | None
    """Its row of the price list. The first release's records have none."""


class Curve(NamedTuple):
    across: Axis
    up: Axis
    points: list[Point]
    floor: float
    """The recall at which the accuracy budget is spent."""

    @classmethod
    def of(cls, summary: Summary, figures: AttributeFigures) -> Self | None:
        """Lay out recall against accepted modred, or return None if there is nothing to compare."""
        plain, chosen = summary.plain_recall.value, figures.accepted_modred
        if plain is None or chosen.value is None or summary.fairness == "off":
            return None
        points = [
            Point(point.accepted_modred, point.recall, price)
            for point, price in zip_longest(figures.curve, summary.prices[: len(figures.curve)])
            if point.accepted_modred is not None and point.recall is not None
        ]
        floor, others = plain * (1 - summary.max_accuracy_loss), [x for x, _, _ in points]
        others += [0, figures.plain_accepted_modred.value or 0]
        # A far target would crowd every point into a corner.
        if figures.target <= 2 * max(*others, chosen.high or 0):
            others.append(figures.target)
        up = Axis.over([floor, plain, summary.recall, *(y for _, y, _ in points)], percent=True)
        return cls(Axis.over([chosen, *others]), up, points, floor)


def shows_groups(summary: Summary, figures: AttributeFigures) -> bool:
    """Say whether there are groups to compare, and enough people to compare them on."""
    named = [name for name in figures.mixing.groups if name != UNDECLARED]
    return len(named) > 1 and (has_evidence(summary) or summary.people >= _FEWEST_TO_COMPARE)


def shade(share: float) -> str:
    """Return how much colour a cell gets. The root keeps small shares visible."""
    return f"{100 * math.sqrt(share):.0f}%"
