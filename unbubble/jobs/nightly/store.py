"""A job's database as the line sees it: read, check against the last run, publish."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.publisher import publish
from unbubble.connector.neo4j.reader import read_graph
from unbubble.connector.neo4j.runs import last_run
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.jobs.nightly.outcomes import Outcomes
from unbubble.jobs.suggest import Store
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.settings import Settings
from unbubble.settings.config import Job

_SUBGRAPH = {"label", "key", "relationships", "exclude", "filter", "suggest"}
_SUBGRAPH |= {"signals", "memberships", "where", "computed"}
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
    counts: dict[str, int] = field(default_factory=dict)
    outcomes: Outcomes | None = None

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
        self.outcomes = Outcomes.count(self.database, self.name, self.job, graph)
        return self.outcomes.marked(graph)

    def check(self, recall: float | None) -> None:
        """Compare two measured recalls. Nothing is under half of a stored 0 or NaN."""
        run = self._last_published(fingerprint(self.job))
        if run and recall is not None and recall < run.get("recall", 0) / 2:
            raise Refused(
                f"The rehearsal's recall is {recall:.3f}, under half of the last published "
                f"run's {run['recall']:.3f}. {_KEPT}"
            )

    def publish(self, suggestions: Suggestions) -> None:
        if (lease := self.lease) and self.outcomes:
            graph, pairs = suggestions.graph, suggestions.pairs
            self.outcomes.save(lease)
            self.counts = publish(lease, self.job, graph.keys, pairs, suggestions.columns)

    def _last_published(self, settings: str | None = None) -> dict[str, Any] | None:
        if self.force:
            return None
        return last_run(self.database, self.name, status="published", fingerprint=settings)


def fingerprint(job: Job) -> str:
    """Return a digest of the settings that bear on recall."""
    bearing = set(Settings.model_fields) - {"dask", "store_inferred", "store_sensitive"} | _SUBGRAPH
    chosen = job.model_dump_json(include=bearing, exclude_defaults=True)
    return sha256(chosen.encode()).hexdigest()[:16]
