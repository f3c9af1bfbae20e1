"""Fill short lists, so that newcomers get suggestions too.

First come those whom signals and memberships offer, then active or well-connected people.
Those who have sunk by rotation come last, the least discounted first.
"""

from weakref import WeakKeyDictionary

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.discounts import SUNK, Discounts, weight_of
from unbubble.algorithms.lists.starters import Starters, find_starters
from unbubble.algorithms.predictors.affinity.base import popularity
from unbubble.graph import Graph
from unbubble.graph.activity import highest_first
from unbubble.graph.adjacency import Adjacency
from unbubble.graph.rules import NO_LIST, Allowed, is_allowed
from unbubble.graph.tables import tally
from unbubble.runtime.kernels import in_place, kernel


def pad(graph: Graph, targets: np.ndarray, cap: int) -> np.ndarray:
    """Return the lists filled up, keeping to the cap on exposure unless that leaves one short."""
    padded, allowed = targets.copy(), graph.allowed
    if ((targets[:, -1] == NOBODY) & (allowed.sees != NO_LIST)).any():
        starters, ranked = _starters(graph, targets.shape[1]), _padding_order(graph)
        rooms, discounts = [np.full(graph.n, graph.n)], Discounts.of(graph)
        if cap:
            rooms.insert(0, cap - tally(targets[targets != NOBODY], graph.n))
        for room in rooms:
            if len(starters.people):
                _fill_from(padded, starters, discounts, room)
            links = np.empty(len(ranked.indices) + len(ranked.indptr), np.int64)
            _fill(padded, allowed, ranked, discounts, room, links)
            if graph.discounts.size:
                _fill_with(padded, allowed, *_sunk(graph, padded), room)
    return padded


_ranked: WeakKeyDictionary[Graph, Adjacency] = WeakKeyDictionary()
_offers: WeakKeyDictionary[Graph, dict[int, Starters]] = WeakKeyDictionary()


def _starters(graph: Graph, k: int) -> Starters:
    found = _offers.setdefault(graph, {})
    if k not in found:
        found[k] = find_starters(graph, k)
    return found[k]


def _padding_order(graph: Graph) -> Adjacency:
    """Return each partition's people in the order of padding. Tuning asks many times over."""
    if graph not in _ranked:
        _ranked[graph] = graph.allowed.by_partition(highest_first(popularity(graph)))
    return _ranked[graph]


def _sunk(graph: Graph, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the discounted pairs of those whose lists are short, the least discounted first."""
    pairs = graph.discounts.take((targets[:, -1] == NOBODY)[graph.discounts.sources])
    assert pairs.weights is not None
    return pairs.take(np.argsort(-pairs.weights, kind="stable"))[:2]


@kernel
def _fill_from(
    targets: np.ndarray, starters: Starters, discounts: Discounts, room: np.ndarray
) -> None:
    for i, u in enumerate(starters.people):
        size = np.count_nonzero(targets[u] != NOBODY)
        for v in starters.offered[i]:
            if size == targets.shape[1]:
                break
            if v == NOBODY or weight_of(discounts, u, v) < SUNK:
                continue
            if room[v] > 0 and v not in targets[u, :size]:
                targets[u, size] = v
                size += 1
                room[v] -= 1


@in_place
def _fill(
    targets: np.ndarray,
    allowed: Allowed,
    ranked: Adjacency,
    discounts: Discounts,
    room: np.ndarray,
    following: np.ndarray,
) -> None:
    (n, k), (starts, order) = targets.shape, ranked
    # A linked list over each row of `ranked`, from which people drop as they run out of room.
    # Entry `at` of partition p's row has its link at at + p + 1, after the row's own first link.
    for p in range(len(starts) - 1):
        for at in range(starts[p], starts[p + 1] + 1):
            following[at + p] = at
    for u in range(n):
        p, size = allowed.sees[u], 0
        if p == NO_LIST:
            continue
        while size < k and targets[u, size] != NOBODY:
            size += 1
        before = starts[p] + p
        while size < k and following[before] < starts[p + 1]:
            at = following[before]
            v = order[at]
            if room[v] <= 0:
                following[before] = following[at + p + 1]
                continue
            fresh = v not in targets[u, :size] and weight_of(discounts, u, v) >= SUNK
            if fresh and is_allowed(allowed, u, v):
                targets[u, size] = v
                size += 1
                room[v] -= 1
            before = at + p + 1


@kernel
def _fill_with(
    targets: np.ndarray, allowed: Allowed, people: np.ndarray, others: np.ndarray, room: np.ndarray
) -> None:
    for e, u in enumerate(people):
        v, size = others[e], 0
        if targets[u, -1] == NOBODY and room[v] > 0 and is_allowed(allowed, u, v):
            while targets[u, size] != NOBODY and targets[u, size] != v:
                size += 1
            if targets[u, size] == NOBODY:
                targets[u, size] = v
                room[v] -= 1
