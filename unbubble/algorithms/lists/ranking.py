"""Turn a pool into full lists: re-rank, pad the short ones, and note where each entry came from."""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.lists.calibration import Calibration
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.algorithms.predictors.base import Scorer
from unbubble.graph import Edges


class Ranked(NamedTuple):
    """All that is needed of a pool once it is ranked. The pool itself is several times larger."""

    lists: Lists
    padded: np.ndarray
    """True for each slot that no candidate filled."""
    places: np.ndarray
    """Each slot's place by score alone, from 1."""
    plain: Edges
    """What would have been suggested with fairness off."""


def rank_in_full(
    pool: Pool, scorer: Scorer, calibration: Calibration, reranker: Reranker
) -> Ranked:
    lists = reranker.rank(pool)
    padded = ~lists.filled
    lists = lists.padded(pool.graph, reranker.cap)
    padded &= lists.filled
    # Without re-ranking, the scores are still views of the pool's.
    lists = Lists(*(np.require(table, requirements="O") for table in lists))
    pairs = lists.pairs(padded)
    lists.scores[padded] = calibration(scorer.pairs(pairs.sources, pairs.targets))
    lists.fair_scores[padded] = reranker.fair_scores(pool, pairs, lists.scores[padded])
    rows = padded.any(axis=1)
    keys = np.where(lists.filled[rows], -lists.fair_scores[rows], 1)
    order = np.argsort(keys, axis=1, kind="stable")
    for table in (*lists, padded):
        table[rows] = np.take_along_axis(table[rows], order, axis=1)
    plain = pool.top(reranker.goal.k).padded(pool.graph, 0).pairs()
    return Ranked(lists, padded, pool.places(lists), plain)
