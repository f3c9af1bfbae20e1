"""Sum a run up: the lists that stand, and what the rehearsal showed of the model behind them."""

from typing import Any

import numpy as np

from unbubble.algorithms.measures.segregation import segregation, segregation_of
from unbubble.graph import Edges
from unbubble.graph.activity import dormant
from unbubble.graph.attribute import Attribute
from unbubble.jobs.results.summary import (
    AttributeFigures,
    Estimate,
    GroupFigures,
    Mixing,
    Summary,
)
from unbubble.jobs.statistics.crossing import crossing_today
from unbubble.jobs.statistics.estimates import exposure
from unbubble.jobs.statistics.rule_effects import rule_effects
from unbubble.jobs.statistics.small_counts import ReportedGroups, few
from unbubble.jobs.suggest.fitted import Fitted
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.runtime.progress import step
from unbubble.settings import Settings

# For a group that has grown large enough to report since the model was fitted.
_UNMEASURED = {"recall": Estimate(), "plain_recall": Estimate()}


def summarise(
    suggestions: Suggestions, fitted: Fitted, settings: Settings, notes: list[str]
) -> Summary:
    graph, fair, rehearsed = suggestions.graph, suggestions.pairs, dict(fitted.figures)
    notes = [*graph.notes, *notes, *rehearsed.pop("notes")]
    if caused := graph.prompted.size:
        left_out = "Links taken to have been caused by suggestions, on which nothing is graded"
        notes.append(f"{left_out}: {caused:,}.")
    with step("Measuring"):
        shown, silent = np.bincount(fair.targets, minlength=graph.n), dormant(graph)
        attributes = [
            _attribute(suggestions, *one)
            for one in zip(graph.protected, rehearsed.pop("attributes"), strict=True)
        ]
        return Summary(
            people=graph.n,
            links=graph.edges.size,
            top_k=settings.top_k,
            suggestions=len(suggestions),
            fallbacks=int(suggestions.columns["fallback"].sum()),
            predictor=fitted.model.predictor_name,
            fairness=settings.fairness,
            fitted_at=fitted.at,
            max_accuracy_loss=settings.max_accuracy_loss,
            cap=fitted.model.reranker.cap or None,
            most_shown=int(shown.max()),
            never_shown=int((shown == 0).sum()),
            dormant_share=None if silent is None else shown[silent].sum() / max(fair.size, 1),
            dormant_people=None if silent is None or few(silent.sum()) else silent.mean(),
            rules=rule_effects(graph),
            attributes=attributes,
            notes=notes,
            **rehearsed,
        )


def _attribute(
    suggestions: Suggestions, protected: Attribute, rehearsed: dict[str, Any]
) -> AttributeFigures:
    graph, plain, fair = suggestions.graph, suggestions.plain, suggestions.pairs
    attribute = protected.declared_only()
    today = segregation_of(graph, attribute)
    together = graph.edges.joined(fair.simple(directed=graph.directed))
    after = segregation(attribute, together, directed=graph.directed).value
    del together
    reported = ReportedGroups.of(attribute)
    groups = _groups(reported, rehearsed["groups"], plain, fair)
    crossing = rehearsed["crossing"] | crossing_today(attribute, graph.edges, today.value)
    return AttributeFigures(
        name=attribute.name,
        numeric=attribute.numeric,
        **reported.coverage(protected)._asdict(),
        q_before=today.value,
        differs_from_chance=today.differs_from_chance,
        q_after=after,
        modred=today.modred(after),
        mixing=Mixing(
            groups=reported.names,
            links=reported.mixing(graph.edges, both_ways=not graph.directed),
            plain=reported.mixing(plain),
            suggested=reported.mixing(fair),
            whole_rows=True,
        ),
        **rehearsed | {"groups": groups, "crossing": crossing},
    )


def _groups(
    reported: ReportedGroups, rehearsed: dict[str, Any], plain: Edges, fair: Edges
) -> list[GroupFigures]:
    columns = (reported.sizes, exposure(reported, fair), exposure(reported, plain))
    return [
        GroupFigures(
            name=name,
            people=int(size),
            exposure=shown,
            plain_exposure=plainly_shown,
            **rehearsed.get(name, _UNMEASURED),
        )
        for name, size, shown, plainly_shown in zip(reported.names, *columns, strict=True)
    ]
