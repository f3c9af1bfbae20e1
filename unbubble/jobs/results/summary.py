"""What a run found, in aggregate. It is stored on the run record, and never names a person."""

import math
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict

# None where a figure is not defined or is suppressed.
Figure = Annotated[
    float | None, BeforeValidator(lambda x: None if x is None or not math.isfinite(x) else x)
]


class Frozen(BaseModel):
    """A result. Its validator is built on first use, since most commands need few of them."""

    model_config = ConfigDict(frozen=True, defer_build=True)


class Estimate(Frozen):
    """A figure with its 95% interval."""

    value: Figure = None
    low: Figure = None
    high: Figure = None

    def text(self, form: str = ".2f") -> str:
        if self.value is None or self.low is None or self.high is None:
            return "not defined" if self.value is None else format(self.value, form)
        return f"{self.value:{form}} ({self.low:{form}} to {self.high:{form}})"


class GroupFigures(Frozen):
    """One group's share in the result. `plain` always means: with fairness off."""

    name: str
    people: int
    recall: Estimate
    plain_recall: Estimate
    exposure: Estimate
    """The mean number of lists that a member appears in."""
    plain_exposure: Estimate


class Mixing(Frozen):
    """Of the pairs that start in each group (rows), the share that end in each (columns)."""

    groups: list[str]
    links: list[list[Figure]]
    plain: list[list[Figure]]
    suggested: list[list[Figure]]


class CurvePoint(Frozen):
    recall: Figure
    accepted_modred: Figure


class AttributeFigures(Frozen):
    """Segregation by one protected attribute, measured on declared values alone."""

    name: str
    numeric: bool
    declared: int
    declined: int | None
    inferred: int | None
    """Each is None for a few people. `small_counts.py` has the rule."""
    q_before: Figure
    differs_from_chance: bool = True
    """False when `q_before` cannot be told from 0. Every modred is then None."""
    q_after: Figure
    """Of today's links together with every suggested pair."""
    modred: Figure
    q_accepted: Figure
    q_accepted_low: Figure = None
    accepted_modred: Estimate
    plain_accepted_modred: Estimate
    target: float
    strength: Figure
    bound: str | None
    curve: list[CurvePoint]
    """From fairness off to stronger than chosen, the chosen point included."""
    groups: list[GroupFigures]
    mixing: Mixing


class Summary(Frozen):
    people: int
    links: int
    top_k: int
    suggestions: int
    fallbacks: int
    predictor: str
    fairness: str
    rehearsed: bool
    """False when the graph was too small, so that nothing was measured or tuned."""
    on_history: bool | None = None
    """Whether the rehearsal was on windows of history, not random links. None in old records."""
    recall: Estimate
    plain_recall: Estimate
    accuracy_loss: Estimate
    max_accuracy_loss: float
    cap: int | None
    most_shown: int
    never_shown: int
    dormant_share: Figure = None
    """The share of suggestions that name someone silent for a year. None unless times are dates."""
    attributes: list[AttributeFigures]
    notes: list[str]
