"""The figures that come from the rehearsal. They are stored with the model, and outlive its run."""

from functools import partial
from typing import Any

from pydantic_core import to_jsonable_python

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.algorithms.model import Model
from unbubble.graph import Graph
from unbubble.jobs.results.summary import CurvePoint
from unbubble.jobs.statistics.estimates import as_modred, recall
from unbubble.jobs.statistics.small_counts import ReportedGroups
from unbubble.jobs.suggest.evidence import Evidence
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
    attributes = [
        _attribute(graph, index, evidence, model.reranker) for index in range(len(graph.protected))
    ]
    return to_jsonable_python({**evidence.overall(), "attributes": attributes, "notes": notes})


def _attribute(graph: Graph, index: int, evidence: Evidence, reranker: Reranker) -> dict[str, Any]:
    attribute = graph.protected[index].declared_only()
    today = segregation_of(graph, attribute)
    accepted = evidence.q_accepted(evidence.fair, attribute)
    steps = [evidence.plain, *evidence.variants]
    steps.insert(1 + len(evidence.variants) // 2, evidence.fair)
    return {
        "q_accepted": accepted.value,
        "q_accepted_low": accepted.low,
        "accepted_modred": as_modred(today, accepted),
        "plain_accepted_modred": evidence.accepted_modred(evidence.plain, attribute, today),
        "target": reranker.goal.targets[index],
        "strength": reranker.strengths[index] if reranker.strengths else None,
        "bound": reranker.bounds[index] if reranker.bounds else None,
        "curve": [
            CurvePoint(
                recall=evidence.recall(outcome).value,
                accepted_modred=evidence.accepted_modred(outcome, attribute, today).value,
            )
            for outcome in steps
        ],
        "groups": _groups(ReportedGroups.of(attribute), evidence),
    }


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
