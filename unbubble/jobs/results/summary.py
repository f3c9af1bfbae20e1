"""What a run found, in aggregate. It is stored on the run record, and never names a person."""

import math
from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, JsonValue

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
        form = f"z{form}"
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
    whole_rows: bool = False
    """False in old records, whose shares are of the cells that are shown."""


class CurvePoint(Frozen):
    recall: Figure
    accepted_modred: Figure


class Crossing(Frozen):
    """The share of links that join different groups, among people who both declared a value.

    For a numeric attribute it is the mean gap between a link's two ends, in the attribute's units.
    """

    today: Estimate = Estimate()
    plain: Estimate = Estimate()
    fair: Estimate = Estimate()
    """With `plain`, of the suggestions that would be accepted."""
    chance: Figure = None
    """What links that ignored the groups would give. None for a numeric attribute."""


class CrossHits(Frozen):
    """Hits between groups (for numbers, quartiles) in the rehearsal. Each is None for a few."""

    hits: int | None = None
    """All hits with fairness off, between groups or not, for scale."""
    plain: int | None = None
    fair: int | None = None
    candidate_ceiling: int | None = None
    """What a re-ranker that knew the hidden links would reach, with the same candidates."""
    ceiling: int | None = None
    """What it would reach if every hidden link were a candidate."""


class Purchase(Frozen):
    """What a row of the price list gives, by one attribute."""

    name: str
    crossing: Estimate
    """As `Crossing.fair`."""
    gained: Estimate
    """The hits between groups that are gained, as a share of all hits with fairness off."""
    accepted_modred: Estimate
    bound: str | None


class WorstOff(Frozen):
    attribute: str
    group: str
    accuracy_loss: Estimate


class Price(Frozen):
    """What some settings give, measured on links that they were not tuned on."""

    settings: dict[str, JsonValue]
    """What to set, with all else as in this run. They are keywords of the Python functions too."""
    current: bool
    recommended: bool
    recall: Estimate
    accuracy_loss: Estimate
    worst_off: WorstOff | None
    """The group that gives up most, of those with enough hits to tell."""
    attributes: list[Purchase]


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
    """A point for each row of the price list."""
    crossing: Crossing = Crossing()
    cross_hits: CrossHits = CrossHits()
    groups: list[GroupFigures]
    mixing: Mixing


class RuleEffect(Frozen):
    setting: str
    name: str
    """The property that the setting names. Empty for `filter`."""
    people: int | None
    """Those left out, or for `within` those without the commonest value. None for a few."""


class RuleEffects(Frozen):
    each: list[RuleEffect]
    partitions: int
    """The sets of people that `within` keeps apart."""
    stranded: int | None
    """Recipients whom the rules leave with nobody to be suggested. None for a few."""
    excluded_pairs: int | None
    """Pairs that `exclude`, a dismissal or `where` rules out. None for a few."""


class Baseline(Frozen):
    name: str
    hits: int
    multiple: Estimate
    """The hits of the lists as made, over this baseline's."""


class Replay(Frozen):
    """The rehearsal's windows of history, played by the baselines too, for the same people."""

    hits: int
    plain_hits: int
    baselines: list[Baseline]


class Summary(Frozen):
    people: int
    links: int
    top_k: int
    suggestions: int
    fallbacks: int
    predictor: str
    fairness: str
    fitted_at: datetime | None = None
    """When a job's stored model was fitted, and the rehearsal's figures were measured."""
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
    dormant_people: Figure = None
    """The share of people who are silent so."""
    rules: RuleEffects | None = None
    replay: Replay | None = None
    """None without times."""
    attributes: list[AttributeFigures]
    prices: list[Price] = []
    """From fairness off to the dearest. Empty with fairness off, or with too little evidence."""
    notes: list[str]
