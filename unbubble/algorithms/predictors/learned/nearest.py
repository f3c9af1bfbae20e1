"""Explain each person's friends as a mixture of the friends of their nearest neighbours.

With B = A + 3 I, person u's weights w solve the ridge regression

    minimise |B_u - sum_s w_s B_s|^2 + sum_s penalty_s w_s^2     over u's nearest neighbours s

and the mixture, read at a stranger v, predicts the link (u, v). Over all people at once this is
EASE (Steck 2019), a dense inverse. Here each person has a small problem of their own, with about
as many nearest neighbours as friends, solved by a few sweeps of coordinate descent. The 3 I lets a
friendship count as evidence beside shared friends, and the penalty grows with degree.

The cost is that of walking all two-step paths a few times. Hubs are neither walked nor chosen.
Whoever has more paths than the graph has people is quicker served by a pass over everyone than by
noting whom the paths reach.
"""

from enum import auto
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import best_of
from unbubble.algorithms.predictors.learned.columns import Columns
from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, add_to_row, row
from unbubble.runtime.blocks import each_block
from unbubble.runtime.kernels import in_place
from unbubble.runtime.prefetch import prefetch

SELF_WEIGHT = 3.0
HUB_DEGREE = 1_000
_FEWEST_NEAREST, _MOST_NEAREST, _SWEEPS = 8, 96, 3
_PEOPLE_AT_EASE, _MOST_EFFORT = 45_000, 3


class Fit(Columns):
    """What a person's own regression says of them."""

    DEGREE = auto()
    SHARED_FRIENDS = auto()
    """The mean number that they share with a friend."""
    EXPLAINED = auto()
    BEST_PREDICTION = auto()
    PREDICTIONS_CUBED = auto()


_FIT_COLUMNS = len(Fit)


class Nearest(NamedTuple):
    people: Adjacency
    """Each person's nearest neighbours, unordered. Spare slots hold the person, with weight 0."""
    weights: np.ndarray
    ties: np.ndarray
    """For each slot of `graph.neighbors`, the overlap of the two ends' friends."""
    fits: np.ndarray
    """(people, Fit)"""


def find_nearest(graph: Graph) -> Nearest:
    degrees, order, solved = graph.degrees, graph.locality_order, graph.degrees > 0
    if graph.whole:
        scored = (graph.allowed.sees >= 0) | (graph.allowed.shown >= 0)
        order, solved = order[scored[order]], solved & scored
    wanted = np.minimum(_FEWEST_NEAREST + (degrees + typical_degree(graph)) / 2, _MOST_NEAREST)
    sizes = (_effort(graph) * wanted * solved).astype(np.int32)
    diagonal = (degrees + SELF_WEIGHT**2 + penalties(graph)).astype(np.float32)
    work = partial(_solved, graph.neighbors, degrees, sizes, diagonal)
    starts, indptr = np.append(0, np.cumsum(sizes)), graph.neighbors.indptr
    nearest = Nearest(
        Adjacency(starts, np.empty(starts[-1], np.int32)),
        np.empty(starts[-1], np.float32),
        np.zeros(indptr[-1], np.float32),
        np.zeros((graph.n, _FIT_COLUMNS), np.float32),
    )
    wholes = ((nearest.people.indices, starts), (nearest.weights, starts), (nearest.ties, indptr))
    for people, (*parts, fits) in each_block(work, order):
        nearest.fits[people] = fits
        for part, (whole, places) in zip(parts, wholes, strict=True):
            _put_rows(part.view(np.int32), people, Adjacency(places, whole.view(np.int32)))
    return nearest


def penalties(graph: Graph) -> np.ndarray:
    return (1 + _effort(graph)) / 2 * np.sqrt(graph.degrees * typical_degree(graph))


def typical_degree(graph: Graph) -> float:
    if graph.whole:
        return graph.whole.typical_degree
    return np.minimum(graph.degrees, HUB_DEGREE).sum() / max(np.count_nonzero(graph.degrees), 1)


