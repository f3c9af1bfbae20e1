"""One repeat of each protocol: hide links, run every method, and only then look at the answers."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.holdout.examples import take
from unbubble.algorithms.holdout.sampling import paper_split
from unbubble.algorithms.holdout.splits import OUTSIDE_SEEDS, hide_future
from unbubble.algorithms.measures.accuracy import accuracy, auc
from unbubble.algorithms.measures.parity import Gaps, parity
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.algorithms.predictors.base import Examples
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.jobs.audit import audit
from unbubble.jobs.evaluate.methods import remembering, with_method
from unbubble.jobs.results import audit as findings
from unbubble.jobs.score import predict
from unbubble.jobs.statistics.estimates import cross_share
from unbubble.jobs.statistics.small_counts import ReportedGroups
from unbubble.jobs.suggest import recommend
from unbubble.jobs.suggest.fitting import reranker_of
from unbubble.jobs.suggest.groups import infer_groups
from unbubble.settings import Settings

TRAINING_SHARE = 0.2
_FEWEST_HIDDEN = 5

Figures = dict[str, float | None]


class Measured(NamedTuple):
    predictor: str
    """As it was asked for."""
    ran: str
    """The predictor that made the scores: that one, or a plain one that beat it."""
    fairness: str
    accuracy: Figures
    attributes: dict[str, Figures]


def ranking(
    graph: Graph, settings: Settings, predictors: Sequence[str], fairness: Sequence[str]
) -> Iterator[Measured]:
    """Hide a tenth of the edges, and run the whole job on the rest."""
    rest, hidden = hide_from_job(graph, settings.seed)
    for predictor in predictors:
        make, chosen = remembering(), with_method(settings, "predictor", predictor)
        for method in fairness:
            result = recommend(rest, with_method(chosen, "fairness", method), make)
            ran = label_of(predictor, chosen, result.summary.predictor)
            figures = judge_lists(rest, result.suggestions.pairs, hidden)
            yield Measured(predictor, ran, method, *figures)


def hide_from_job(graph: Graph, seed: int) -> tuple[Graph, Edges]:
    """Return the graph that a job may see, and the edges that it should find."""
    split = hide_future(graph, seed + OUTSIDE_SEEDS)
    _require_enough(split.hidden.size)
    return split.graph, split.hidden


def judge_lists(
    graph: Graph, suggested: Edges, hidden: Edges
) -> tuple[Figures, dict[str, Figures]]:
    """Audit suggestions, with those that hit a hidden edge as the accepted ones."""
    found, attributes = audit(graph, suggested, hidden), {}
    assert found.suggestions is not None
    for attribute in found.attributes:
        effect = attribute.suggestions
        assert effect is not None
        attributes[attribute.name] = {
            "accepted_links": found.suggestions.accepted,
            "cross_today": attribute.cross_share,
            "cross_accepted": effect.cross_accepted,
            "q_today": effect.q_before,
            "q_accepted": effect.q_accepted,
            "accepted_modred": effect.accepted_modred.value,
            **_gaps(effect.mixed_pairs, effect.subgroup_pairs),
        }
    return {"recall": found.suggestions.recall.value}, attributes


def paper(
    graph: Graph, settings: Settings, predictors: Sequence[str], fairness: Sequence[str]
) -> Iterator[Measured]:
    """Keep a connected fifth of the edges, and mix the others with as many non-links."""
    return on_examples(*paper_split(graph, settings.seed), settings, predictors, fairness)


def on_examples(
    graph: Graph,
    examples: Examples,
    settings: Settings,
    predictors: Sequence[str],
    fairness: Sequence[str],
) -> Iterator[Measured]:
    """Train on a random fifth of the links and of the non-links, and test on the others."""
    rng, labelled = np.random.default_rng(settings.seed), np.zeros(len(examples.labels), bool)
    for rows in np.flatnonzero(examples.labels), np.flatnonzero(~examples.labels):
        _require_enough(len(rows))
        labelled[rng.permutation(rows)[: round(TRAINING_SHARE * len(rows))]] = True
    sources, targets, labels = take(examples, ~labelled)
    pairs, filled = Edges(sources, targets), infer_groups(graph, settings)[0]
    for predictor in predictors:
        chosen = with_method(settings, "predictor", predictor)
        scoring = predict(filled, chosen, pairs, take(examples, labelled))
        for method in fairness:
            decision = reranker_of(with_method(chosen, "fairness", method)).decide(scoring.scored)
            fair_scores, predicted = map(scoring.by_row, decision[:2])
            overall: Figures = {
                "auc": auc(labels, fair_scores),
                "accuracy": accuracy(labels, predicted),
            }
            each = {
                a.name: _judge_pairs(graph, a, pairs, predicted, labels) for a in graph.protected
            }
            yield Measured(
                predictor, label_of(predictor, chosen, scoring.predictor), method, overall, each
            )


def label_of(asked: str, settings: Settings, ran: str) -> str:
    return asked if ran == settings.predictor else ran


def _judge_pairs(
    graph: Graph, attribute: Attribute, pairs: Edges, predicted: np.ndarray, labels: np.ndarray
) -> Figures:
    q_ref, q_pred = (
        segregation_of(graph.with_edges(graph.edges.joined(pairs.take(links))), attribute)
        for links in (labels, predicted)
    )
    mixed, subgroups = (
        parity(groups, pairs, predicted, labels, directed=graph.directed)
        for groups in (attribute, ReportedGroups.of(attribute).pooled(attribute))
    )
    figures: Figures = {
        "q_ref": q_ref.value,
        "q_pred": q_pred.value,
        "modred": q_ref.modred(q_pred.value),
    }
    figures["cross_today"] = cross_share(attribute, graph.edges)
    figures["cross_predicted"] = cross_share(attribute, pairs.take(predicted))
    return figures | _gaps(mixed.mixed, subgroups.subgroups)


def _gaps(mixed: Gaps | findings.Parity, subgroups: Gaps | findings.Parity) -> Figures:
    return {
        f"{level}_{criterion}_{form}": getattr(getattr(gaps, criterion), form)
        for level, gaps in (("mixed", mixed), ("subgroup", subgroups))
        for criterion in Gaps._fields
        for form in ("ratio", "difference")
    }


def _require_enough(hidden: int) -> None:
    if hidden < _FEWEST_HIDDEN:
        raise UnbubbleError(
            f"The graph leaves only {hidden} links or non-links to test on. Evaluate on a larger "
            "graph, or under another protocol."
        )
