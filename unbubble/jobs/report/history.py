"""A job's published runs, as the report shows them: trends, and what became of suggestions."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

from unbubble.algorithms.lists.fatigue import SHAPE
from unbubble.jobs.report.words import cell, counted, form_of, of_100
from unbubble.jobs.results.summary import Estimate, Figure, Summary
from unbubble.jobs.statistics import estimates
from unbubble.jobs.statistics.small_counts import enough

Record = Mapping[str, Any]
_FIT_REASONS = {
    "no model": "none was stored",
    "settings": "settings changed",
    "drift": "the graph drifted",
    "age": "it was old",
    "full": "a full run",
}


class Uptake(NamedTuple):
    """Some suggestions and the share that became links, which is withheld for a small count."""

    name: str
    rate: Estimate

    @classmethod
    def of(cls, name: str, suggested: int, accepted: int, *, directed: bool) -> Self:
        # Two people who were shown each other count twice, unless each link has a direction.
        rate = estimates.share(accepted, suggested, 1 if directed else 2)
        return cls(name, rate if enough(accepted or suggested) else Estimate())


class Outcomes(NamedTuple):
    """What had become of the previous run's suggestions by the next."""

    suggested: int
    accepted: int
    rate: float
    q_accepted: Figure
    accepted_modred: Figure
    crossing: Figure
    """The share of the accepted that join different groups."""
    by_rank: list[Uptake]
    by_kind: list[Uptake]

    @classmethod
    def of(cls, record: Record) -> Self | None:
        if not record.get("real_offered") or "real_accepted" not in record:
            return None
        ranks = (record.get(f"real_{what}_by_rank", []) for what in ("offered", "accepted"))
        kinds = {"same": "Same group", "cross": "Different groups"}
        settings = json.loads(record.get("settings", "{}"))
        uptake = partial(Uptake.of, directed=settings.get("directed", False))
        told = enough(record["real_accepted"])
        same, cross = (record.get(f"real_accepted_{kind}") for kind in kinds)
        return cls(
            record["real_offered"],
            record["real_accepted"],
            record["real_accepted"] / record["real_offered"],
            record.get("real_q_accepted") if told else None,
            record.get("real_accepted_modred") if told else None,
            cross / (same + cross) if same and cross else None,
            [
                uptake(f"Rank {rank}", *counts)
                for rank, counts in enumerate(zip(*ranks, strict=False), 1)
            ],
            [
                uptake(name, record[f"real_offered_{kind}"], record[f"real_accepted_{kind}"])
                for kind, name in kinds.items()
                if f"real_offered_{kind}" in record and f"real_accepted_{kind}" in record
            ],
        )

    def lines(self) -> list[str]:
        text = (
            f"Of the previous run's {counted(self.suggested, 'suggestion')}, {self.accepted:,} "
            f"({cell(self.rate, '.2%' if self.rate < 0.1 else '.1%')}) had become "
            f"{'a link' if self.accepted == 1 else 'links'}."
        )
        if self.crossing is not None:
            crossing = of_100(self.crossing, form_of([self.crossing]))
            text += f" Of every 100 of those, {crossing} joined different groups."
        if self.accepted_modred is not None:
            text += f" Their real modred is {cell(self.accepted_modred, '.2f')}."
        return [text]


class Seen(NamedTuple):
    """What the application reported as shown, and what rotation made of it."""

    impressions: int
    accepted: int
    rate: Figure
    by_repeat: list[Uptake]
    """Over all of the job's runs."""
    discount: Figure
    """None with rotation off."""
    learned: bool
    discounted: int
    resting: int

    @classmethod
    def of(cls, record: Record) -> Self | None:
        if "real_impressions" not in record:
            return None
        repeats = (record[f"real_{what}_by_repeat"] for what in ("impressions", "accepted"))
        return cls(
            record["real_impressions"],
            record["real_accepted_seen"],
            record.get("real_acceptance_per_impression"),
            [
                Uptake.of(f"Showing {at}{' or later' * (at == SHAPE[-1])}", *counts, directed=True)
                for at, counts in enumerate(zip(*repeats, strict=True), 1)
            ],
            record.get("rotation_discount"),
            record.get("rotation_learned", False),
            record.get("rotation_discounted", 0),
            record.get("rotation_resting", 0),
        )

    def lines(self) -> list[str]:
        lines = []
        if self.impressions:
            lines.append(
                f"Since the previous run, {counted(self.impressions, 'impression')} led to "
                f"{counted(self.accepted, 'accepted suggestion')} ({cell(self.rate, '.2%')})."
            )
        if self.discounted:
            source = "learned from this job's outcomes" if self.learned else "the default"
            resting = f" Resting: {self.resting:,}." * bool(self.resting)
            lines.append(
                f"{counted(self.discounted, 'suggestion', 'was|were')} seen and not taken. Each "
                f"time seen multiplies a score by {cell(self.discount, '.2f')} ({source}).{resting}"
            )
        return lines


class Writing(NamedTuple):
    """How much of the work a run had to do anew. The first release's records do not say."""

    lists: int
    written: int
    share: Figure
    model: str

    @classmethod
    def of(cls, record: Record) -> Self | None:
        if "lists_written" not in record:
            return None
        lists, written, reason = record["lists"], record["lists_written"], record.get("fit_reason")
        model = f"Fitted: {_FIT_REASONS.get(reason, reason)}" if reason else "Kept"
        return cls(lists, written, written / lists if lists else None, model)


class Run(NamedTuple):
    started: datetime
    summary: Summary
    retuned: bool
    """True when its settings differ from those of the run before."""
    outcomes: Outcomes | None
    """Of this run's own suggestions, which the next run counted."""
    writing: Writing | None


class Trend(NamedTuple):
    """One attribute's figures, with a place for every run."""

    q: list[Figure]
    crossing: list[Estimate]
    accepted_modred: list[Estimate]
    real: list[Figure]

    @classmethod
    def of(cls, runs: Sequence[Run], name: str) -> Self:
        found = [next((a for a in run.summary.attributes if a.name == name), None) for run in runs]
        return cls(
            [figures.q_before if figures else None for figures in found],
            [figures.crossing.fair if figures else Estimate() for figures in found],
            [figures.accepted_modred if figures else Estimate() for figures in found],
            # Outcomes are counted by the first attribute of the run that counts them.
            [
                run.outcomes.accepted_modred
                if run.outcomes and [a.name for a in following.summary.attributes[:1]] == [name]
                else None
                for run, following in pairwise([*runs, runs[-1]])
            ],
        )

    @staticmethod
    def written(runs: Sequence[Run]) -> list[Figure]:
        return [run.writing.share if run.writing else None for run in runs]


def runs_of(records: Sequence[Record]) -> list[Run]:
    """Take published records, newest first, and return those that made lists, oldest first."""
    oldest_first = records[::-1]
    changes = [a.get("fingerprint") != b.get("fingerprint") for a, b in pairwise(oldest_first)]
    return [
        Run(
            record["started_at"].astimezone(UTC),
            Summary.model_validate_json(record["summary"]),
            retuned,
            Outcomes.of(following),
            Writing.of(record),
        )
        for record, retuned, following in zip(
            oldest_first, [False, *changes], [*oldest_first[1:], {}], strict=True
        )
        if "summary" in record
    ]
