"""Why one person is, or is not, in another's list. It holds no protected value."""

from datetime import datetime
from typing import Literal

from unbubble.jobs.results.experiment import ArmName
from unbubble.jobs.results.summary import Figure, Frozen

Cause = Literal[
    "listed",
    "no_such_person",
    "same_person",
    "filter",
    "recipients",
    "suggestable",
    "within",
    "linked",
    "pending",
    "blocked",
    "dismissed",
    "holdout",
    "withheld",
    "no_model",
    "settings_changed",
    "cap",
    "rotation",
    "not_a_candidate",
    "too_low",
    "outdated",
]
"""After the first, what can keep someone out, in the order in which it is looked for."""


class Evidence(Frozen):
    """What the two share today. Signals are never shown."""

    mutual: int
    follows: bool = False
    """Whether `other` links to `id`, in a directed graph."""
    memberships: dict[str, int] = {}
    """How many of each type they have in common."""


class Explanation(Frozen):
    id: int | str
    """Whose list it is."""
    other: int | str
    cause: Cause
    about: Literal["id", "other"] | None = None
    """Which of the two the cause concerns, if it is one of them."""
    names: list[str] = []
    """The properties, or the types of relationship, that the cause rests on."""
    rank: int | None = None
    rank_before: int | None = None
    """The place by score alone; for someone who is not listed, among those under the cap.

    It and `score` are given only where the settings store them.
    """
    score: Figure = None
    reason: str | None = None
    reason_code: str | None = None
    evidence: Evidence | None = None
    arm: ArmName | None = None
    """The arm that `id` is in, during an experiment."""
    cap: int | None = None
    stored: bool = False
    """Whether the stored list names `other`. It may do so after they have been ruled out."""
    list_size: int | None = None
    run: str | None = None
    """The run that wrote the list, or whose model a refresh wrote it with."""
    refreshed: bool = False
    written_at: datetime | None = None
    """When the refresh was, or when the run began. None once that run's record is pruned."""
    lines: list[str] = []
    """All this in words."""

    @property
    def listed(self) -> bool:
        return self.cause == "listed"
