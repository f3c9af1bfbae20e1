"""A job's published runs, as the report shows them: trends, and what became of suggestions."""

import json
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, Self

from unbubble.jobs.results.summary import Estimate, Figure, Summary
from unbubble.jobs.statistics import estimates
from unbubble.jobs.statistics.small_counts import enough

Record = Mapping[str, Any]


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
    """What had become of the previous run's suggestions when a run replaced them."""

    suggested: int
    accepted: int
    q_accepted: Figure
    accepted_modred: Figure
    by_rank: list[Uptake]
    by_kind: list[Uptake]

    @classmethod
    def of(cls, record: Record) -> Self | None:
        if not record.get("real_offered") or "real_accepted" not in record:
            return None
        ranks = (record.get(f"real_{what}_by_rank", []) for what in ("offered", "accepted"))
        kinds = {"same": "Same group", "cross": "Different groups"}
        uptake = partial(Uptake.of, directed=json.loads(record["settings"]).get("directed", False))
        told = enough(record["real_accepted"])
        return cls(
            record["real_offered"],
            record["real_accepted"],
            record.get("real_q_accepted") if told else None,
            record.get("real_accepted_modred") if told else None,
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

    @property
    def rate(self) -> float:
        return self.accepted / self.suggested


class Run(NamedTuple):
    started: datetime
    summary: Summary
    retuned: bool
    """True when its settings differ from those of the run before."""
    outcomes: Outcomes | None
    """Of this run's own suggestions, which the next run counted."""


class Trend(NamedTuple):
    """One attribute's figures, with a place for every run."""

    q: list[Figure]
    accepted_modred: list[Estimate]
    real: list[Figure]

    @classmethod
    def of(cls, runs: Sequence[Run], name: str) -> Self:
        found = [next((a for a in run.summary.attributes if a.name == name), None) for run in runs]
        return cls(
            [figures.q_before if figures else None for figures in found],
            [figures.accepted_modred if figures else Estimate() for figures in found],
            # Outcomes are counted by the first attribute of the run that counts them.
            [
                run.outcomes.accepted_modred
                if run.outcomes and [a.name for a in following.summary.attributes[:1]] == [name]
                else None
                for run, following in pairwise([*runs, runs[-1]])
            ],
        )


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
        )
        for record, retuned, following in zip(
            oldest_first, [False, *changes], [*oldest_first[1:], {}], strict=True
        )
        if "summary" in record
    ]
