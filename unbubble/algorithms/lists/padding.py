"""Fill short lists with active or well-connected people, so that newcomers get suggestions too."""

from weakref import WeakKeyDictionary

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.graph import Graph
from unbubble.graph.activity import activity, by_popularity, highest_first
from unbubble.graph.adjacency import Adjacency
from unbubble.graph.rules import NO_LIST, Allowed, is_allowed
from unbubble.runtime.kernels import kernel


def pad(graph: Graph, targets: np.ndarray, cap: int) -> np.ndarray:
    """Return the lists filled up, keeping to the cap on exposure unless that leaves one short."""
    padded, allowed = targets.copy(), graph.allowed
    if ((targets[:, -1] == NOBODY) & (allowed.sees != NO_LIST)).any():
        ranked = _padding_order(graph)
        if cap:
            shown = np.bincount(targets[targets != NOBODY], minlength=graph.n)
            _fill(padded, allowed, ranked, cap - shown)
        _fill(padded, allowed, ranked, np.full(graph.n, graph.n))
    return padded


_ranked: WeakKeyDictionary[Graph, Adjacency] = WeakKeyDictionary()


def _padding_order(graph: Graph) -> Adjacency:
    """Return each partition's people in the order of padding. Tuning asks many times over."""
    if graph not in _ranked:
        order = by_popularity(graph) if graph.events is None else highest_first(activity(graph))
        _ranked[graph] = graph.allowed.by_partition(order)
    return _ranked[graph]


@kernel
def _fill(targets: np.ndarray, allowed: Allowed, ranked: Adjacency, room: np.ndarray) -> None:
    (n, k), (starts, order) = targets.shape, ranked
    # A linked list over each row of `ranked`, from which people drop as they run out of room.
    # Entry `at` of partition p's row has its link at at + p + 1, after the row's own first link.
    following = np.empty(len(order) + len(starts) - 1, np.int64)
    for p in range(len(starts) - 1):
        following[starts[p] + p : starts[p + 1] + p + 1] = np.arange(starts[p], starts[p + 1] + 1)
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
            if v not in targets[u, :size] and is_allowed(allowed, u, v):
                targets[u, size] = v
                size += 1
                room[v] -= 1
            before = at + p + 1