def _effort(graph: Graph) -> float:
    """Return a multiple for their number: more are better, and a small graph can afford them."""
    return min(max(_PEOPLE_AT_EASE / graph.population, 1), _MOST_EFFORT)


@in_place
def _put_rows(rows: np.ndarray, people: np.ndarray, whole: Adjacency) -> None:
    at = 0
    for u in people:
        for slot in range(whole.indptr[u], whole.indptr[u + 1]):
            whole.indices[slot] = rows[at]
            at += 1


class _Scratch(NamedTuple):
    totals: np.ndarray
    """0 for everyone, between one person and the next."""
    pool: np.ndarray
    likeness: np.ndarray
    best: np.ndarray


def _solved(
    neighbors: Adjacency,
    degrees: np.ndarray,
    sizes: np.ndarray,
    diagonal: np.ndarray,
    people: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """Return the columns of `Nearest`, with only these people's rows."""
    n, own = len(degrees), sizes[people]
    starts = np.append(0, np.cumsum(own))
    found = Nearest(
        Adjacency(starts, np.repeat(people, own)),
        np.zeros(starts[-1], np.float32),
        np.empty(degrees[people].sum(), np.float32),
        np.zeros((len(people), _FIT_COLUMNS), np.float32),
    )
    scratch = _Scratch(
        np.zeros(n, np.float32),
        np.empty(n + 1, np.int32),
        np.empty(n),
        np.empty(own.max(initial=0)),
    )
    _solve(neighbors, degrees, diagonal, people, scratch, found)
    return found.people.indices, *found[1:]


@in_place
def _solve(
    neighbors: Adjacency,
    degrees: np.ndarray,
    diagonal: np.ndarray,
    people: np.ndarray,
    scratch: _Scratch,
    found: Nearest,
) -> None:
    totals, pool, likeness, best = scratch
    (starts, all_nearest), slot = found.people, 0
    for i in range(len(people)):
        u, fit = people[i], found.fits[i]
        friends = row(neighbors, u)
        if not len(friends):
            continue
        size = _count_shared(neighbors, degrees, u, totals, pool)
        triangles = 0.0
        for w in friends:
            shared = totals[w] - 2 * SELF_WEIGHT
            found.ties[slot] = (shared + 0.5) / np.sqrt(np.float64(len(friends)) * degrees[w])
            triangles += shared
            slot += 1
        totals[u] = 0
        if size == len(totals):
            for v in range(size):
                pool[v], likeness[v] = v, _likeness(totals[v], diagonal[v], degrees[v])
                totals[v] = 0
        else:
            for j in range(size):
                s = np.uint32(pool[j])
                likeness[j], totals[s] = _likeness(totals[s], diagonal[s], degrees[s]), 0
        nearest = all_nearest[starts[i] : starts[i + 1]]
        nearest = nearest[: best_of(pool[:size], likeness[:size], nearest, best)]
        # From here on `totals` is the residual: u's row, less the mixture.
        totals[u] = SELF_WEIGHT
        add_to_row(neighbors, u, np.float32(1), totals)
        _descend(neighbors, diagonal, nearest, found.weights[starts[i] :], totals)
        unexplained = totals[u] = np.float32(0)
        for w in friends:
            unexplained += totals[w]
            totals[w] = 0
        _sum_up(neighbors, nearest, size == len(totals), totals, fit)
        fit[Fit.DEGREE], fit[Fit.SHARED_FRIENDS] = len(friends), triangles / len(friends)
        fit[Fit.EXPLAINED] = 1 - unexplained / len(friends)


@in_place
def _count_shared(
    neighbors: Adjacency, degrees: np.ndarray, u: int, totals: np.ndarray, pool: np.ndarray
) -> int:
    """Put B_u . B_s into `totals`. Return how many are in the pool, or else everyone's number."""
    indptr, indices = neighbors
    friends = row(neighbors, u)
    totals[u], size, paths = 1, len(friends), 0
    for j in range(size):
        w = pool[j] = friends[j]
        totals[w] = 2 * SELF_WEIGHT
        paths += degrees[w] * (degrees[w] <= HUB_DEGREE)
        prefetch(indices, indptr[w], indptr[w] + 1)
    for w in friends:
        if degrees[w] > HUB_DEGREE:
            continue
        if 4 * paths > len(totals):
            add_to_row(neighbors, w, np.float32(1), totals)
            size = len(totals)
        else:
            for slot in range(np.uint64(indptr[w]), np.uint64(indptr[w + 1])):
                v = pool[np.uint32(size)] = np.uint32(indices[slot])
                size += totals[v] == 0
                totals[v] += np.float32(1)
    return size


@in_place
def _likeness(shared: np.float32, diagonal: np.float32, degree: int) -> np.float32:
    return shared * shared / diagonal if (shared > 0) & (degree <= HUB_DEGREE) else np.float32(-1)


@in_place
def _descend(
    neighbors: Adjacency,
    diagonal: np.ndarray,
    nearest: np.ndarray,
    weights: np.ndarray,
    residual: np.ndarray,
) -> None:
    own = np.float32(SELF_WEIGHT)
    for sweep in range(_SWEEPS):
        # A full first step would give the first of them what the later ones should share.
        pace = np.float32(0.4 if sweep == 0 else 0.8)
        for j in range(len(nearest)):
            s, soon = nearest[j], nearest[min(j + 2, len(nearest) - 1)]
            if sweep == 0:
                prefetch(neighbors.indices, neighbors.indptr[soon], neighbors.indptr[soon + 1])
            friends = row(neighbors, s)
            penalty = diagonal[s] - np.float32(len(friends)) - own * own
            pull = own * residual[s] - penalty * weights[j]
            change = (pull + _sum_at(residual, friends)) * (pace / diagonal[s])
            weights[j] += change
            residual[s] -= own * change
            add_to_row(neighbors, s, -change, residual)


@in_place
def _sum_at(values: np.ndarray, people: np.ndarray) -> np.float32:
    """Keep four sums, so that no addition waits for the last. Vector gathers are slower."""
    a = b = c = d = np.float32(0)
    whole = len(people) // 4
    for j in range(whole):
        at = np.uint64(4 * j)
        a += values[np.uint32(people[at])]
        b += values[np.uint32(people[at + np.uint64(1)])]
        c += values[np.uint32(people[at + np.uint64(2)])]
        d += values[np.uint32(people[at + np.uint64(3)])]
    for j in range(4 * whole, len(people)):
        a += values[np.uint32(people[j])]
    return (a + b) + (c + d)


@in_place(fastmath=True)
def _sum_up(
    neighbors: Adjacency, nearest: np.ndarray, everyone: bool, residual: np.ndarray, fit: np.ndarray
) -> None:
    """Describe what the mixture predicts for strangers, and clear the residual."""
    best, cubed = np.int32(0), np.float32(0)
    if everyone:
        for v in range(len(residual)):
            best, cubed = _with_guess(best, cubed, residual[v])
            residual[v] = 0
    else:
        for s in nearest:
            for slot in range(neighbors.indptr[s] - 1, neighbors.indptr[s + 1]):
                w = np.uint32(s if slot < neighbors.indptr[s] else neighbors.indices[slot])
                best, cubed = _with_guess(best, cubed, residual[w])
                residual[w] = 0
    fit[Fit.BEST_PREDICTION], fit[Fit.PREDICTIONS_CUBED] = np.int32(best).view(np.float32), cubed


@in_place(fastmath=True)
def _with_guess(best: np.int32, cubed: np.float32, residual: np.float32) -> tuple[Any, Any]:
    """Floats from 0 up are in the order of their bits, and only a maximum of those vectorises."""
    guess = np.float32(0.5) * (abs(residual) - residual)
    return max(best, np.float32(guess).view(np.int32)), cubed + guess * guess * guess
