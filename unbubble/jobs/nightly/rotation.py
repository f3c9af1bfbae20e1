"""Rotation in a run: collect what the application says was seen, and discount what was ignored."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from unbubble.algorithms.lists.discounts import RESTING
from unbubble.algorithms.lists.fatigue import learn, strata_of, tally_of
from unbubble.algorithms.lists.impressions import Events, Impressions
from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.predictors.base import Scorer
from unbubble.algorithms.predictors.neighborhood import ResourceAllocation
from unbubble.connector.neo4j import seen
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.runs import last_run
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.jobs.nightly.observation import Observation
from unbubble.jobs.report.history import Seen
from unbubble.runtime.progress import step
from unbubble.settings.config import Job


class _Collected(NamedTuple):
    page: seen.Page
    impressions: Impressions
    events: Events


@dataclass(frozen=True, eq=False)
class Rotation(Observation):
    job: Job
    people: seen.People
    pages: list[_Collected]
    discounts: Edges

    @classmethod
    def observe(
        cls, database: Database, name: str, job: Job, graph: Graph, standing: Standing
    ) -> Self:
        people, strata = seen.People(graph), _Strata(graph, standing)
        with step("Collecting what was seen") as counts:
            pages = [
                _collect(page, graph, job, strata.of)
                for page in seen.read_pages(database, name, people)
            ]
            counts["reports"] = sum(int(one.page.reported.sum()) for one in pages)
        tally = seen.read_tally(database, name) + sum(tally_of(one.events.cells) for one in pages)
        if not tally.any():
            return cls({}, job, people, pages, NO_EDGES)
        figures = _acceptance(tally, last_run(database, name, status="published") or {})
        if not job.rotation:
            return cls(figures, job, people, pages, NO_EDGES)
        fatigue = learn(tally)
        discounts = _joined([one.impressions.discounts(fatigue.discount) for one in pages])
        assert discounts.weights is not None
        figures |= {
            "rotation_discount": fatigue.discount,
            "rotation_learned": fatigue.learned,
            "rotation_discounted": discounts.size,
            "rotation_resting": int(np.count_nonzero(discounts.weights <= RESTING)),
        }
        return cls(figures, job, people, pages, discounts)

    def marked(self, graph: Graph) -> Graph:
        return replace(graph, discounts=self.discounts) if self.discounts.size else graph

    def save(self, lease: Lease) -> None:
        seen.accept_reports(lease)
        for collected in self.pages:
            seen.save_page(lease, self.job, self.people, *collected)

    def lines(self) -> list[str]:
        found = Seen.of(self.figures)
        return found.lines() if found else []


def with_discounts(database: Database, name: str, job: Job, graph: Graph, key: int | str) -> Graph:
    """Return any graph around a person with their discounts, by all reports so far."""
    if not job.rotation or not (page := seen.read_person(database, name, seen.People(graph), key)):
        return graph
    now = _collect(page, graph, job, lambda pairs: np.zeros(pairs.size, np.uint8)).impressions
    return replace(graph, discounts=now.discounts(learn(seen.read_tally(database, name)).discount))


@dataclass(frozen=True, eq=False)
class _Strata:
    """Pairs are banded by their stored score. Without one, resource allocation stands in for it."""

    graph: Graph
    standing: Standing

    @cached_property
    def _scorer(self) -> Scorer:
        return ResourceAllocation().fit(self.graph)

    def of(self, pairs: Edges) -> np.ndarray:
        scores, (sources, targets) = np.full(pairs.size, np.nan), self.standing.pairs[:2]
        if stored := self.standing.pairs.size:
            starts, ends = (np.searchsorted(sources, pairs.sources + x) for x in (0, 1))
            for place in range((ends - starts).max()):
                rows = np.minimum(starts + place, stored - 1)
                found = (rows < ends) & (rows >= starts) & (targets[rows] == pairs.targets)
                scores[found] = self.standing.columns["score"][rows[found]]
        withheld = np.isnan(scores)
        strata = strata_of(np.nan_to_num(scores), calibrated=True)
        if withheld.any():
            raw = self._scorer.pairs(*pairs.take(withheld)[:2])
            strata[withheld] = strata_of(raw, calibrated=False)
        return strata


def _collect(
    page: seen.Page, graph: Graph, job: Job, strata: Callable[[Edges], np.ndarray]
) -> _Collected:
    impressions, days, events = page.impressions, page.reports.times, []
    assert days is not None
    for day in np.unique(days).tolist():
        pairs = page.reports.take(days == day)
        impressions, shown = impressions.shown(pairs, strata(pairs), day)
        events.append(shown)
    impressions, taken = impressions.answered(graph)
    together = Events(*map(np.concatenate, zip(*events, taken, strict=True)))
    # What was read is needed no more, and can fill much of the memory.
    page = page._replace(impressions=Impressions(), reports=NO_EDGES)
    return _Collected(page, impressions.bounded(job.top_k), together)


def _joined(parts: list[Edges]) -> Edges:
    """Sort pages together. No person is on two of them."""
    columns = (part[:3] for part in [NO_EDGES._replace(weights=np.empty(0)), *parts])
    whole = Edges(*map(np.concatenate, zip(*columns, strict=True)))
    return whole.take(np.argsort(whole.sources, kind="stable"))


def _acceptance(tally: np.ndarray, last: Mapping[str, Any]) -> dict[str, Any]:
    """Count from the last published run's totals, so that a run which died loses nothing."""
    by_repeat = tally.sum(axis=1)
    shown, taken = by_repeat[:, : np.flatnonzero(by_repeat[0])[-1] + 1].tolist()
    impressions = sum(shown) - last.get("real_total_impressions", 0)
    accepted = sum(taken) - last.get("real_total_accepted_seen", 0)
    return {
        "real_impressions": impressions,
        "real_accepted_seen": accepted,
        "real_total_impressions": sum(shown),
        "real_total_accepted_seen": sum(taken),
        "real_impressions_by_repeat": shown,
        "real_accepted_by_repeat": taken,
    } | ({"real_acceptance_per_impression": accepted / impressions} if impressions else {})
