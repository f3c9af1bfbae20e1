"""Fit a predictor for given pairs, and calibrate it on examples that the fit has not seen.

A model that learns is too sure of its own training pairs. A quick one is therefore cross-fitted,
and then fitted to all the examples. A costly one is fitted once, with some examples kept back.
"""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.fairness.scored_pairs import Checked
from unbubble.algorithms.holdout.sampling import balanced
from unbubble.algorithms.holdout.splits import hide_future
from unbubble.algorithms.lists.calibration import Calibration
from unbubble.algorithms.measures import accuracy
from unbubble.algorithms.predictors.base import Examples, LinkPredictor, Scorer
from unbubble.graph import Edges, Graph
from unbubble.graph.hashing import pair_draws

_FOLDS, _KEPT_BACK, _FOLD_STREAM = 3, 1 / 8, 12
_MOST_HIDDEN = 100_000


class Fitted(NamedTuple):
    scorer: Scorer
    calibration: Calibration
    checked: Checked

    @property
    def auc(self) -> float:
        return accuracy.auc(self.checked.labels, self.checked.scores)


def usable(graph: Graph, examples: Examples) -> Examples:
    """Return the examples sorted, without self-pairs and edges, whose answer the graph shows."""
    u, v = in_order(graph, Edges(*examples[:2]))[:2]
    kept = (u != v) & ~graph.outgoing.contains(u, v)
    rows = np.flatnonzero(kept)[np.lexsort((examples.labels[kept], v[kept], u[kept]))]
    return take(Examples(u, v, examples.labels), rows)


def in_order(graph: Graph, pairs: Edges) -> Edges:
    """Put the lower end of each pair first, unless the graph is directed."""
    return pairs if graph.directed else Edges(np.minimum(*pairs[:2]), np.maximum(*pairs[:2]))


def take(examples: Examples, rows: np.ndarray) -> Examples:
    return Examples(*(column[rows] for column in examples))


def fit_to_examples(predictor: LinkPredictor, graph: Graph, examples: Examples) -> Fitted:
    """Fit to usable examples. A pair's fold is a hash of it, so its repeats stay together."""
    draws = pair_draws(graph, *examples[:2], predictor.seed, _FOLD_STREAM)
    if predictor.costly:
        kept_back = draws <= np.quantile(draws, _KEPT_BACK)
        scorer = predictor.fit(graph, take(examples, ~kept_back))
        unseen = take(examples, kept_back)
        return _calibrated(scorer, unseen, scorer.pairs(*unseen[:2]))
    raw, folds = np.empty(len(draws)), (draws * _FOLDS).astype(int)
    for fold in np.unique(folds):
        inside = folds == fold
        scorer = predictor.fit(graph, take(examples, ~inside))
        raw[inside] = scorer.pairs(*take(examples, inside)[:2])
    return _calibrated(predictor.fit(graph, examples), examples, raw)


def fit_to_hidden_edges(predictor: LinkPredictor, graph: Graph) -> Fitted:
    """Rehearse as the job does, and calibrate on hidden edges and as many non-links."""
    split, rng = (
        hide_future(graph, predictor.seed),
        np.random.default_rng(predictor.seed),
    )
    hidden = split.hidden.take(rng.permutation(split.hidden.size)[:_MOST_HIDDEN])
    unseen = balanced(graph, hidden.take(~split.training.is_labelled(*hidden[:2])), rng)
    predictor, (rehearsed,) = predictor.rehearse([split.training])
    raw = rehearsed.pairs(*unseen[:2])
    return _calibrated(predictor.fit(graph), unseen, raw)


def _calibrated(scorer: Scorer, unseen: Examples, raw: np.ndarray) -> Fitted:
    calibration = Calibration.fit(raw, unseen.labels)
    return Fitted(scorer, calibration, Checked(Edges(*unseen[:2]), calibration(raw), unseen.labels))
