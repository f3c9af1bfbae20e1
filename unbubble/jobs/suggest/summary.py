"""Sum a run up: its lists, and what the rehearsal showed of them."""

from functools import partial

import numpy as np

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.measures.segregation import segregation, segregation_of
from unbubble.algorithms.model import Model
from unbubble.graph import Edges, Graph
from unbubble.graph.activity import dormant
from unbubble.jobs.results.summary import (
    AttributeFigures,
    CurvePoint,
    GroupFigures,
    Mixing,
    Summary,
)
from unbubble.jobs.statistics.estimates import as_modred, exposure, recall
from unbubble.jobs.statistics.small_counts import ReportedGroups
from unbubble.jobs.suggest.evidence import Evidence
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.runtime.progress import step
from unbubble.settings import Settings

_TOO_SMALL = (
    "Too little evidence: the graph is too small or too sparse to rehearse on, so nothing is tuned."
)


def summarise(
    suggestions: Suggestions, model: Model, evidence: Evidence, settings: Settings, notes: list[str]
) -> Summary:
    graph, fair, used = suggestions.graph, suggestions.pairs, model.predictor_name
    if used != settings.predictor:
        lost = f"The rehearsal did not show {settings.predictor} to be better than {used}"
        notes = [*notes, f"{lost}, which was used."]
    if caused := graph.prompted.size:
        left_out = "are taken to have been caused by suggestions, so nothing is graded on them"
        notes = [*notes, f"{caused:,} of the links {left_out}."]
    with step("Measuring"):
        shown, silent = np.bincount(fair.targets, minlength=graph.n), dormant(graph)
        return Summary(
            people=graph.n,
            links=graph.edges.size,
            top_k=settings.top_k,
            suggestions=len(suggestions),
            fallbacks=int(suggestions.columns["fallback"].sum()),
            predictor=used,
            fairness=settings.fairness,
            max_accuracy_loss=settings.max_accuracy_loss,
            cap=model.reranker.cap or None,
            most_shown=int(shown.max()),
            never_shown=int((shown == 0).sum()),
            dormant_share=None if silent is None else shown[silent].sum() / max(fair.size, 1),
            attributes=[
                _attribute(graph, index, evidence, model.reranker, suggestions.plain, fair)
                for index in range(len(graph.protected))
            ],
            notes=[*graph.notes, *notes]
            + _inference_notes(evidence)
            + [_TOO_SMALL] * (not evidence.enough),
            **evidence.overall(),
        )


def _attribute(
    graph: Graph, index: int, evidence: Evidence, reranker: Reranker, plain: Edges, fair: Edges
) -> AttributeFigures:
    """Describe one protected attribute, given the pairs suggested without and with fairness."""
    attribute = graph.protected[index].declared_only()
    today = segregation_of(graph, attribute)
    accepted = evidence.q_accepted(evidence.fair, attribute)
    together = graph.edges.joined(fair.simple(directed=graph.directed))
    after = segregation(attribute, together, directed=graph.directed).value
    reported = ReportedGroups.of(attribute)
    steps = [evidence.plain, *evidence.variants]
    steps.insert(1 + len(evidence.variants) // 2, evidence.fair)
    return AttributeFigures(
        name=attribute.name,
        numeric=attribute.numeric,
        **reported.coverage(graph.protected[index])._asdict(),
        q_before=today.value,
        differs_from_chance=today.differs_from_chance,
        q_after=after,
        modred=today.modred(after),
        q_accepted=accepted.value,
        q_accepted_low=accepted.low,
        accepted_modred=as_modred(today, accepted),
        plain_accepted_modred=evidence.accepted_modred(evidence.plain, attribute, today),
        target=reranker.goal.targets[index],
        strength=reranker.strengths[index] if reranker.strengths else None,
        bound=reranker.bounds[index] if reranker.bounds else None,
        curve=[
            CurvePoint(
                recall=evidence.recall(outcome).value,
                accepted_modred=evidence.accepted_modred(outcome, attribute, today).value,
            )
            for outcome in steps
        ],
        groups=_groups(reported, evidence, plain, fair),
        mixing=Mixing(
            groups=reported.names,
            links=reported.mixing(graph.edges, both_ways=not graph.directed),
            plain=reported.mixing(plain),
            suggested=reported.mixing(fair),
        ),
    )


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


def _groups(
    reported: ReportedGroups, evidence: Evidence, plain: Edges, fair: Edges
) -> list[GroupFigures]:
    people, hidden = reported.sizes, reported.total(evidence.hidden)
    found = partial(recall, repeats=evidence.fair.graph.ends_of_a_link)
    recalls = (map(found, reported.total(o.hits), hidden) for o in (evidence.fair, evidence.plain))
    columns = (*recalls, exposure(reported, fair), exposure(reported, plain))
    return [
        GroupFigures(
            name=name, people=int(size), recall=a, plain_recall=b, exposure=c, plain_exposure=d
        )
        for name, size, a, b, c, d in zip(reported.names, people, *columns, strict=True)
    ]
