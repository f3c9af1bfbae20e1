"""Describe pairs to the network. Each group of features fills the next columns of a row."""

from enum import auto

import numpy as np

from unbubble.algorithms.predictors.learned.columns import Columns
from unbubble.algorithms.predictors.learned.context import Context, Peers
from unbubble.algorithms.predictors.learned.ego import FRIEND, MIXTURE, NEAREST, PATHS, Ego
from unbubble.algorithms.predictors.learned.temporal.history import History
from unbubble.algorithms.predictors.learned.temporal.walks import Walks, by_time, time_feature_count
from unbubble.graph.adjacency import Adjacency, row, slot_of
from unbubble.runtime.kernels import in_place
from unbubble.runtime.prefetch import prefetch


class Pair(Columns):
    """A_AT_B is the person's A, from their ego table, summed over the candidate's B."""

    COMMON_NEIGHBORS = auto()
    MIXTURE = auto()
    NEAREST = auto()
    PATHS_AT_FRIENDS = auto()
    MIXTURE_AT_FRIENDS = auto()
    MIXTURE_AT_CLOSE_FRIENDS = auto()
    FRIENDS_AT_NEAREST = auto()
    NEAREST_AT_NEAREST = auto()
    MIXTURE_AT_NEAREST = auto()
    PATHS_AT_NEAREST = auto()
    NEAREST_REVERSED = auto()
    RESOURCE_ALLOCATION = auto()
    MIXTURE_AT_COMMON = auto()
    VERY_NEAREST_AT_FRIENDS = auto()
    FRIENDS_AT_VERY_NEAREST = auto()


class PerLinkFeature(Columns):
    """A feature of links, summed over those to common neighbours."""

    MINE = auto()
    THEIRS = auto()
    PRODUCT = auto()
    DIRECT = auto()
    """That of the link between the two: where links have a direction, v may already point at u."""


class PerProperty(Columns):
    SAME = auto()
    GAP = auto()
    THEIRS_AMONG_MY_FRIENDS = auto()
    MINE_AMONG_THEIR_FRIENDS = auto()


_PAIR, _PER_LINK_FEATURE, _PER_PROPERTY = len(Pair), len(PerLinkFeature), len(PerProperty)
# Of someone with far more links than most, about this many are read, and the sums scaled up.
_SAMPLED_FRIENDS, _MANY_TIMES, _MANY = 64, 8, 128
# A search in a row takes as long as reading this many of its entries.
_SEARCH_STEPS = 30


def feature_count(context: Context, history: History | None) -> int:
    return (
        _PAIR
        + _PER_LINK_FEATURE * context.link_features.shape[1]
        + 2 * context.person_features.shape[1]
        + _PER_PROPERTY * len(context.peers.codes)
        + (time_feature_count(history) if history else 0)
    )


@in_place
def describe(
    context: Context,
    ego: Ego,
    walks: Walks | None,
    u: int,
    newcomer: bool,
    targets: np.ndarray,
    features: np.ndarray,
) -> None:
    """Write a row of features for each target, from the tables that were filled from u."""
    out, links, people = features[: len(targets)], context.link_features, context.person_features
    for i, v in enumerate(targets):
        prefetch(context.neighbors.indptr, v, v + 1)
        prefetch(context.nearest.people.indptr, v, v + 1)
        prefetch(people, v, v + 1)
        for k in range(out.shape[1]):
            out[i, k] = 0
    if not newcomer:
        _through_friends(context.neighbors, links, ego, u, targets, out)
        _through_nearest(
            context.nearest.people, context.nearest.weights, ego.table, u, targets, out
        )
    at = _PAIR + _PER_LINK_FEATURE * links.shape[1]
    for i, v in enumerate(targets):
        for k in range(people.shape[1]):
            out[i, at + 2 * k] = 0 if newcomer else people[u, k]
            out[i, at + 2 * k + 1] = people[v, k]
    at += 2 * people.shape[1]
    if len(context.peers.codes):
        _by_properties(context.neighbors, context.peers, ego.values, u, targets, out, at)
    at += _PER_PROPERTY * len(context.peers.codes)
    if walks is not None:
        by_time(context, walks, u, newcomer, targets, out, at)


@in_place
def _stride(neighbors: Adjacency, v: int) -> int:
    degree = neighbors.indptr[v + 1] - neighbors.indptr[v]
    many = max(_MANY, _MANY_TIMES * len(neighbors.indices) / len(neighbors.indptr))
    return degree // _SAMPLED_FRIENDS if degree > many else 1


@in_place
def _sharpened(weight: np.float32) -> np.float32:
    """Square a weight: one who is very like a person says more than many who are a little alike."""
    return (weight + abs(weight)) * np.float32(0.5) * weight


