"""Choose whom the network scores for a person: a shortlist, by scores that cost little."""

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY, Quota, bar_ineligible, keep_candidates
from unbubble.algorithms.predictors.learned.context import Context
from unbubble.algorithms.predictors.learned.ego import COLUMNS, MIXTURE, PATHS, Ego
from unbubble.algorithms.predictors.learned.temporal.history import History, Source
from unbubble.algorithms.predictors.learned.temporal.walks import Walks, rough_score
from unbubble.graph.adjacency import row
from unbubble.runtime.kernels import in_place

_POPULAR, _PEERS, _FEW_FRIENDS = 4, 8, 4


def shortlist_width(context: Context, history: History | None, shortlist: Quota) -> int:
    """Return the most candidates that `propose` can give."""
    width = shortlist.width + _POPULAR + 3 * _PEERS * len(context.peers.codes)
    return width + (history.most_candidates + shortlist.width if history else 0)


@in_place
def propose(
    context: Context,
    ego: Ego,
    walks: Walks | None,
    shortlist: Quota,
    u: int,
    sizes: tuple[int, int],
    chosen: np.ndarray,
) -> int:
    """Fill `chosen` with distinct, allowed candidates, and return how many there are.

    They are the likeliest by the mixture (three steps out) and by shared friends, a few who share a
    property with u, and a few of the most popular. With time, they are also the likeliest by recent
    links, and many more of the popular, who are then those most active of late.
    """
    allowed, table, size = context.allowed, ego.table, sizes[0]
    barred = row(allowed.blocked, u)[: len(table) if size else 0]
    _mark(table, barred)
    table[u, PATHS], own = -np.inf, table[u, PATHS]
    for j in range(len(chosen)):
        chosen[j] = NOBODY
    pool, scores = ego.touched[:size], ego.scores
    if size == len(table):
        for v in range(size):
            scores[v] = _promise(ego.cells, walks, v)
    else:
        for j in range(size):
            scores[j] = _promise(ego.cells, walks, np.uint32(pool[j]))
    bar_ineligible(allowed, u, pool, scores)
    best, popular = shortlist.best, _POPULAR
    if walks is not None:
        best = max(best, walks.history.quotas[u, Source.MIXTURE])
    count = _add_best(ego, pool, shortlist, best, u, chosen, 0)
    if walks is not None:
        pool, quotas = walks.reached[1 : sizes[1]], walks.history.quotas[u]
        for j in range(len(pool)):
            scores[j] = rough_score(walks, j + 1) if table[pool[j], PATHS] >= 0 else -1
        bar_ineligible(allowed, u, pool, scores)
        best, before = quotas[Source.WALKS], count
        count = _add_best(ego, pool, shortlist, best, u, chosen, count)
        popular = quotas[Source.ACTIVITY] + max(best - (count - before), 0)
    few = context.degrees[u] <= _FEW_FRIENDS or size == 0
    for p in range(len(context.peers.rows)):
        if context.peers.rows[p, u] >= 0:
            peers = row(context.peers.members, context.peers.rows[p, u])
            count = _add_first(table, peers, _PEERS * (3 if few else 1), chosen, count)
    popular = max(popular, shortlist.best // 2 - count)
    count = _add_first(table, row(context.popular, allowed.sees[u]), popular, chosen, count)
    _unmark(table, barred)
    _unmark(table, chosen[:count])
    table[u, PATHS] = own
    return count


@in_place(forceinline=True)
def _promise(cells: np.ndarray, walks: Walks | None, v: int) -> float:
    """Score by the mixture, or give -1 if v is marked or not reached, without a branch."""
    paths = cells[np.uint64(COLUMNS * v + PATHS)]
    score = cells[np.uint64(COLUMNS * v + MIXTURE)] + 0.2 * paths
    if walks is not None:
        score *= walks.history.appeal[Source.MIXTURE, v]
    return (2 + (score if score > -0.9 else -0.9)) * (paths > 0) - 1


@in_place
def _mark(table: np.ndarray, people: np.ndarray) -> None:
    """Mark people as not available, by a negative PATHS, until the sign is turned back."""
    for v in people:
        table[v, PATHS] = -table[v, PATHS] if table[v, PATHS] > 0 else -np.inf


@in_place
def _unmark(table: np.ndarray, people: np.ndarray) -> None:
    for v in people:
        table[v, PATHS] = 0 if table[v, PATHS] == -np.inf else -table[v, PATHS]


@in_place
def _add_best(
    ego: Ego, pool: np.ndarray, shortlist: Quota, best: int, u: int, chosen: np.ndarray, count: int
) -> int:
    quota = Quota(best, shortlist.outside, shortlist.strata, shortlist.seen)
    added, found = chosen[count : count + best + quota.outside * len(quota.strata)], 0
    # Those kept have their scores after the pool's.
    keep_candidates(quota, u, pool, ego.scores[: len(pool)], added, ego.scores[len(pool) :])
    for v in added:
        found += v != NOBODY
    _mark(ego.table, added[:found])
    return count + found


@in_place
def _add_first(
    table: np.ndarray, offered: np.ndarray, wanted: int, chosen: np.ndarray, count: int
) -> int:
    start = count
    for v in offered:
        if count == start + wanted:
            break
        if table[v, PATHS] >= 0:
            chosen[count] = v
            count += 1
    _mark(table, chosen[start:count])
    return count
