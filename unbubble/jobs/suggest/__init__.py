"""The one line that every interface runs: infer, rehearse, score, re-rank, measure."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from unbubble.algorithms.fairness import make_reranker
from unbubble.algorithms.fairness.base import Goal, Reranker
from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.algorithms.holdout.model_selection import best_alternative
from unbubble.algorithms.holdout.rehearsal import make_pool, plan_splits, rehearse
from unbubble.algorithms.holdout.splits import Split
from unbubble.algorithms.lists.calibration import Calibration
from unbubble.algorithms.lists.ranking import rank_in_full
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.predictors.base import LinkPredictor
from unbubble.graph import Graph
from unbubble.graph.attribute.checks import require_usable
from unbubble.jobs.results.summary import Summary
from unbubble.jobs.suggest.cluster import workers
from unbubble.jobs.suggest.figures import Evidence, attribute_figures, inference_notes
from unbubble.jobs.suggest.resources import require_room
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.runtime.progress import step
from unbubble.settings import Settings

Maker = Callable[..., LinkPredictor]
_TOO_SMALL = (
    "Too little evidence: the graph is too small or too sparse to rehearse on, so nothing is tuned."
)


@dataclass(frozen=True, eq=False)
class Recommendation:
    suggestions: Suggestions
    summary: Summary


@dataclass(frozen=True, eq=False)
class _Plan:
    """What the rehearsal settled."""

    name: str
    predictor: LinkPredictor
    calibration: Calibration
    evidence: Evidence


def recommend(graph: Graph, settings: Settings, make: Maker = make_predictor) -> Recommendation:
    """Give everyone a fairly ranked list. `make` lets a caller reuse fitted predictors."""
    require_room(graph.n, graph.edges.size, settings)
    declared = graph
    graph, notes = fill_gaps(declared, settings)
    graph = randomized(graph, settings.public)
    reranker = make_reranker(settings.fairness, goal_of(settings), **settings.fairness_options)
    with workers(settings.dask):
        plan = _rehearse(declared, settings, reranker, make)
        with step("Scoring candidates") as counts:
            scorer = plan.predictor.fit(graph)
            pool = make_pool(scorer, reranker.quota(graph), plan.calibration)
            counts["candidates"] = int(np.count_nonzero(pool.targets >= 0))
    with step("Re-ranking") as counts:
        ranked = rank_in_full(pool, scorer, plan.calibration, reranker)
        del pool, scorer
        suggestions, plain_pairs = Suggestions.of(graph, ranked, settings), ranked.plain
        del ranked
        counts["suggestions"] = len(suggestions)
    if plan.name != settings.predictor:
        notes.append(
            f"The rehearsal did not show {settings.predictor} to be better than {plan.name}, "
            "which was used."
        )
    with step("Measuring"):
        evidence = plan.evidence
        notes += inference_notes(evidence)
        shown = np.bincount(suggestions.pairs.targets, minlength=graph.n)
        summary = Summary(
            people=graph.n,
            links=graph.edges.size,
            top_k=settings.top_k,
            suggestions=len(suggestions),
            fallbacks=int(suggestions.columns["fallback"].sum()),
            predictor=plan.name,
            fairness=settings.fairness,
            max_accuracy_loss=settings.max_accuracy_loss,
            cap=reranker.cap or None,
            most_shown=int(shown.max()),
            never_shown=int((shown == 0).sum()),
            attributes=[
                attribute_figures(graph, index, evidence, reranker, plain_pairs, suggestions.pairs)
                for index in range(len(graph.protected))
            ],
            notes=notes if evidence.enough else [*notes, _TOO_SMALL],
            **evidence.overall(),
        )
    return Recommendation(suggestions, summary)


def fill_gaps(graph: Graph, settings: Settings) -> tuple[Graph, list[str]]:
    """Return the graph with inferred values, if the settings ask, and a note on each attribute."""
    for attribute in graph.protected:
        require_usable(attribute, mixing=settings.mixes)
    if settings.infer == "off":
        return graph, []
    with step("Inferring undeclared values"):
        return _inferred(graph, settings)


def _inferred(graph: Graph, settings: Settings) -> tuple[Graph, list[str]]:
    from unbubble.algorithms.inference.calibrated import infer

    found = [
        infer(graph, attribute, settings.infer, settings.seed, **settings.infer_options)
        for attribute in graph.protected
    ]
    return replace(graph, protected=tuple(f.attribute for f in found)), [f.note for f in found]


def goal_of(settings: Settings) -> Goal:
    exposure = settings.max_exposure
    cap = exposure if isinstance(exposure, int) else {"auto": None, "off": 0}[exposure]
    return Goal(settings.top_k, settings.targets, settings.max_accuracy_loss, cap, settings.seed)


def _rehearse(graph: Graph, settings: Settings, reranker: Reranker, make: Maker) -> _Plan:
    name, k = settings.predictor, settings.top_k

    def prepared(split: Split) -> Split:
        """Infer from what is left of the graph, so that no value knows of a hidden link."""
        rest = split.graph if settings.infer == "off" else _inferred(split.graph, settings)[0]
        return replace(split, graph=randomized(rest, settings.public))

    with step("Rehearsing on hidden links") as counts:
        predictor = make(name, settings.seed, **settings.predictor_options)
        splits = list(map(prepared, plan_splits(graph, predictor)))
        rehearsal = rehearse(splits, predictor, reranker, k)
        if alternative := best_alternative(predictor.alternatives, rehearsal.tuning, k):
            name, predictor = alternative, make(alternative, settings.seed)
            rehearsal = rehearse(splits, predictor, reranker, k)
        counts["hidden_links"] = sum(split.hidden.size for split in splits)
    with step("Tuning fairness"):
        reranker.tune(rehearsal.tuning)
        evidence = Evidence.gather(rehearsal, reranker)
    return _Plan(name, predictor, rehearsal.calibration, evidence)
