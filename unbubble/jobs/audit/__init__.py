"""How segregated a graph is, and what any system's suggestions would do to it."""

from unbubble.algorithms.measures.homophily import homophily
from unbubble.algorithms.measures.monophily import group_mixing, reading
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.attribute.checks import require_usable
from unbubble.jobs.audit.effect import AuditedSuggestions
from unbubble.jobs.results.audit import AttributeAudit, Audit, GroupMixing, LinkChances
from unbubble.jobs.statistics.estimates import cross_share
from unbubble.jobs.statistics.small_counts import ReportedGroups
from unbubble.runtime.progress import step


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
            graph = graph.without(later.contains(*graph.edges[:2]))
        audited = None if suggested is None else AuditedSuggestions(graph, suggested, formed)
        attributes = [_by_attribute(graph, a.declared_only(), audited) for a in graph.protected]
        return Audit(
            modularity=attributes[0].modularity if attributes else None,
            people=graph.n,
            links=graph.edges.size,
            directed=graph.directed,
            suggestions=audited.overall() if audited else None,
            attributes=attributes,
        )


def _by_attribute(
    graph: Graph, attribute: Attribute, audited: AuditedSuggestions | None
) -> AttributeAudit:
    reported, today = ReportedGroups.of(attribute), segregation_of(graph, attribute)
    coverage, across = reported.coverage(attribute), cross_share(attribute, graph.edges)
    return AttributeAudit(
        name=attribute.name,
        numeric=attribute.numeric,
        declared=coverage.declared,
        declined=coverage.declined,
        cross_share=across,
        cross_by_chance=None if attribute.numeric or across is None else across + today.value,
        modularity=today.value,
        differs_from_chance=today.differs_from_chance,
        homophily=LinkChances(
            **homophily(attribute, graph.edges, directed=graph.directed)._asdict()
        ),
        groups=[] if attribute.numeric else _groups(graph, attribute, reported, coverage.declared),
        cells=reported.names,
        mixing=reported.mixing(graph.edges, both_ways=not graph.directed),
        suggestions=audited.effect(attribute, reported, today) if audited else None,
    )


def _groups(
    graph: Graph, attribute: Attribute, reported: ReportedGroups, declared: int
) -> list[GroupMixing]:
    measured = group_mixing(graph, reported.pooled(attribute))[: reported.groups]
    counted = [
        group._replace(group=name, size=size, share=size / declared)
        for group, name, size in zip(
            measured, reported.names, reported.sizes.tolist(), strict=False
        )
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
