"""How segregated a graph is, and what any system's suggestions would do to it."""

from dataclasses import replace

import numpy as np

from unbubble.algorithms.measures.homophily import homophily
from unbubble.algorithms.measures.monophily import group_mixing, reading
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.attribute.checks import require_usable
from unbubble.jobs.audit.effect import AuditedSuggestions
from unbubble.jobs.results.audit import AttributeAudit, Audit, GroupMixing, LinkChances
from unbubble.jobs.statistics.small_counts import ReportedGroups
from unbubble.runtime.progress import step
from unbubble.settings.config import Config


def audit(graph: Graph, suggested: Edges | None = None, formed: Edges | None = None) -> Audit:
    """Measure by declared values. Links that `formed` later are first taken out of the graph."""
    for attribute in graph.protected:
        require_usable(attribute, mixing=False)
    if formed is not None and suggested is None:
        raise UnbubbleError(
            "The links that formed serve to judge suggestions, and there are none. Give the "
            "suggestions too."
        )
    with step("Auditing"):
        if formed is not None:
            formed = formed.simple(directed=graph.directed)
            later = formed.rows(graph.n, directed=graph.directed)
            graph = replace(graph, edges=graph.edges.take(~later.contains(*graph.edges[:2])))
        offer = None if suggested is None else AuditedSuggestions(graph, suggested, formed)
        attributes = [_audited(graph, a.declared_only(), offer) for a in graph.protected]
        return Audit(
            modularity=attributes[0].modularity,
            people=graph.n,
            links=graph.edges.size,
            directed=graph.directed,
            suggestions=offer.overall() if offer else None,
            attributes=attributes,
        )


def stored_suggestions(config: Config, job: str | None, graph: Graph) -> Edges | None:
    """Return a job's published suggestions among the graph's people, or None if it has none."""
    from unbubble.connector.neo4j.database import Database
    from unbubble.connector.neo4j.standing_lists import read_standing_lists

    with Database(config.neo4j) as database, step("Reading the stored suggestions"):
        pages = [
            page[:2] for page, _ in read_standing_lists(database, *config.one(job), graph.keys)
        ]
    pairs = Edges(*map(np.concatenate, zip(*pages, strict=True)))
    return pairs if pairs.size else None


def _audited(
    graph: Graph, attribute: Attribute, offer: AuditedSuggestions | None
) -> AttributeAudit:
    cells, today = ReportedGroups.of(attribute), segregation_of(graph, attribute)
    coverage = cells.coverage(attribute)
    return AttributeAudit(
        name=attribute.name,
        numeric=attribute.numeric,
        declared=coverage.declared,
        declined=coverage.declined,
        modularity=today.value,
        differs_from_chance=today.differs_from_chance,
        homophily=LinkChances(
            **homophily(attribute, graph.edges, directed=graph.directed)._asdict()
        ),
        groups=[] if attribute.numeric else _groups(graph, attribute, cells, coverage.declared),
        cells=cells.names,
        mixing=cells.mixing(graph.edges, both_ways=not graph.directed),
        suggestions=offer.effect(attribute, cells, today) if offer else None,
    )


def _groups(
    graph: Graph, attribute: Attribute, cells: ReportedGroups, declared: int
) -> list[GroupMixing]:
    measured = group_mixing(graph, cells.pooled(attribute))[: cells.groups]
    counted = [
        group._replace(group=name, size=size, share=size / declared)
        for group, name, size in zip(measured, cells.names, cells.sizes.tolist(), strict=False)
    ]
    return [
        GroupMixing(
            name=str(group.group),
            people=group.size,
            share=group.share,
            homophily=group.homophily,
            monophily=group.monophily,
            reading=reading(group),
        )
        for group in counted
        if group.size < declared  # Alone, a group has no share to compare its friends with.
    ]
