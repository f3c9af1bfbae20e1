"""Audit a graph and any system's suggestions, or simulate the feedback loop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from unbubble.api.options import Names, Options, prepared
from unbubble.graph import Edges, Graph
from unbubble.jobs import audit as auditing
from unbubble.jobs import simulate as simulation
from unbubble.jobs.inputs.pairs import PairsLike, load_pairs
from unbubble.jobs.inputs.sources import Columns, GraphLike
from unbubble.jobs.results.audit import Audit
from unbubble.jobs.suggest.suggestions import Suggestions

Pairs = PairsLike | Suggestions
"""A CSV file of `source,target`, what `suggest` made, or pairs of keys."""


def audit(
    graph: GraphLike,
    *,
    protected: Names,
    suggestions: Pairs | None = None,
    formed: Pairs | None = None,
    attributes: Columns | None = None,
    **options: Unpack[Options],
) -> Audit:
    """Measure segregation, what suggestions would do to it, and what those that `formed` did.

    >>> import networkx as nx
    >>> found = audit(nx.karate_club_graph(), protected="club", suggestions=[(0, 33), (1, 32)])
    >>> round(found.modularity, 3), round(found.attributes[0].suggestions.q_after, 3)
    (0.358, 0.337)
    """
    people, _ = prepared("audit", graph, protected, attributes, options)
    return auditing.audit(people, _edges(suggestions, people), _edges(formed, people))


def simulate(
    graph: GraphLike,
    *,
    protected: Names,
    rounds: int | None = None,
    acceptance: str | None = None,
    acceptance_rate: float | None = None,
    cross_acceptance: Sequence[float] | None = None,
    plot: Path | str | None = None,
    attributes: Columns | None = None,
    **options: Unpack[Options],
) -> simulation.Simulation:
    """Follow Q through rounds of suggest-and-accept, for Adamic-Adar and for these options."""
    from unbubble.connector.files.output import check_writable
    from unbubble.jobs.report.plots import plot_format
    from unbubble.jobs.report.simulation import plot_simulation

    plan = simulation.plan_of(
        rounds=rounds,
        acceptance=acceptance,
        acceptance_rate=acceptance_rate,
        cross_acceptance=cross_acceptance,
    )
    if plot:
        plot_format(plot)
        check_writable(Path(plot))
    result = simulation.simulate(*prepared("simulate", graph, protected, attributes, options), plan)
    if plot:
        plot_simulation(result, plot)
    return result


def _edges(pairs: Pairs | None, graph: Graph) -> Edges | None:
    if pairs is None:
        return None
    if isinstance(pairs, Suggestions):
        pairs = zip(*(pairs.graph.keys[end].tolist() for end in pairs.pairs[:2]), strict=True)
    return load_pairs(pairs, graph, bare=True)
