"""Give everyone their best k candidates while nobody appears in more than `cap` lists.

This is deferred acceptance: people ask for their candidates from the best down, and someone who
is asked too often stays in the lists that score them highest. Both sides order pairs by the same
number, so the result is unique, and equals taking all pairs greedily from the highest down.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.holdout.sample import cap_in_sample
from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.runtime.blocks import map_rows
from unbubble.runtime.kernels import in_place, kernel
from unbubble.runtime.prefetch import prefetch

_BEND = 0.01


class _Terms(NamedTuple):
    """What fair scores are made of. Working one out again is cheaper than storing them all."""

    targets: np.ndarray
    scores: np.ndarray
    costs: np.ndarray
    strengths: np.ndarray


class _Requests(NamedTuple):
    """Person u makes requests u * k to u * k + k - 1. One that is refused asks someone else."""

    places: np.ndarray
    """The place in its person's preferences that each request has got to."""
    earlier: np.ndarray
    """The request that reached the same candidate before it."""
    values: np.ndarray
    holders: np.ndarray
    """With `values`, a heap of `cap` requests for each person who is asked too often."""


def match(
    pool: Pool,
    k: int,
    cap: int,
    strengths: np.ndarray | None = None,
    costs: np.ndarray | None = None,
) -> Lists:
    """Rank by score * worth(strengths . costs). Strengths have the pool's rows; cap 0 is none."""
    n, width = pool.targets.shape
    if strengths is None:
        terms = _Terms(pool.targets, pool.scores, np.empty((n, 0, width), "f4"), np.empty((n, 0)))
    else:
        terms = _Terms(pool.targets, pool.scores, pool.costs if costs is None else costs, strengths)
    column = np.int8 if width < 2**7 else np.int16
    (order,) = map_rows(partial(_preferences, terms, column(NOBODY)), np.arange(n), local=True)
    if cap:
        number = np.int32 if n * k < 2**31 else np.int64
        requests = _Requests(*(np.empty(n * k, kind) for kind in (column, number, "f8", number)))
        turns = pool.graph.locality_order if pool.sample is None else np.arange(n, dtype=np.int32)
        people = pool.graph.n
        _keep_matched(terms, requests, order, turns, people, k, cap_in_sample(cap, n / people))
        del requests
    return Lists(*map_rows(partial(_gather, terms, order, k), np.arange(n), local=True))


@kernel
def worth(penalty: np.ndarray) -> np.ndarray:
    """Return 1 - penalty, bent so that it nears 0 without reaching it. It takes scalars too."""
    rest = 1 - penalty
    return (rest + np.sqrt(rest * rest + _BEND)) / (1 + np.sqrt(1 + _BEND))


@in_place
def _fair_score(
    scores: np.ndarray, costs: np.ndarray, strengths: np.ndarray, u: int, j: int
) -> float:
    penalty = 0.0
    for a in range(costs.shape[1]):
        penalty += strengths[u, a] * costs[u, a, j]
    return scores[u, j] * worth(penalty)


@kernel
def _preferences(terms: _Terms, nobody: np.integer, people: np.ndarray) -> tuple[np.ndarray]:
    """Return the columns of each person's candidates, from the best fair score down."""
    targets, scores, costs, strengths = terms
    width = targets.shape[1]
    fair, order = np.empty(width), np.full((len(people), width), nobody)
    for i, u in enumerate(people):
        for j in range(width):
            if targets[u, j] == NOBODY:
                break
            value, at = _fair_score(scores, costs, strengths, u, j), j
            # Candidates arrive with ties in key order, and equal values keep that order.
            while at > 0 and fair[at - 1] < value:
                fair[at], order[i, at] = fair[at - 1], order[i, at - 1]
                at -= 1
            fair[at], order[i, at] = value, j
    return (order,)


@kernel
def _keep_matched(
    terms: _Terms,
    requests: _Requests,
    order: np.ndarray,
    turns: np.ndarray,
    people: int,
    k: int,
    cap: int,
) -> None:
    """Blank out of `order` every pair that the cap refuses."""
    n, width = order.shape
    targets, scores, costs, strengths = terms
    places, earlier, values, holders = requests
    # `head` is a person's latest request; once they have had too many, the start of their heap.
    head, taken = np.empty(people, np.int64), np.zeros(people, np.int32)
    asked, used = np.zeros(n, np.int16), 0
    for turn in range(n):
        soon = turns[min(turn + 3, n - 1)]
        prefetch(order, soon, soon + 1)
        prefetch(targets, soon, soon + 1)
        for own in range(k):
            u = turns[turn]
            request = u * k + own
            while asked[u] < width and order[u, asked[u]] != NOBODY:
                places[request] = asked[u]
                j = order[u, asked[u]]
                asked[u] += 1
                v = targets[u, j]
                if taken[v] < cap:
                    earlier[request], head[v] = head[v], request
                    taken[v] += 1
                    break
                if taken[v] == cap:
                    _make_heap(terms, requests, order, head[v], used, k, cap)
                    head[v], taken[v] = used, cap + 1
                    used += cap
                first, value = head[v], _fair_score(scores, costs, strengths, u, j)
                worst = holders[first]
                if _worse(values[first], worst, value, request):
                    _sink(values, holders, first, cap, 0, value, request)
                    request, u = worst, worst // k
                order[u, places[request]] = NOBODY
    for u in range(n):
        order[u, asked[u] :] = NOBODY


@in_place
def _make_heap(
    terms: _Terms, requests: _Requests, order: np.ndarray, latest: int, first: int, k: int, cap: int
) -> None:
    _, scores, costs, strengths = terms
    places, earlier, values, holders = requests
    for at in range(cap - 1, -1, -1):
        u = latest // k
        value = _fair_score(scores, costs, strengths, u, order[u, places[latest]])
        _sink(values, holders, first, cap, at, value, latest)
        latest = earlier[latest]


@in_place
def _worse(value: float, request: int, other_value: float, other: int) -> bool:
    return (value < other_value) | ((value == other_value) & (request > other))


@in_place
def _sink(
    values: np.ndarray,
    holders: np.ndarray,
    first: int,
    size: int,
    at: int,
    value: float,
    request: int,
) -> None:
    """Put a request at this place of the heap that starts at `first`, and under any worse ones."""
    while 2 * at + 1 < size:
        child = first + 2 * at + 1
        sibling = min(child + 1, first + size - 1)
        child += _worse(values[sibling], holders[sibling], values[child], holders[child])
        if not _worse(values[child], holders[child], value, request):
            break
        values[first + at], holders[first + at] = values[child], holders[child]
        at = child - first
    values[first + at], holders[first + at] = value, request


@kernel
def _gather(
    terms: _Terms, order: np.ndarray, k: int, people: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    (targets, scores, costs, strengths), shape = terms, (len(people), k)
    chosen = np.full(shape, NOBODY, np.int32)
    chances, fair = np.zeros(shape, scores.dtype), np.zeros(shape, scores.dtype)
    for i, u in enumerate(people):
        size = 0
        for place in range(order.shape[1]):
            j = order[u, place]
            if j != NOBODY:
                chosen[i, size], chances[i, size] = targets[u, j], scores[u, j]
                fair[i, size] = _fair_score(scores, costs, strengths, u, j)
                size += 1
                if size == k:
                    break
    return chosen, chances, fair