@in_place
def _through_friends(
    neighbors: Adjacency,
    links: np.ndarray,
    ego: Ego,
    u: int,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    (indptr, indices), table, shared, places = neighbors, ego.table, ego.shared, ego.places
    for i, v in enumerate(targets):
        soon = targets[min(i + 2, len(targets) - 1)]
        prefetch(indices, indptr[soon], indptr[soon + 1])
        prefetch(links, indptr[soon], indptr[soon + 1])
        stride, common = _stride(neighbors, v), 0
        paths = mixture = strong = closest = np.float32(0)
        slot, end = np.uint64(indptr[v]), np.uint64(indptr[v + 1])
        while slot < end:
            w = np.uint32(indices[slot])
            paths += table[w, PATHS]
            mixture += table[w, MIXTURE]
            strong += table[w, MIXTURE] * links[slot, 0]
            closest += _sharpened(table[w, NEAREST])
            shared[np.uint32(common)] = slot
            common += table[w, FRIEND] > 0
            slot += np.uint64(stride)
        if stride > 1:
            common = _common(neighbors, table, u, v, shared)
        out[i, Pair.COMMON_NEIGHBORS] = common
        out[i, Pair.PATHS_AT_FRIENDS] = paths * stride
        out[i, Pair.MIXTURE_AT_FRIENDS] = mixture * stride
        out[i, Pair.MIXTURE_AT_CLOSE_FRIENDS] = strong * stride
        out[i, Pair.VERY_NEAREST_AT_FRIENDS] = closest * stride
        for k in range(links.shape[1]):
            allocation = likely = mine = theirs = both = np.float32(0)
            for j in range(common):
                slot = np.uint64(shared[j])
                w = np.uint32(indices[slot])
                share = np.float32(1) / np.float32(indptr[w + 1] - indptr[w])
                own = links[np.uint64(indptr[u] + places[w]), k] * np.sqrt(share)
                allocation += share
                likely += table[w, MIXTURE]
                mine += own
                theirs += links[slot, k] * np.sqrt(share)
                both += own * links[slot, k]
            at = _PAIR + _PER_LINK_FEATURE * k
            out[i, Pair.RESOURCE_ALLOCATION] = allocation
            out[i, Pair.MIXTURE_AT_COMMON] = likely
            out[i, at + PerLinkFeature.MINE] = mine
            out[i, at + PerLinkFeature.THEIRS] = theirs
            out[i, at + PerLinkFeature.PRODUCT] = both
            if table[v, FRIEND] > 0:
                direct = links[indptr[u] + places[v], k]
                out[i, at + PerLinkFeature.DIRECT] = direct


@in_place
def _common(neighbors: Adjacency, table: np.ndarray, u: int, v: int, shared: np.ndarray) -> int:
    """Put the slots of v's row that hold friends of u into `shared`, and return how many."""
    (indptr, indices), common = neighbors, 0
    if indptr[v + 1] - indptr[v] < _SEARCH_STEPS * (indptr[u + 1] - indptr[u]):
        for slot in range(np.uint64(indptr[v]), np.uint64(indptr[v + 1])):
            if table[np.uint32(indices[slot]), FRIEND] > 0:
                shared[common] = slot
                common += 1
    else:
        for w in row(neighbors, u):
            shared[common] = slot_of(neighbors, v, w)
            common += shared[common] >= 0
    return common


@in_place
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
            to_friend = weight * table[s, FRIEND]
            friends += to_friend
            closest += _sharpened(to_friend)
            shared += weight * table[s, NEAREST]
            mixture += weight * table[s, MIXTURE]
            paths += weight * table[s, PATHS]
            if s == u:
                out[i, Pair.NEAREST_REVERSED] = weight
            slot += np.uint64(1)
        out[i, Pair.MIXTURE] = table[v, MIXTURE]
        out[i, Pair.NEAREST] = table[v, NEAREST]
        out[i, Pair.FRIENDS_AT_VERY_NEAREST] = closest
        out[i, Pair.FRIENDS_AT_NEAREST] = friends
        out[i, Pair.NEAREST_AT_NEAREST] = shared
        out[i, Pair.MIXTURE_AT_NEAREST] = mixture
        out[i, Pair.PATHS_AT_NEAREST] = paths


@in_place
def _by_properties(
    neighbors: Adjacency,
    peers: Peers,
    values: np.ndarray,
    u: int,
    targets: np.ndarray,
    out: np.ndarray,
    start: int,
) -> None:
    for p in range(len(peers.codes)):
        codes = peers.codes[p]
        own, at = codes[u], start + _PER_PROPERTY * p
        rarity = np.log(len(codes) / peers.counts[own]) + 1 if own >= 0 else 0.0
        for i, v in enumerate(targets):
            if own >= 0 and codes[v] >= 0:
                out[i, at + PerProperty.SAME] = rarity if own == codes[v] else -1
                out[i, at + PerProperty.GAP] = abs(peers.numbers[p, u] - peers.numbers[p, v])
            if codes[v] >= 0:
                share = values[codes[v]] / (len(row(neighbors, u)) + 1)
                out[i, at + PerProperty.THEIRS_AMONG_MY_FRIENDS] = share
            if own >= 0:
                friends = row(neighbors, v)[:: _stride(neighbors, v)]
                for w in friends:
                    share = (codes[w] == own and w != u) / (len(friends) + 1)
                    out[i, at + PerProperty.MINE_AMONG_THEIR_FRIENDS] += share
