"""How the arms of an experiment compare. A run record holds it as JSON, in `experiment`."""

from datetime import datetime
from typing import Literal

from unbubble.jobs.results.summary import Estimate, Frozen

ArmName = Literal["treated", "holdout", "control"]


class ArmMixing(Frozen):
    """How segregated an arm's new links are, by one protected attribute's declared values."""

    name: str
    cross_share: Estimate
    """The share that join different groups; for a number, different quartiles."""
    q: Estimate
    """Their Q, or r for a number."""


class Arm(Frozen):
    name: ArmName
    people: int | None
    """None for a few, who are then counted with the largest arm."""
    new_links: int | None
    """A link counts for both its people, or with direction for the one who made it."""
    links_per_person: Estimate
    attributes: list[ArmMixing]


class Difference(Estimate):
    """The treated arm's figure less the other arm's."""

    finding: Literal["higher", "lower", "unclear", "too few"] = "too few"
    """The last two are too little evidence: the interval holds 0, or there is none."""


class MixingEffect(Frozen):
    name: str
    cross_share: Difference
    q: Difference


class Effect(Frozen):
    """What a person's own list does for them, while everyone else keeps theirs.

    People in every arm also gain links through others' lists. So this is not the effect of
    switching suggestions, or fairness, off for everyone, which is usually larger.
    """

    of: Literal["suggestions", "fairness"]
    against: ArmName
    links_per_person: Difference
    attributes: list[MixingEffect]


class Period(Frozen):
    since: datetime
    arms: list[Arm]
    """The treated arm first, then those that have a share."""
    effects: list[Effect]


class Experiment(Frozen):
    holdout: float
    control: float
    recipients: dict[ArmName, int | None] = {}
    """How many are in each arm today. None for a few, who are then counted with the largest."""
    runs: int
    """How many published runs have compared the arms, this one included. 0 in the first."""
    sampled: bool = False
    """True where the graph is so large that only a random part of an arm is followed."""
    ended: bool = False
    """True when this run changed the shares. These are then the last figures for the old ones."""
    recent: Period | None = None
    """Since the last published run. None in the run that begins the experiment."""
    total: Period | None = None
    """Since the experiment began."""
