"""A person's view of the graph, spread over a scratch table, and the candidates that it offers."""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY, Quota, keep_candidates
from unbubble.algorithms.predictors.learned.context import Context
from unbubble.algorithms.predictors.learned.nearest import HUB_DEGREE, SELF_WEIGHT
from unbubble.graph.adjacency import row
from unbubble.runtime.kernels import kernel

# Columns of the scratch table: resource allocation from the person, the mixture of their nearest
# neighbours, the weight of each of those, and for each friend 1 + the friend's place in their row.
PATHS, MIXTURE, NEAREST, PLACE = range(4)
_TOUCHED = np.float32(1e-20)
_POPULAR, _PEERS, _FEW_FRIENDS = 4, 8, 4


class View(NamedTuple):
    table: np.ndarray
    touched: np.ndarray
    hints: np.ndarray
    shared: np.ndarray
    values: np.ndarray
    """How many of the person's friends have each value of each property."""

    @classmethod
    def blank(cls, context: Context) -> "View":
        n = len(context.degrees)
        return cls(
            np.zeros((n, 4), np.float32),
            np.empty(n + 1, np.int32),
            np.empty(n),
            np.empty(context.degrees.max() + 1, np.int64),
            np.zeros(len(context.peers.members.indptr), np.float32),
        )


def shortlist_width(context: Context, shortlist: Quota) -> int:
    """Return the most candidates that `propose` can give."""
    return shortlist.width + _POPULAR + 3 * _PEERS * len(context.peers.codes)


@kernel(fastmath=True)
def look_from(context: Context, view: View, u: int, newcomer: bool) -> int:
    """Spread u's view over the table, and return how many people it touches.

    As a `newcomer`, u is taken to have no links: that is how the model learns to serve those.
    """
    table, touched, size = view.table, view.touched, 0
    if newcomer:
        return 0
    table[u, PATHS], touched[0], size = _TOUCHED, u, 1
    friends = row(context.neighbors, u)
    for place, w in enumerate(friends):
        table[w, PATHS], table[w, PLACE], touched[size] = _TOUCHED, place + 1, w
        size += 1
        for p in range(len(context.peers.codes)):
            view.values[context.peers.codes[p, w]] += 1
    for w in friends:
        if context.degrees[w] <= HUB_DEGREE:
            share = np.float32(1 / context.degrees[w])
            for v in row(context.neighbors, w).view(np.uint32):
                touched[np.uint32(size)] = v
                size += table[v, PATHS] == 0
                table[v, PATHS] += share
    for slot in range(context.nearest.people.indptr[u], context.nearest.people.indptr[u + 1]):
        s, weight = context.nearest.people.indices[slot], context.nearest.weights[slot]
        if s != u:
            table[s, NEAREST] = weight
            table[s, MIXTURE] += SELF_WEIGHT * weight
            for v in row(context.neighbors, s).view(np.uint32):
                touched[np.uint32(size)] = v
                size += table[v, PATHS] == 0
                table[v, PATHS] += _TOUCHED
                table[v, MIXTURE] += weight
    return size


@kernel
def look_away(context: Context, view: View, u: int, size: int) -> None:
    for v in view.touched[:size].view(np.uint32):
        for column in range(4):
            view.table[v, column] = 0
    for codes in context.peers.codes:
        for w in row(context.neighbors, u):
            view.values[codes[w]] = 0


@kernel
def propose(
    context: Context, view: View, shortlist: Quota, u: int, size: int, chosen: np.ndarray
) -> int:
    """Fill `chosen` with distinct, allowed candidates, and return how many there are.

    They are the likeliest by the mixture (three steps out) and by shared friends, a few of the
    best connected overall, and a few who share a property with u.
    """
    table, pool, hints = view.table, view.touched[:size], view.hints[:size]
    barred = row(context.blocked, u)[: len(table) if size else 0]
    # A negative PATHS marks someone as not available, until the sign is turned back.
    _mark(table, barred)
    _mark(table, np.full(1, u, np.int32))
    for j in range(size):
        v = np.uint32(pool[j])
        hint = 1 + max(table[v, MIXTURE] + 0.2 * table[v, PATHS], -0.9)
        hints[j] = hint if table[v, PATHS] > 0 else -1
    chosen.fill(NOBODY)
    keep_candidates(shortlist, u, pool, hints, chosen, np.empty(len(chosen)))
    count = np.count_nonzero(chosen != NOBODY)
    _mark(table, chosen[:count])
    few = context.degrees[u] <= _FEW_FRIENDS or size == 0
    for codes in context.peers.codes:
        if codes[u] >= 0:
            peers = row(context.peers.members, codes[u])
            count = _add(table, peers, _PEERS * (3 if few else 1), chosen, count)
    count = _add(table, context.popular, max(_POPULAR, shortlist.best // 2 - count), chosen, count)
    for marked in (barred, chosen[:count], np.full(1, u, np.int32)):
        for w in marked:
            table[w, PATHS] = 0 if table[w, PATHS] == -np.inf else -table[w, PATHS]
    return count


@kernel
def _mark(table: np.ndarray, people: np.ndarray) -> None:
    for v in people:
        table[v, PATHS] = -table[v, PATHS] if table[v, PATHS] > 0 else -np.inf


@kernel
def _add(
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
