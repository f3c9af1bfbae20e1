"""Find what in the ranking keeps an allowed pair out, by ranking one person's list again."""

from dataclasses import replace
from typing import Any

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY, Candidates, Quota
from unbubble.algorithms.lists.discounting import discounted
from unbubble.algorithms.lists.discounts import RESTING, Discounts
from unbubble.algorithms.lists.pool import Pool
from unbubble.algorithms.lists.ranking import rank_in_full
from unbubble.algorithms.model import Model
from unbubble.algorithms.predictors.base import Scorer
from unbubble.graph import Edges, Graph

# Candidates are counted by score alone. Who else a re-ranker keeps would tell their group.
_MOST_CANDIDATES = 2000


def why_not_ranked(
    model: Model, scorer: Scorer, a: int, b: int, full: np.ndarray, *, new: bool = False
) -> dict[str, Any]:
    """Return the cause, and its figures.

    `full` marks those whom other lists have taken to the cap. A `new` list cannot be outdated.
    """
    graph, pair = scorer.graph, np.array([[a], [b]], np.int32)
    full = full & (graph.control is None or not graph.control[a])
    (weight,) = Discounts.of(graph).at(*pair)
    own = graph.discounts.take(graph.discounts.sources == a)
    rules = graph.rules.among(~full | (np.arange(graph.n) == b))
    rules = rules._replace(recipients=np.arange(graph.n) == a)

    def chosen(discounts: Edges) -> bool:
        return b in _list_of(model, scorer, replace(graph, rules=rules, discounts=discounts), a)

    good_enough = chosen(own.take(own.targets != b))
    if good_enough and full[b]:
        return {"cause": "cap", "cap": model.reranker.cap}
    if weight <= RESTING or (good_enough and weight < 1 and not chosen(own)):
        return {"cause": "rotation"}
    if good_enough and not new:
        return {"cause": "outdated"}
    (targets,), (scores,) = scorer.block(Quota.top(_MOST_CANDIDATES), pair[0])
    if not len(places := np.flatnonzero(targets == b)):
        return {"cause": "not_a_candidate"}
    ahead, (score,) = (
        np.count_nonzero(~full[targets[: places[0]]]),
        model.calibration(scores[places]),
    )
    return {"cause": "too_low", "rank_before": ahead + 1, "score": score}


def at_the_cap(model: Model, lists: Edges, a: int, n: int) -> np.ndarray:
    """Mark those who have no room left for the list of `a`."""
    cap = model.reranker.cap or n
    return np.bincount(lists.targets[lists.sources != a], minlength=n) >= cap


def _list_of(model: Model, scorer: Scorer, graph: Graph, a: int) -> np.ndarray:
    """Return the list of the graph's one recipient, among those whom its rules still allow."""
    quota, calibration = model.reranker.quota(graph), model.calibration
    pool = Pool(graph, *Candidates.empty(graph.n, quota))
    (targets,), (scores,) = scorer.block(quota, np.array([a], np.int32))
    pool.targets[a], pool.scores[a] = targets, calibration(scores)
    discounted(pool, scorer, quota, calibration)
    out = graph.allowed.shown[pool.targets[a]] < 0
    pool.targets[a, out], order = NOBODY, np.argsort(out, kind="stable")
    pool.targets[a], pool.scores[a] = pool.targets[a, order], pool.scores[a, order]
    return rank_in_full(pool, scorer, calibration, replace(model.reranker, cap=0)).lists.targets[a]
