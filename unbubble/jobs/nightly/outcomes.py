"""Real outcomes: which of the standing suggestions have become links."""

import json
import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from unbubble.algorithms.holdout import feedback
from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.measures.accepted import Accepted
from unbubble.algorithms.measures.homophily import same_and_cross
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.prompted import read_prompted, write_prompted
from unbubble.connector.neo4j.runs import last_run, note_run
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import UNKNOWN
from unbubble.jobs.nightly.observation import Observation
from unbubble.jobs.refresh.handover import offered_since
from unbubble.jobs.report import history
from unbubble.jobs.statistics.small_counts import enough
from unbubble.settings import MAX_TOP_K
from unbubble.settings.config import Job


@dataclass(frozen=True, eq=False)
class Outcomes(Observation):
    """What has become of the standing lists. Replacing them destroys the evidence."""

    prompted: np.ndarray
    """The hashes of all links that suggestions are taken to have caused, so far."""

    @classmethod
    def observe(
        cls, database: Database, name: str, job: Job, graph: Graph, standing: Standing
    ) -> Self:
        """Count them, or take over the count of a run that died while it replaced the lists."""
        known, last = read_prompted(database), last_run(database, name, wrote=True)
        if not last or "counted" in last:
            return cls(json.loads(last["counted"]) if last else {}, known)
        figures, taken, expected = tally(graph, *offered_since(database, name, graph, standing))
        new, recall = graph.edges.size - last["links"], np.nan_to_num(last.get("recall", 0))
        caused = feedback.prompted(graph, taken, expected, new, recall)
        return cls(figures, np.append(known, feedback.link_hashes(graph, caused)))

    def marked(self, graph: Graph) -> Graph:
        """Return the graph with its prompted links."""
        if not len(self.prompted):
            return graph
        caused = np.isin(feedback.link_hashes(graph, graph.edges), self.prompted)
        return replace(graph, prompted=graph.edges.take(caused))

    def save(self, lease: Lease) -> None:
        """Do this before publishing, so that one published run reports them, once."""
        if len(self.prompted):
            write_prompted(lease, self.prompted)
        note_run(lease, {"counted": json.dumps(self.figures)})

    def lines(self) -> list[str]:
        found = history.Outcomes.of(self.figures)
        return found.lines() if found else []


def tally(
    graph: Graph, pairs: Edges, ranks: np.ndarray
) -> tuple[dict[str, Any], Edges, np.ndarray]:
    """Return the figures, the suggestions that are links in `graph`, and what was expected."""
    assert pairs.weights is not None
    groups = graph.protected[0].bands[0] if graph.protected else np.full(graph.n, UNKNOWN)
    linked = graph.outgoing.contains(pairs.sources, pairs.targets)
    by_rank = np.array(
        [np.bincount(x - 1, minlength=MAX_TOP_K)[:MAX_TOP_K] for x in (ranks, ranks[linked])]
    )
    accepted, offered_mix = pairs.take(linked), same_and_cross(groups, pairs)
    figures = _figures(graph, groups, by_rank, offered_mix, accepted) if by_rank.any() else {}
    return figures, accepted, feedback.expectation(pairs.weights)


def _figures(
    graph: Graph, groups: np.ndarray, by_rank: np.ndarray, offered_mix: np.ndarray, accepted: Edges
) -> dict[str, Any]:
    """Groups are the first attribute's."""
    offered, taken = by_rank[:, : np.flatnonzero(by_rank[0])[-1] + 1].tolist()
    figures = {
        "real_offered": sum(offered),
        "real_accepted": sum(taken),
        "real_acceptance_rate": sum(taken) / sum(offered),
        "real_offered_by_rank": offered,
        "real_accepted_by_rank": taken,
    }
    formed = Accepted.of(graph, accepted)
    link_mix = same_and_cross(groups, formed.links)
    # A small count takes its twin with it, or it would follow from the total.
    if enough(offered_mix.min()):
        figures["real_offered_same"], figures["real_offered_cross"] = offered_mix.tolist()
    if enough(link_mix.min()):
        same, cross = same_and_cross(groups, accepted).tolist()
        figures |= {"real_accepted_same": same, "real_accepted_cross": cross}
    if enough(link_mix.sum()):
        attribute = graph.protected[0].declared_only()
        q = formed.segregation(attribute).value
        figures["real_q_accepted"] = q
        figures["real_accepted_modred"] = segregation_of(graph, attribute).modred(q)
    return {name: v for name, v in figures.items() if isinstance(v, list) or math.isfinite(v)}
