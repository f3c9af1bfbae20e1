"""Fill short lists with well-connected people, so that newcomers get suggestions too."""

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.predictors.attachment import by_popularity
from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, has
from unbubble.runtime.kernels import kernel


def pad(graph: Graph, targets: np.ndarray, cap: int) -> np.ndarray:
    """Return the lists filled up, keeping to the cap on exposure unless that leaves one short."""
    padded = targets.copy()
    if (targets[:, -1] == NOBODY).any():
        order = by_popularity(graph)
        if cap:
            shown = np.bincount(targets[targets != NOBODY], minlength=graph.n)
            _fill(padded, graph.blocked, order, cap - shown)
        _fill(padded, graph.blocked, order, np.full(graph.n, graph.n))
    return padded


@kernel
def _fill(targets: np.ndarray, blocked: Adjacency, order: np.ndarray, room: np.ndarray) -> None:
    n, k = targets.shape
    # A linked list over `order`, from which people drop as they run out of room.
    following = np.arange(n + 1)
    for u in range(n):
        size, before = 0, 0
        while size < k and targets[u, size] != NOBODY:
            size += 1
        while size < k and following[before] < n:
            at = following[before]
            v = order[at]
            if room[v] <= 0:
                following[before] = following[at + 1]
                continue
            if v != u and v not in targets[u, :size] and not has(blocked, u, v):
                targets[u, size] = v
                size += 1
                room[v] -= 1
            before = at + 1
