"""A job's experiment from one run to the next: assign the arms, and compare what they gained."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any, NamedTuple, Self

import numpy as np

from unbubble.algorithms.lists.standing import Standing
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.experiment import read_experiment, write_experiment
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.runs import job_state, last_run
from unbubble.graph import Graph
from unbubble.jobs.experiment.assignment import Shares, keyed_hashes
from unbubble.jobs.experiment.comparison import compare, head_counts
from unbubble.jobs.experiment.panel import Panel
from unbubble.jobs.nightly.observation import Observation
from unbubble.jobs.report.experiment import describe_experiment
from unbubble.jobs.results.experiment import Experiment
from unbubble.runtime.progress import step
from unbubble.settings.config import Job

# With other values of these, old links would pass for new ones.
_LINKS = {"label", "key", "relationships", "directed", "filter"}


class _Progress(NamedTuple):
    """Where the last published run left the experiment."""

    shares: Shares
    panel: Panel
    began_at: datetime
    reported_at: datetime
    runs: int

    @classmethod
    def of(cls, stored: dict[str, Any], published: str | None) -> Self | None:
        """Return None where the arms may not have had their lists all along."""
        shares, panel = Shares(*stored["shares"]), Panel.from_bytes(stored["panel"])
        began, runs = stored["began_at"], stored["runs"]
        if stored["run"] == published:
            return cls(shares, panel.reported(), began, stored["read_at"], runs)
        if runs and stored["after"] == published:
            # That run died, so what it found has yet to be reported.
            return cls(shares, panel, began, stored["reported_at"], runs - 1)
        return None


@dataclass(frozen=True, eq=False)
class Arms(Observation):
    experiment: Experiment | None = None
    shares: Shares = Shares(0, 0)  # noqa: RUF009
    hashes: np.ndarray | None = None
    state: dict[str, Any] | None = None
    """What the job's node is to hold: nothing, to delete it. With None it is left alone."""

    @classmethod
    def observe(
        cls, database: Database, name: str, job: Job, graph: Graph, standing: Standing
    ) -> Self:
        stored, shares = read_experiment(database, name), Shares.of(job)
        if not (stored or any(shares)):
            return cls({})
        now, design = job_state(database, name).now, _design(job, graph)
        published = (last_run(database, name, status="published") or {}).get("id")
        before = _Progress.of(stored, published) if stored.get("design") == design else None
        found, state = None, {"began_at": now, "runs": 0}
        with step("Comparing the experiment's arms"):
            hashes = keyed_hashes(graph.keys, graph.secret, name)
            recipients = (
                hashes if graph.rules.recipients is None else hashes[graph.rules.recipients]
            )
            if before:
                panel, recent, total = before.panel.advanced(graph, hashes, before.shares)
                found = _record(before.shares, panel, recipients).model_copy(
                    update={
                        "runs": before.runs + 1,
                        "ended": before.shares != shares,
                        "recent": compare(graph, recent, before.shares, before.reported_at),
                        "total": compare(graph, total, before.shares, before.began_at),
                    }
                )
            if not any(shares):
                return cls(_figures(found), found, state={})
            if before and before.shares == shares:
                state = {"began_at": before.began_at, "runs": before.runs + 1}
                state |= {"after": published, "reported_at": before.reported_at}
            else:
                panel = Panel().advanced(graph, hashes, shares)[0]
                found = found or _record(shares, panel, recipients)
        state |= {"design": design, "shares": [*map(float, shares)], "read_at": now}
        return cls(_figures(found), found, shares, hashes, state | {"panel": panel.to_bytes()})

    def marked(self, graph: Graph) -> Graph:
        return graph if self.hashes is None else self.shares.marked(graph, self.hashes)

    def save(self, lease: Lease) -> None:
        if self.state is not None:
            write_experiment(lease, self.state)

    def lines(self) -> list[str]:
        return describe_experiment(self.experiment) if self.experiment else []


def _design(job: Job, graph: Graph) -> str:
    """Return a digest of what decides who is in which arm, and what a link is."""
    conditions = [job.where.get(name) for name in job.relationships]
    parts = (graph.secret, job.model_dump_json(include=_LINKS), conditions)
    return sha256(repr(parts).encode()).hexdigest()[:16]


def _record(shares: Shares, panel: Panel, recipients: np.ndarray) -> Experiment:
    counts = head_counts(shares.arms(recipients))
    return Experiment(**shares._asdict(), recipients=counts, runs=0, sampled=panel.limit < 1)


def _figures(experiment: Experiment | None) -> dict[str, Any]:
    """Return the experiment, with its accumulated effects as properties that Cypher can read."""
    if experiment is None:
        return {}
    figures: dict[str, Any] = {"experiment": experiment.model_dump_json()}
    for effect in experiment.total.effects if experiment.total else ():
        differences = {"links": effect.links_per_person}
        if effect.attributes:
            differences["q"] = effect.attributes[0].q
        for what, x in differences.items():
            name = f"{effect.of}_effect_{what}"
            if x.value is not None:
                figures |= {name: x.value, f"{name}_low": x.low, f"{name}_high": x.high}
    return figures
