"""Describe pairs to the network, from each candidate's friends and nearest neighbours."""

import numpy as np

from unbubble.algorithms.predictors.learned.context import Context, Peers
from unbubble.algorithms.predictors.learned.view import MIXTURE, NEAREST, PATHS, PLACE, View
from unbubble.graph.adjacency import Adjacency, row, slot_of
from unbubble.runtime.kernels import kernel
from unbubble.runtime.prefetch import prefetch

_PAIR_FEATURES, _PER_SIGNAL, _PER_PROPERTY = 15, 4, 4
# Of someone with far more links than most, about this many are read, and the sums scaled up.
_SAMPLED_FRIENDS, _MANY_TIMES, _MANY = 64, 8, 128


def feature_count(context: Context) -> int:
    return (
        _PAIR_FEATURES
        + 2 * context.traits.shape[1]
        + _PER_SIGNAL * context.signals.shape[1]
        + _PER_PROPERTY * len(context.peers.codes)
    )


@kernel
def describe(
    context: Context, view: View, u: int, size: int, targets: np.ndarray, features: np.ndarray
) -> None:
    """Write a row of features for each target, given u's view, which is empty for a newcomer."""
    out, table, traits = features[: len(targets)], view.table, context.traits
    out.fill(0)
    if size:
        _through_friends(context.neighbors, context.signals, table, view.shared, u, targets, out)
        _through_nearest(context.nearest.people, context.nearest.weights, table, u, targets, out)
    at = _PAIR_FEATURES + _PER_SIGNAL * context.signals.shape[1]
    for i, v in enumerate(targets):
        for k in range(traits.shape[1]):
            out[i, at + 2 * k], out[i, at + 2 * k + 1] = traits[u, k] if size else 0, traits[v, k]
    if len(context.peers.codes):
        at += 2 * traits.shape[1]
        _by_properties(context.neighbors, context.peers, view.values, u, targets, out[:, at:])


@kernel(inline="always")
def _stride(neighbors: Adjacency, v: int) -> int:
    degree = neighbors.indptr[v + 1] - neighbors.indptr[v]
    many = max(_MANY, _MANY_TIMES * len(neighbors.indices) / len(neighbors.indptr))
    return degree // _SAMPLED_FRIENDS if degree > many else 1


@kernel(inline="always")
def _sharpened(weight: np.float32) -> np.float32:
    """Square a weight: one who is very like a person says more than many who are a little alike."""
    return max(weight, np.float32(0)) * weight


@kernel(fastmath=True)
def _through_friends(
    neighbors: Adjacency,
    signals: np.ndarray,
    table: np.ndarray,
    shared: np.ndarray,
    u: int,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    indptr, indices = neighbors
    for i, v in enumerate(targets):
        soon = targets[min(i + 2, len(targets) - 1)]
        prefetch(indices, indptr[soon], indptr[soon + 1])
        prefetch(signals, indptr[soon], indptr[soon + 1])
        stride, common = _stride(neighbors, v), 0
        paths = mixture = strong = closest = np.float32(0)
        slot, end = np.uint64(indptr[v]), np.uint64(indptr[v + 1])
        while slot < end:
            w = np.uint32(indices[slot])
            paths += table[w, PATHS]
            mixture += table[w, MIXTURE]
            strong += table[w, MIXTURE] * signals[slot, 0]
            closest += _sharpened(table[w, NEAREST])
            shared[np.uint32(common)] = slot
            common += table[w, PLACE] > 0
            slot += np.uint64(stride)
        if stride > 1:
            common = _common_by_search(neighbors, u, v, shared)
        out[i, 0], out[i, 3] = common, paths * stride
        out[i, 4], out[i, 5] = mixture * stride, strong * stride
        out[i, 13] = closest * stride
        for k in range(signals.shape[1]):
            allocation = likely = mine = theirs = both = np.float32(0)
            for j in range(common):
                slot = np.uint64(shared[j])
                w = np.uint32(indices[slot])
                share = np.float32(1) / np.float32(indptr[w + 1] - indptr[w])
                own = signals[np.uint64(indptr[u] + int(table[w, PLACE]) - 1), k] * np.sqrt(share)
                allocation += share
                likely += table[w, MIXTURE]
                mine += own
                theirs += signals[slot, k] * np.sqrt(share)
                both += own * signals[slot, k]
            at = _PAIR_FEATURES + _PER_SIGNAL * k
            out[i, 11], out[i, 12] = allocation, likely
            out[i, at], out[i, at + 1], out[i, at + 2] = mine, theirs, both
            # Where links have a direction, v may already point at u.
            if table[v, PLACE] > 0:
                out[i, at + 3] = signals[indptr[u] + int(table[v, PLACE]) - 1, k]


@kernel
def _common_by_search(neighbors: Adjacency, u: int, v: int, shared: np.ndarray) -> int:
    """Put the slots of v's row that hold friends of u into `shared`, and return how many."""
    common = 0
    for mine in range(neighbors.indptr[u], neighbors.indptr[u + 1]):
        shared[common] = slot_of(neighbors, v, neighbors.indices[mine])
        common += shared[common] >= 0
    return common


@kernel(fastmath=True)
def _through_nearest(
    nearest: Adjacency,
    weights: np.ndarray,
    table: np.ndarray,
    u: int,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    indptr, indices = nearest
    for i, v in enumerate(targets):
        soon = targets[min(i + 2, len(targets) - 1)]
        prefetch(indices, indptr[soon], indptr[soon + 1])
        prefetch(weights, indptr[soon], indptr[soon + 1])
        friends = closest = shared = mixture = paths = np.float32(0)
        slot, end = np.uint64(indptr[v]), np.uint64(indptr[v + 1])
        while slot < end:
            s, weight = np.uint32(indices[slot]), weights[slot]
            friends += weight * min(table[s, PLACE], np.float32(1))
            closest += _sharpened(weight) * min(table[s, PLACE], np.float32(1))
            shared += weight * table[s, NEAREST]
            mixture += weight * table[s, MIXTURE]
            paths += weight * table[s, PATHS]
            if s == u:
                out[i, 10] = weight
            slot += np.uint64(1)
        out[i, 1], out[i, 2], out[i, 14] = table[v, MIXTURE], table[v, NEAREST], closest
        out[i, 6], out[i, 7], out[i, 8], out[i, 9] = friends, shared, mixture, paths


@kernel
def _by_properties(
    neighbors: Adjacency,
    peers: Peers,
    values: np.ndarray,
    u: int,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    for p, codes in enumerate(peers.codes):
        own, at = codes[u], _PER_PROPERTY * p
        rarity = np.log(len(codes) / len(row(peers.members, own))) + 1 if own >= 0 else 0.0
        for i, v in enumerate(targets):
            if own >= 0 and codes[v] >= 0:
                out[i, at] = rarity if own == codes[v] else -1
                out[i, at + 1] = abs(peers.numbers[p, u] - peers.numbers[p, v])
            if codes[v] >= 0:
                out[i, at + 2] = values[codes[v]] / (len(row(neighbors, u)) + 1)
            if own >= 0:
                friends = row(neighbors, v)[:: _stride(neighbors, v)]
                for w in friends:
                    out[i, at + 3] += (codes[w] == own and w != u) / (len(friends) + 1)
