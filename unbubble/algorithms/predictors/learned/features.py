"""Propose candidates for a person, and describe each pair to the network.

A person's view of the graph is first spread over a scratch table, with a row for everyone. Each
candidate is then described in one pass over their friends and one over their kin.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from unbubble.algorithms.predictors.learned.context import Context
from unbubble.algorithms.predictors.learned.kin import HUB_DEGREE, SELF_WEIGHT
from unbubble.algorithms.sieve import NOBODY, Sieve, sift
from unbubble.graph import row

# Columns of the scratch table: resource allocation from the person, their kin's mixture, the weight
# of each of their kin, and for each friend 1 + the friend's place in their row.
_PATHS, _MIXTURE, _KIN, _PLACE = range(4)
_TOUCHED = np.float32(1e-20)
_PAIR_FEATURES, _PER_SIGNAL, _PER_PROPERTY = 13, 4, 4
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


def feature_count(context: Context) -> int:
    return (
        _PAIR_FEATURES
        + 2 * context.traits.shape[1]
        + _PER_SIGNAL * context.signals.shape[1]
        + _PER_PROPERTY * len(context.peers.codes)
    )


def shortlist_width(context: Context, shortlist: Sieve) -> int:
    """Return the most candidates that `propose` can give."""
    return shortlist.width + _POPULAR + 3 * _PEERS * len(context.peers.codes)


@njit(cache=True, nogil=True, fastmath=True)
def look_from(context: Context, view: View, u: int, newcomer: bool) -> int:
    """Spread u's view over the table, and return how many people it touches.

    As a `newcomer`, u is taken to have no links: that is how the model learns to serve those.
    """
    table, touched, size = view.table, view.touched, 0
    if newcomer:
        return 0
    table[u, _PATHS], touched[0], size = _TOUCHED, u, 1
    friends = row(context.neighbors, u)
    for place, w in enumerate(friends):
        table[w, _PATHS], table[w, _PLACE], touched[size] = _TOUCHED, place + 1, w
        size += 1
        for p in range(len(context.peers.codes)):
            view.values[context.peers.codes[p, w]] += 1
    for w in friends:
        if context.degrees[w] <= HUB_DEGREE:
            share = np.float32(1 / context.degrees[w])
            for v in row(context.neighbors, w).view(np.uint32):
                touched[np.uint32(size)] = v
                size += table[v, _PATHS] == 0
                table[v, _PATHS] += share
    for slot in range(context.kin.people.indptr[u], context.kin.people.indptr[u + 1]):
        s, weight = context.kin.people.indices[slot], context.kin.weights[slot]
        if s != u:
            table[s, _KIN] = weight
            table[s, _MIXTURE] += SELF_WEIGHT * weight
            for v in row(context.neighbors, s).view(np.uint32):
                touched[np.uint32(size)] = v
                size += table[v, _PATHS] == 0
                table[v, _PATHS] += _TOUCHED
                table[v, _MIXTURE] += weight
    return size


@njit(cache=True, nogil=True)
def look_away(context: Context, view: View, u: int, size: int) -> None:
    for v in view.touched[:size].view(np.uint32):
        for column in range(4):
            view.table[v, column] = 0
    for codes in context.peers.codes:
        for w in row(context.neighbors, u):
            view.values[codes[w]] = 0


@njit(cache=True, nogil=True)
def propose(
    context: Context, view: View, shortlist: Sieve, u: int, size: int, chosen: np.ndarray
) -> int:
    """Fill `chosen` with distinct, allowed candidates, and return how many there are.

    They are the likeliest by the mixture (three steps out) and by shared friends, a few of the
    best connected overall, and a few who share a property with u.
    """
    table, pool, hints = view.table, view.touched[:size], view.hints[:size]
    barred = row(context.blocked, u)[: len(table) if size else 0]
    # A negative _PATHS marks someone as not available, until the sign is turned back.
    _mark(table, barred)
    _mark(table, np.full(1, u, np.int32))
    for j in range(size):
        v = np.uint32(pool[j])
        hint = 1 + max(table[v, _MIXTURE] + 0.2 * table[v, _PATHS], -0.9)
        hints[j] = hint if table[v, _PATHS] > 0 else -1
    chosen[:] = NOBODY
    sift(shortlist, u, pool, hints, chosen, np.empty(len(chosen)))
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
            table[w, _PATHS] = 0 if table[w, _PATHS] == -np.inf else -table[w, _PATHS]
    return count


@njit(cache=True, nogil=True)
def _mark(table: np.ndarray, people: np.ndarray) -> None:
    for v in people:
        table[v, _PATHS] = -table[v, _PATHS] if table[v, _PATHS] > 0 else -np.inf


@njit(cache=True, nogil=True)
def _add(
    table: np.ndarray, offered: np.ndarray, wanted: int, chosen: np.ndarray, count: int
) -> int:
    start = count
    for v in offered:
        if count == start + wanted:
            break
        if table[v, _PATHS] >= 0:
            chosen[count] = v
            count += 1
    _mark(table, chosen[start:count])
    return count


@njit(cache=True, nogil=True, fastmath=True)
def describe(
    context: Context, view: View, u: int, size: int, targets: np.ndarray, features: np.ndarray
) -> None:
    """Write a row of features for each target, given u's view."""
    for i in range(len(targets)):
        _describe(context, view, u, size == 0, targets[i], features[i])


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _describe(
    context: Context, view: View, u: int, newcomer: bool, v: int, out: np.ndarray
) -> None:
    table, neighbors, signals, kin = view.table, context.neighbors, context.signals, context.kin
    first, last = neighbors.indptr[v], neighbors.indptr[v + 1]
    # A hub is read in part, and the sums scaled up.
    stop = min(last, first + HUB_DEGREE)
    scale = np.float32((last - first) / max(stop - first, 1))
    paths = mixture = strong = np.float32(0)
    common = 0
    for slot in range(np.uint64(first), np.uint64(stop)):
        w = np.uint32(neighbors.indices[slot])
        guess = table[w, _MIXTURE]
        paths += table[w, _PATHS]
        mixture += guess
        strong += guess * signals[slot, 0]
        view.shared[np.uint32(common)] = slot
        common += table[w, _PLACE] > 0
    back = kin_shared = kin_mixture = kin_paths = chosen_by = np.float32(0)
    for slot in range(np.uint64(kin.people.indptr[v]), np.uint64(kin.people.indptr[v + 1])):
        s, weight = np.uint32(kin.people.indices[slot]), kin.weights[slot]
        back += weight * min(table[s, _PLACE], np.float32(1))
        kin_shared += weight * table[s, _KIN]
        kin_mixture += weight * table[s, _MIXTURE]
        kin_paths += weight * table[s, _PATHS]
        chosen_by += weight * (s == u)
    out[:] = 0
    out[0], out[1], out[2] = common * scale, table[v, _MIXTURE], table[v, _KIN]
    out[3], out[4], out[5] = paths * scale, mixture * scale, strong * scale
    out[6], out[7], out[8], out[9] = back, kin_shared, kin_mixture, kin_paths
    out[10] = 0 if newcomer else chosen_by
    at = _PAIR_FEATURES
    for slot in view.shared[:common]:
        w = neighbors.indices[slot]
        mine = neighbors.indptr[u] + int(table[w, _PLACE]) - 1
        share = scale / np.float32(context.degrees[w])
        out[11] += share
        out[12] += scale * table[w, _MIXTURE]
        share = np.sqrt(share * scale)
        for k in range(signals.shape[1]):
            out[at + _PER_SIGNAL * k] += share * signals[mine, k]
            out[at + _PER_SIGNAL * k + 1] += share * signals[slot, k]
            out[at + _PER_SIGNAL * k + 2] += share * signals[mine, k] * signals[slot, k]
    for k in range(signals.shape[1]):
        # Where links have a direction, v may already point at u.
        if table[v, _PLACE] > 0:
            out[at + 3] = signals[neighbors.indptr[u] + int(table[v, _PLACE]) - 1, k]
        at += _PER_SIGNAL
    for k in range(context.traits.shape[1]):
        out[at], out[at + 1] = 0 if newcomer else context.traits[u, k], context.traits[v, k]
        at += 2
    peers = context.peers
    for p in range(len(peers.codes)):
        own, theirs = peers.codes[p, u], peers.codes[p, v]
        if own >= 0 and theirs >= 0:
            rarity = np.log(len(table) / len(row(peers.members, own))) + 1
            out[at] = rarity if own == theirs else -1
            out[at + 1] = abs(peers.numbers[p, u] - peers.numbers[p, v])
        if theirs >= 0:
            out[at + 2] = view.values[theirs] / (context.degrees[u] + 1)
        if own >= 0:
            for w in neighbors.indices[first:stop]:
                out[at + 3] += (peers.codes[p, w] == own and w != u) / (stop - first + 1)
        at += _PER_PROPERTY
