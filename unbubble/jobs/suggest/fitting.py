"""Rehearse on hidden links, and settle everything that scoring needs."""

from collections.abc import Callable
from dataclasses import replace

from unbubble.algorithms.fairness import make_reranker
from unbubble.algorithms.fairness.base import Goal, Reranker
from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.algorithms.holdout.model_selection import best_alternative
from unbubble.algorithms.holdout.rehearsal import plan_splits, rehearse
from unbubble.algorithms.holdout.splits import Split
from unbubble.algorithms.model import Model
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.predictors.base import LinkPredictor
from unbubble.graph import Graph
from unbubble.jobs.suggest.evidence import Evidence
from unbubble.jobs.suggest.groups import inferred
from unbubble.runtime.progress import step
from unbubble.settings import Settings

Maker = Callable[..., LinkPredictor]


def fit(graph: Graph, settings: Settings, make: Maker = make_predictor) -> tuple[Model, Evidence]:
    """Return the model, and how it did on the links that were kept back from it.

    `make` lets a caller reuse fitted predictors.
    """
    name, reranker = settings.predictor, reranker_of(settings)
    with step("Rehearsing on hidden links") as counts:
        predictor = make(name, settings.seed, **settings.predictor_options)
        splits = [_with_groups(split, settings) for split in plan_splits(graph, predictor)]
        rehearsal = rehearse(splits, predictor, reranker)
        if better := best_alternative(predictor.alternatives, rehearsal.tuning, settings.top_k):
            name, rehearsal = better, rehearse(splits, make(better, settings.seed), reranker)
        counts["hidden_links"] = sum(split.hidden.size for split in splits)
    with step("Tuning fairness"):
        choices = reranker.choices(rehearsal.steering)
        reranker = next(choice for choice in choices if choice.options == reranker.options)
        model = Model(name, rehearsal.predictor, rehearsal.calibration, settings.fairness, reranker)
        return model, Evidence.gather(rehearsal, reranker, choices)


def reranker_of(settings: Settings) -> Reranker:
    exposure = settings.max_exposure
    cap = exposure if isinstance(exposure, int) else {"auto": None, "off": 0}[exposure]
    goal = Goal(settings.top_k, settings.targets, settings.max_accuracy_loss, cap, settings.seed)
    return make_reranker(settings.fairness, goal, **settings.fairness_options)


def _with_groups(split: Split, settings: Settings) -> Split:
    """Infer anew from what is left of the graph, so that no value knows of a hidden link."""
    if not split.reports:
        return split
    rest = split.graph if settings.infer == "off" else inferred(split.graph, settings)[0]
    return replace(split, graph=randomized(rest, settings.public))
