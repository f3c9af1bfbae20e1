"""A job's database as the line sees it: its graph, its model, its lists and its last run."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from unbubble.algorithms.lists.standing import Standing
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.publisher import publish
from unbubble.connector.neo4j.reader import read_graph
from unbubble.connector.neo4j.runs import job_state, last_run
from unbubble.connector.neo4j.standing_lists import count_suggestions, read_standing_lists
from unbubble.connector.neo4j.stored_model import read_model, write_model
from unbubble.connector.neo4j.withdrawal import drop_lists_of_leavers
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.jobs.nightly.arms import Arms
from unbubble.jobs.nightly.changes import Changes
from unbubble.jobs.nightly.drift import Profile
from unbubble.jobs.nightly.model import StoredModel, digest, fingerprint
from unbubble.jobs.nightly.observation import Observation
from unbubble.jobs.nightly.outcomes import Outcomes
from unbubble.jobs.nightly.rotation import Rotation
from unbubble.jobs.refresh.handover import hand_over
from unbubble.jobs.suggest import Store
from unbubble.jobs.suggest.fitted import Fitted
from unbubble.jobs.suggest.renewal import compared_columns
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.runtime.progress import step
from unbubble.settings.config import Job

OBSERVATIONS: tuple[type[Observation], ...] = (Outcomes, Rotation, Arms)
# A dry run gives every column of the lists that it would keep.
_OTHER_COLUMNS = ("fair_score", "rank_before", "reason_code")
_KEPT = "The old lists were kept, where allowed. If this is right, run again with --force."


class Refused(UnbubbleError):
    """A check before publishing failed. Trying again would change nothing."""


@dataclass
class JobStore(Store):
    database: Database
    name: str
    job: Job
    lease: Lease | None
    """None in a dry run, which writes nothing."""
    force: bool
    full: bool
    """Whether to fit anew and rewrite every list, whatever stands."""
    counts: dict[str, int] = field(default_factory=dict)
    fit: dict[str, Any] = field(default_factory=dict)
    """What the record says of the model."""
    observations: list[Observation] = field(default_factory=list)
    changes: Changes | None = None
    _standing: Standing = field(init=False)
    _model: StoredModel = field(init=False)
    _graph: str = field(init=False)
    _last_graph: str | None = field(init=False)
    """The digests of tonight's graph, and of the one that the lists were last confirmed on."""
    _keeps: bool = field(init=False)
    _has_leavers: bool = field(init=False)

    def read(self) -> Graph:
        graph = read_graph(self.database, self.name, self.job)
        if run := self._last_published():
            for what, now in (("people", graph.n), ("links", graph.edges.size)):
                if now < run[what] / 2:
                    raise Refused(
                        f"The read found {now:,} {what}, under half of the last published run's "
                        f"{run[what]:,}. {_KEPT}"
                    )
        if not self.job.suggest:
            return graph
        self._read_lists(graph)
        for kind in OBSERVATIONS:
            found = kind.observe(self.database, self.name, self.job, graph, self._standing)
            self.observations.append(found)
            graph = found.marked(graph)
        return graph

    def _read_lists(self, graph: Graph) -> None:
        database, name, job = self.database, self.name, self.job
        stored, last = count_suggestions(database), read_model(database, name)
        self._keeps = last.get("lists") == digest(job) and stored > 0 and not self.full
        self._last_graph = last.get("graph")
        columns = [*compared_columns(job), *_OTHER_COLUMNS * (self.lease is None)] * self._keeps
        with step("Reading the standing lists") as counts:
            self._standing = found = (
                read_standing_lists(database, name, job, graph.keys, columns)
                if stored
                else Standing.empty(graph.n)
            )
            counts["suggestions"] = found.pairs.size
        self._has_leavers = {stored, count_suggestions(database)} != {found.size}

    def fitted(self, graph: Graph, fit: Callable[[], Fitted]) -> Fitted:
        now, profile = job_state(self.database, self.name).now, Profile.of(graph)
        stored = None if self.full else StoredModel.read(self.database, self.name)
        reason = stored.outdated(self.job, profile, now) if stored else "no model"
        if reason or not stored:
            stored = StoredModel(replace(fit(), at=now), profile, digest(self.job))
        self._model, self._graph = stored, profile.digest
        self.fit = {"fitted": bool(reason), "fitted_at": stored.fitted.at}
        self.fit["fit_reason"] = "full" if self.full else reason
        return stored.fitted

    def keepable(self) -> Standing | None:
        confirmed = self._graph == self._last_graph and not self.fit["fitted"]
        return replace(self._standing, confirmed=confirmed) if self._keeps else None

    def check(self, recall: float | None) -> None:
        """Compare two measured recalls. Nothing is under half of a stored 0 or NaN."""
        run = self._last_published(fingerprint(self.job))
        if run and recall is not None and recall < run.get("recall", 0) / 2:
            raise Refused(
                f"The rehearsal's recall is {recall:.3f}, under half of the last published "
                f"run's {run['recall']:.3f}. {_KEPT}"
            )

    def publish(self, suggestions: Suggestions) -> None:
        graph, pairs, standing = suggestions.graph, suggestions.pairs, self._standing
        written = np.bincount(np.append(pairs.sources, standing.pairs.sources), minlength=graph.n)
        written = (written + standing.gone > 0) & ~suggestions.kept
        self.changes = Changes.between(standing, suggestions, written)
        if not (lease := self.lease):
            return
        for observation in self.observations:
            observation.save(lease)
        if not self._keeps:
            # If this run dies, the next one must not take the mixed lists for its own.
            write_model(lease, lists=None)
        # Friends' lists name the same people, so a batch of them locks and loads fewer nodes.
        people = graph.locality_order[written[graph.locality_order]]
        counts = publish(lease, self.job, graph.keys, pairs, suggestions.columns, people)
        left = drop_lists_of_leavers(lease, self.job) if self._has_leavers else 0
        unwritten = int(np.count_nonzero(~written[pairs.sources]))
        self.counts = counts | asdict(self.changes)
        self.counts |= {"removed_from_leavers": left, "standing": counts["written"] + unwritten}
        if self.fit["fitted"]:
            self._model.save(lease)
        write_model(lease, lists=digest(self.job), graph=self._graph)
        hand_over(lease, self.job, digest(self.job), suggestions, self._model.fitted.model)

    def _last_published(self, settings: str | None = None) -> dict[str, Any] | None:
        if self.force:
            return None
        return last_run(self.database, self.name, status="published", fingerprint=settings)
