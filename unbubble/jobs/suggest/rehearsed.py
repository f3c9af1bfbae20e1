"""The figures that come from the rehearsal. They are stored with the model, and outlive its run."""

from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.measures.crossing import across
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.algorithms.model import Model
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute
from unbubble.jobs.results.summary import CrossHits, CurvePoint, Price
from unbubble.jobs.statistics.estimates import as_modred, recall
from unbubble.jobs.statistics.small_counts import ReportedGroups, enough
from unbubble.jobs.suggest.evidence import Evidence
from unbubble.jobs.suggest.prices import Declared, price_list
from unbubble.settings import Settings

_TOO_SMALL = (
    "Too little evidence: the graph is too small or too sparse to rehearse on, so nothing is tuned."
)


def rehearsed(graph: Graph, model: Model, evidence: Evidence, settings: Settings) -> dict[str, Any]:
    """Return the part of a `Summary` that the rehearsal settles, with groups by name."""
    notes = _inference_notes(evidence) + [_TOO_SMALL] * (not evidence.enough)
    if (used := model.predictor_name) != settings.predictor:
        lost = f"The rehearsal did not show {settings.predictor} to be better than {used}"
        notes.insert(0, f"{lost}, which was used.")
    declared = [
        Declared(a, segregation_of(graph, a), ReportedGroups.of(a))
        for a in map(Attribute.declared_only, graph.protected)
    ]
    prices = price_list(evidence, declared, settings)
    attributes = [
        _attribute(one, index, evidence, model.reranker) | {"curve": _curve(prices, index)}
        for index, one in enumerate(declared)
    ]
    found = {"attributes": attributes, "prices": prices, "notes": notes}
    return to_jsonable_python(evidence.overall() | found)


def _attribute(
    declared: Declared, index: int, evidence: Evidence, reranker: Reranker
) -> dict[str, Any]:
    attribute, today, reported = declared
    accepted = evidence.q_accepted(evidence.fair, attribute)
    return {
        "q_accepted": accepted.value,
        "q_accepted_low": accepted.low,
        "accepted_modred": as_modred(today, accepted),
        "plain_accepted_modred": evidence.accepted_modred(evidence.plain, attribute, today),
        "target": reranker.goal.targets[index],
        "strength": reranker.strengths[index] if reranker.strengths else None,
        "bound": reranker.bounds[index] if reranker.bounds else None,
        "crossing": {
            "plain": evidence.crossing(evidence.plain, attribute),
            "fair": evidence.crossing(evidence.fair, attribute),
        },
        "cross_hits": _cross_hits(attribute, index, evidence),
        "groups": _groups(reported, evidence),
    }


def _curve(prices: list[Price], index: int) -> list[CurvePoint]:
    return [
        CurvePoint(
            recall=row.recall.value, accepted_modred=row.attributes[index].accepted_modred.value
        )
        for row in prices
    ]


def _cross_hits(attribute: Attribute, index: int, evidence: Evidence) -> CrossHits:
    if not evidence.enough:
        return CrossHits()
    plain, fair = (across(attribute, x.taken).size for x in (evidence.plain, evidence.fair))
    counts = (evidence.plain.taken.size, plain, fair, *evidence.ceilings[index])
    shown = (x if enough(x / evidence.fair.graph.ends_of_a_link) else None for x in counts)
    return CrossHits(**dict(zip(CrossHits.model_fields, shown, strict=True)))


def _groups(reported: ReportedGroups, evidence: Evidence) -> dict[str, Any]:
    hidden = reported.total(evidence.hidden)
    found = partial(recall, repeats=evidence.fair.graph.ends_of_a_link)
    recalls = (map(found, reported.total(o.hits), hidden) for o in (evidence.fair, evidence.plain))
    return {
        name: {"recall": fair, "plain_recall": plain}
        for name, fair, plain in zip(reported.names, *recalls, strict=True)
    }


def _inference_notes(evidence: Evidence) -> list[str]:
    """Give the figure that tuning aimed with, where it differs from the declared one reported."""
    notes = []
    # The rehearsal's own inferences, which know nothing of its hidden links.
    rehearsed = evidence.fair.graph
    for attribute in rehearsed.protected:
        if attribute.placed.sum() > attribute.known.sum():
            today = segregation_of(rehearsed, attribute)
            figure = evidence.accepted_modred(evidence.fair, attribute, today)
            notes.append(
                f"Counting inferred values too, accepted modred by {attribute.name} is "
                f"{figure.text()}. Re-ranking aims with this figure, so pairs who both declared "
                "can overshoot the target."
            )
    return notes
