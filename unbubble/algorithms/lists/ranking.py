"""Turn a pool into full lists: re-rank, pad the short ones, and note where each entry came from."""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.lists.calibration import Calibration
from unbubble.algorithms.lists.discounts import Discounts
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.algorithms.predictors.base import Scorer
from unbubble.graph import Edges, Graph


class Ranked(NamedTuple):
    """All that is needed of a pool once it is ranked. The pool itself is several times larger."""

    lists: Lists
    padded: np.ndarray
    """True for each slot that no candidate filled."""
    places: np.ndarray
    """Each slot's place with fairness off, from 1."""
    plain: Edges
    """What would have been suggested with fairness off."""


def rank_in_full(
    pool: Pool, scorer: Scorer, calibration: Calibration, reranker: Reranker
) -> Ranked:
    graph, top = pool.graph, pool.top(reranker.goal.k)
    plain = top.padded(graph, 0)
    control = np.flatnonzero([] if graph.control is None else graph.control)
    lists = reranker.rank(pool.pinned(control, plain.targets[control]) if len(control) else pool)
    vars(pool).pop("costs", None)  # They are a sixth of a run's memory, and have served.
    # Without re-ranking, the tables are still views of the pool's.
    lists = Lists(*(np.require(table, requirements="O") for table in lists))
    padded = ~lists.filled
    padded[control] = ~top.filled[control]
    for table, without_fairness in zip(lists, plain, strict=True):
        table[control] = without_fairness[control]
    lists = lists.padded(graph, reranker.cap)
    padded &= lists.filled
    _undo_discounts(graph, lists, lists.filled & ~padded)
    pairs = lists.pairs(padded)
    lists.scores[padded] = calibration(scorer.pairs(pairs.sources, pairs.targets))
    lists.fair_scores[padded] = fair_scores(pool, reranker, pairs, lists.scores[padded])
    rows = padded.any(axis=1)
    keys = np.where(lists.filled[rows], -lists.fair_scores[rows], 1)
    order = np.argsort(keys, axis=1, kind="stable")
    for table in (*lists, padded):
        table[rows] = np.take_along_axis(table[rows], order, axis=1)
    return Ranked(lists, padded, pool.places(lists), plain.pairs())


def score_lists(
    targets: np.ndarray, pool: Pool, scorer: Scorer, calibration: Calibration, reranker: Reranker
) -> tuple[Lists, np.ndarray]:
    """Score any lists as they are, and mark the slots that name no candidate."""
    lists = Lists(targets, np.zeros(targets.shape), np.zeros(targets.shape))
    filled, outside = lists.filled, lists.filled
    for place, column in enumerate(targets.T):
        people, found = np.nonzero((pool.targets == column[:, None]) & filled[:, place, None])
        lists.scores[people, place], outside[people, place] = pool.scores[people, found], False
    _undo_discounts(pool.graph, lists, filled & ~outside)
    lists.scores[outside] = calibration(scorer.pairs(*lists.pairs(outside)[:2]))
    lists.fair_scores[filled] = fair_scores(pool, reranker, lists.pairs(), lists.scores[filled])
    return lists, outside


def fair_scores(pool: Pool, reranker: Reranker, pairs: Edges, chances: np.ndarray) -> np.ndarray:
    """Return the fair score of any pairs: discounted, and with no penalty in the control group."""
    graph, fair = pool.graph, reranker.fair_scores(pool, pairs, chances)
    if graph.control is not None:
        fair = np.where(graph.control[pairs.sources], chances, fair)
    return fair * Discounts.of(graph).at(*pairs[:2])


def _undo_discounts(graph: Graph, lists: Lists, slots: np.ndarray) -> None:
    """Turn scores that came from a pool back into chances."""
    if graph.discounts.size:
        lists.scores[slots] /= Discounts.of(graph).at(*lists.pairs(slots)[:2])
