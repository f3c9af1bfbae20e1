"""Give people with discounts the candidates that are best once those are applied.

Each is scored again, with a quota that is wider by their number of discounts, and cut back to the
usual width. So a pool is no larger for rotation, and nobody else's row depends on it.
"""

from functools import partial

import numpy as np

from unbubble.algorithms.lists.calibration import Calibration
from unbubble.algorithms.lists.candidates import NOBODY, Candidates, Quota, keep_candidates
from unbubble.algorithms.lists.discounts import SUNK, Discounts, weight_of
from unbubble.algorithms.lists.pool import Pool
from unbubble.algorithms.predictors.base import Scorer
from unbubble.runtime.blocks import map_blocks
from unbubble.runtime.kernels import in_place

# People whose extra room is the same multiple of this are scored together.
_STEP = 20


def discounted(pool: Pool, scorer: Scorer, quota: Quota, calibration: Calibration) -> Pool:
    """Apply the graph's discounts to a new pool, in place."""
    if pool.graph.discounts.size:
        discounts, order = Discounts.of(pool.graph), pool.graph.locality_order
        people = order[np.diff(discounts.rows.indptr)[order] > 0]
        work = partial(_candidates, scorer, quota, calibration, discounts)
        pool.targets[people], pool.scores[people] = map_blocks(work, people)
    return pool


def _candidates(
    scorer: Scorer, quota: Quota, calibration: Calibration, discounts: Discounts, people: np.ndarray
) -> Candidates:
    kept, starts = Candidates.empty(len(people), quota), discounts.rows.indptr
    rooms = -((starts[people] - starts[people + 1]) // _STEP) * _STEP
    (least,) = calibration(np.zeros(1))
    for room in np.unique(rooms).tolist():
        rows = np.flatnonzero(rooms == room)
        wider = quota._replace(best=quota.best + room, outside=quota.outside + room // 2)
        targets, scores = scorer.block(wider, people[rows])
        _cut(Candidates(targets, calibration(scores)), discounts, least, quota, people, rows, kept)
    return kept


@in_place
def _cut(
    found: Candidates,
    discounts: Discounts,
    least: float,
    quota: Quota,
    people: np.ndarray,
    rows: np.ndarray,
    kept: Candidates,
) -> None:
    """Fill these rows of `kept`. Whoever has sunk under the `least` chance yields to padding."""
    for i, at in enumerate(rows):
        u, targets, scores = people[at], found.targets[i], found.scores[i]
        size = 0
        while size < len(targets) and targets[size] != NOBODY:
            weight = weight_of(discounts, u, targets[size])
            score = scores[size] * weight
            scores[size] = -1 if weight < SUNK and score < least else score
            size += 1
        keep_candidates(quota, u, targets[:size], scores[:size], kept.targets[at], kept.scores[at])
