"""Score given pairs, and say which of them to predict as links."""

from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.fairness.scored_pairs import Decision, ScoredPairs
from unbubble.algorithms.holdout.examples import (
    Fitted,
    fit_to_examples,
    fit_to_hidden_edges,
    in_order,
    usable,
)
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.predictors.base import Examples, LinkPredictor
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.jobs.results.score import PairFigures, ScoreSummary
from unbubble.jobs.statistics.estimates import cross_share
from unbubble.jobs.suggest.fitting import reranker_of
from unbubble.jobs.suggest.groups import infer_groups
from unbubble.runtime.progress import step
from unbubble.settings import Settings

SHARE_WITHOUT_EXAMPLES = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Scored:
    """A row for each pair that was given, in the same order. NaN is withheld or forbidden."""

    columns: dict[str, np.ndarray]
    summary: ScoreSummary

    def table(self) -> dict[str, np.ndarray]:
        return self.columns


@dataclass(frozen=True, eq=False)
class Scoring:
    """Pairs that a predictor has scored. Any number of re-rankers can decide on them."""

    predictor: str
    scored: ScoredPairs
    places: np.ndarray
    """Each given row's place among those pairs; -1 for a pair that can never be a link."""
    notes: list[str]

    def by_row(self, values: np.ndarray) -> np.ndarray:
        return np.append(values, np.zeros(1, values.dtype))[self.places]


def score_pairs(graph: Graph, settings: Settings, pairs: Edges, train: Examples | None) -> Scored:
    """Run the line on given pairs: infer, fit, calibrate, decide, measure."""
    reranker = reranker_of(settings)
    graph, notes = infer_groups(graph, settings)
    scoring = predict(graph, settings, pairs, train)
    scored = scoring.scored
    with step("Deciding"):
        decision = reranker.decide(scored)
    # Beside `fair_score`, the score before fairness gives each pair's groups away.
    plain, allowed = not settings.secret, graph.allowed.eligible(*pairs[:2])
    fair_scores = scoring.by_row(decision.fair_scores)
    columns = {
        "source": graph.keys[pairs.sources],
        "target": graph.keys[pairs.targets],
        "score": np.where(allowed & plain, scoring.by_row(scored.scores), np.nan),
        "fair_score": np.where(allowed & settings.store_sensitive, fair_scores, np.nan),
        "predicted": scoring.by_row(decision.predicted).astype(np.int8),
    }
    if forbidden := pairs.size - allowed.sum():
        notes.append(f"The rules forbid {forbidden:,} of the pairs, which have no score.")
    summary = ScoreSummary(
        pairs=pairs.size,
        predicted=int(columns["predicted"].sum()),
        predictor=scoring.predictor,
        fairness=settings.fairness,
        accuracy_loss=scored.loss(decision.predicted),
        attributes=[_figures(scored, decision, a) for a in range(len(graph.protected))],
        notes=[*graph.notes, *notes, *scoring.notes],
    )
    return Scored(columns, summary)


def predict(graph: Graph, settings: Settings, pairs: Edges, train: Examples | None) -> Scoring:
    """Fit and calibrate the predictor, and score each distinct pair once."""
    predictor = make_predictor(settings.predictor, settings.seed, **settings.predictor_options)
    share, examples, notes = _training_examples(graph, train)
    with step("Fitting the predictor"):
        name, fitted = settings.predictor, _fit(predictor, graph, examples)
        for alternative in predictor.alternatives:
            other = _fit(make_predictor(alternative, settings.seed), graph, examples)
            if other.auc > fitted.auc:
                name, fitted = alternative, other
    if name != settings.predictor:
        notes.append(f"{name} did better than {settings.predictor} on unseen pairs, and was used.")
    with step("Scoring the pairs") as counts:
        distinct, rows, places = _distinct(graph, pairs)
        scores = fitted.calibration(fitted.scorer.pairs(*distinct[:2]))
        counts["pairs"] = distinct.size
    wanted = round(share * int(graph.allowed.eligible(*pairs[:2]).sum()))
    scored = ScoredPairs(graph, distinct, scores, rows, wanted, fitted.checked)
    return Scoring(name, scored, places, notes)


def _fit(predictor: LinkPredictor, graph: Graph, examples: Examples | None) -> Fitted:
    if examples is None:
        return fit_to_hidden_edges(predictor, graph)
    return fit_to_examples(predictor, graph, examples)


def _training_examples(
    graph: Graph, train: Examples | None
) -> tuple[float, Examples | None, list[str]]:
    """Return the share to predict, the examples to learn from, and what the user should know."""
    if train is None:
        note = "With no training pairs, half of the pairs are taken to be links."
        return SHARE_WITHOUT_EXAMPLES, None, [note]
    if len(np.unique(train.labels)) < 2:
        raise UnbubbleError(
            "The training pairs do not have both labels. Give links (1) and non-links (0), or "
            "leave the training pairs out."
        )
    share, examples, notes = float(train.labels.mean()), usable(graph, train), []
    if skipped := len(train.labels) - len(examples.labels):
        notes.append(f"Training pairs left out, as edges already or self-pairs: {skipped:,}.")
    if len(np.unique(examples.labels)) < 2:
        return share, None, [*notes, "The rest have one label, so hidden edges were used."]
    return share, examples, notes


def _distinct(graph: Graph, pairs: Edges) -> tuple[Edges, np.ndarray, np.ndarray]:
    """Return the distinct pairs that may be links, the rows of each, and each row's place."""
    u, v = in_order(graph, pairs)[:2]
    possible = (u != v) & (graph.outgoing.contains(u, v) | ~graph.blocked.contains(u, v))
    possible &= graph.allowed.eligible(*pairs[:2])
    u, v, places = u[possible], v[possible], np.full(pairs.size, -1)
    _, first, places[possible], rows = np.unique(
        u.astype(np.int64) * graph.n + v, return_index=True, return_inverse=True, return_counts=True
    )
    return Edges(u[first], v[first]), rows, places


def _figures(scored: ScoredPairs, decision: Decision, index: int) -> PairFigures:
    attribute = scored.graph.protected[index].declared_only()
    reference = scored.reference(attribute)
    predicted = scored.segregation(attribute, decision.predicted).value
    return PairFigures(
        name=attribute.name,
        numeric=attribute.numeric,
        cross_today=cross_share(attribute, scored.graph.edges),
        cross_plain=cross_share(attribute, scored.pairs.take(scored.plain)),
        cross_predicted=cross_share(attribute, scored.pairs.take(decision.predicted)),
        q_ref=reference.value,
        q_pred=predicted,
        modred=reference.modred(predicted),
        strength=decision.strengths[index] if decision.strengths else None,
        bound=decision.bounds[index] if decision.bounds else None,
    )
