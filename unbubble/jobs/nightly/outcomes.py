"""Real outcomes: which of the standing suggestions have become links."""

import json
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from unbubble.algorithms.measures.accepted import Accepted
from unbubble.algorithms.measures.homophily import same_and_cross
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.runs import last_run, note_run
from unbubble.connector.neo4j.standing_lists import read_standing_lists
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.jobs.statistics.small_counts import enough
from unbubble.runtime.progress import step
from unbubble.settings import MAX_TOP_K
from unbubble.settings.config import Job


def real_outcomes(lease: Lease, job: Job, graph: Graph) -> dict[str, Any]:
    """Return the record's `real_` properties, for the lists that this run is about to replace.

    Replacing them destroys the evidence, so the figures are first saved as `counted`. If this run
    then dies, the next takes them over. Either way one published run reports them, once.
    """
    if not (last := last_run(lease.database, lease.job, wrote=True)):
        figures = {}
    elif "counted" in last:
        figures = json.loads(last["counted"])
    else:
        with step("Counting accepted suggestions"):
            figures = tally(graph, read_standing_lists(lease.database, lease.job, job, graph.keys))
    note_run(lease, {"counted": json.dumps(figures)})
    return figures


def tally(graph: Graph, suggestions: Iterable[tuple[Edges, np.ndarray]]) -> dict[str, Any]:
    """Count the offered pairs that are links in `graph`. Groups are the first attribute's."""
    attribute = graph.protected[0].declared_only()
    groups = attribute.bands[0]
    by_rank, offered_mix, accepted = np.zeros((2, MAX_TOP_K), int), np.zeros(2, int), NO_EDGES
    for pairs, ranks in suggestions:
        linked = graph.outgoing.contains(pairs.sources, pairs.targets)
        for counts, places in zip(by_rank, (ranks, ranks[linked]), strict=True):
            counts += np.bincount(places - 1, minlength=MAX_TOP_K)[:MAX_TOP_K]
        offered_mix += same_and_cross(groups, pairs)
        accepted = accepted.joined(pairs.take(linked))
    if not by_rank.any():
        return {}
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
        q = formed.segregation(attribute).value
        figures["real_q_accepted"] = q
        figures["real_accepted_modred"] = segregation_of(graph, attribute).modred(q)
    return {name: v for name, v in figures.items() if isinstance(v, list) or math.isfinite(v)}


def describe_outcomes(figures: Mapping[str, Any]) -> list[str]:
    if not figures:
        return []
    text = (
        f"Of the {figures['real_offered']:,} earlier suggestions, {figures['real_accepted']:,} "
        f"became links ({figures['real_acceptance_rate']:.2%})."
    )
    if "real_accepted_modred" in figures:
        text += f" Their real accepted modred is {figures['real_accepted_modred']:.2f}."
    return [text]
