"""Give everyone their best k candidates while nobody appears in more than `cap` lists.

This is deferred acceptance: people ask for their candidates from the best down, and someone who
is asked too often stays in the lists that score them highest. Both sides order pairs by the same
number, so the result is unique, and equals taking all pairs greedily from the highest down.
"""

import numpy as np
from numba import njit

from unbubble.algorithms.blocks import map_rows
from unbubble.algorithms.lists import Lists, Pool
from unbubble.algorithms.sieve import NOBODY

_BEND = 0.01


def match(pool: Pool, strengths: np.ndarray, k: int, cap: int) -> Lists:
    """Rank by score * worth(strengths . costs). Strengths have a row a person; cap 0 is none."""
    everyone, costs = np.arange(pool.graph.n), pool.costs

    def preferences(people: np.ndarray) -> tuple[np.ndarray, ...]:
        return _preferences(pool.targets, pool.scores, costs, strengths, people)

    fair, order = map_rows(preferences, everyone, local=True)
    if cap:
        _keep_matched(pool.targets, fair, order, k, cap)
    return Lists(*_gather(pool.targets, pool.scores, fair, order, k))


@njit(cache=True, nogil=True)
def worth(penalty: np.ndarray) -> np.ndarray:
    """Return 1 - penalty, bent so that it nears 0 without reaching it. It takes scalars too."""
    rest = 1 - penalty
    return (rest + np.sqrt(rest * rest + _BEND)) / (1 + np.sqrt(1 + _BEND))


@njit(cache=True, nogil=True)
def _preferences(
    targets: np.ndarray,
    scores: np.ndarray,
    costs: np.ndarray,
    strengths: np.ndarray,
    people: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each person's fair scores from the best down, and the column that each came from."""
    shape = (len(people), targets.shape[1])
    fair, order = np.zeros(shape), np.full(shape, NOBODY, np.int16)
    for i, u in enumerate(people):
        for j in range(shape[1]):
            v, penalty, at = targets[u, j], 0.0, j
            if v == NOBODY:
                break
            for a in range(costs.shape[1]):
                penalty += strengths[u, a] * costs[u, a, j]
            value = scores[u, j] * worth(penalty)
            # Candidates arrive with ties in key order, and equal values keep that order.
            while at > 0 and fair[i, at - 1] < value:
                fair[i, at], order[i, at] = fair[i, at - 1], order[i, at - 1]
                at -= 1
            fair[i, at], order[i, at] = value, j
    return fair, order


@njit(cache=True, nogil=True)
def _keep_matched(
    targets: np.ndarray, fair: np.ndarray, order: np.ndarray, k: int, cap: int
) -> None:
    """Blank out of `order` every pair that the cap refuses."""
    n, width = order.shape
    seats = np.zeros(n + 1, np.int64)
    for v in targets.ravel():
        seats[v + 1] += 1
    seats[0] = 0
    for v in range(n):
        # Someone wanted no more than `cap` times refuses nobody, and needs no seats.
        seats[v + 1] = seats[v] + (cap if seats[v + 1] > cap else 0)
    slots, values = np.empty(seats[n], np.int64), np.empty(seats[n])
    taken, asked = np.zeros(n, np.int32), np.zeros(n, np.int16)
    for request in range(n * k):
        u = request // k
        while asked[u] < width and order[u, asked[u]] != NOBODY:
            place = asked[u]
            asked[u] += 1
            v, value, slot = targets[u, order[u, place]], fair[u, place], u * width + place
            first = seats[v]
            if first == seats[v + 1]:
                break
            if taken[v] < cap:
                taken[v] += 1
                _heap_push(values, slots, first, taken[v] - 1, value, slot)
                break
            if _worse(values[first], slots[first], value, slot):
                slot = _heap_replace(values, slots, first, cap, value, slot)
            u = slot // width
            order[u, slot - u * width] = NOBODY
    for u in range(n):
        order[u, asked[u] :] = NOBODY


@njit(cache=True, nogil=True, inline="always")
def _worse(value: float, slot: int, other_value: float, other_slot: int) -> bool:
    return value < other_value or (value == other_value and slot > other_slot)


@njit(cache=True, nogil=True, inline="always")
def _heap_push(
    values: np.ndarray, slots: np.ndarray, first: int, at: int, value: float, slot: int
) -> None:
    while at > 0:
        parent = first + (at - 1) // 2
        if not _worse(value, slot, values[parent], slots[parent]):
            break
        values[first + at], slots[first + at] = values[parent], slots[parent]
        at = parent - first
    values[first + at], slots[first + at] = value, slot


@njit(cache=True, nogil=True, inline="always")
def _heap_replace(
    values: np.ndarray, slots: np.ndarray, first: int, size: int, value: float, slot: int
) -> int:
    """Put a pair in place of the worst one, and return the worst one's slot."""
    worst, at = slots[first], first
    while 2 * (at - first) + 1 < size:
        child = 2 * at - first + 1
        other = child + 1
        if other < first + size and _worse(
            values[other], slots[other], values[child], slots[child]
        ):
            child = other
        if not _worse(values[child], slots[child], value, slot):
            break
        values[at], slots[at] = values[child], slots[child]
        at = child
    values[at], slots[at] = value, slot
    return worst


@njit(cache=True, nogil=True)
def _gather(
    targets: np.ndarray, scores: np.ndarray, fair: np.ndarray, order: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    shape = (len(order), k)
    chosen, chances, fairs = np.full(shape, NOBODY, np.int32), np.zeros(shape), np.zeros(shape)
    for u in range(len(order)):
        size = 0
        for place in range(order.shape[1]):
            j = order[u, place]
            if j != NOBODY and size < k:
                chosen[u, size], chances[u, size] = targets[u, j], scores[u, j]
                fairs[u, size] = fair[u, place]
                size += 1
    return chosen, chances, fairs
