"""Walks along recent links from one person, and the features of time.

A walk is a sum over paths from the person, of the product of one strength for each step. All walks
advance together, in the lanes of one vector.
"""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.predictors.learned.context import Context
from unbubble.algorithms.predictors.learned.temporal.history import (
    EXISTS,
    FRESH,
    LASTING,
    NEW,
    STRENGTHS,
    History,
    Source,
)
from unbubble.graph.adjacency import row
from unbubble.runtime.kernels import in_place
from unbubble.runtime.prefetch import prefetch
from unbubble.runtime.simd import LANES, add_scaled, dot, load, store, zeros

# A step may also go to one of someone's nearest neighbours, or a walk may end where it is.
_NEAREST, _STOP = STRENGTHS, STRENGTHS + 1
# Each walk's first two steps, its weight in choosing candidates, and the last steps with which it
# is a feature. There can be LANES of them.
_WALKS = (
    (EXISTS, EXISTS, 0, (_STOP, EXISTS, NEW)),
    (LASTING, LASTING, 0.1, (_STOP, EXISTS, LASTING, _NEAREST)),
    (NEW, NEW, 0.2, (_STOP, EXISTS, NEW, _NEAREST)),
    (FRESH, FRESH, 0.1, (_STOP, EXISTS, FRESH)),
    (NEW, EXISTS, 0, (_STOP, EXISTS, NEW)),
    (EXISTS, NEW, 0, (_STOP, EXISTS, NEW)),
    (_NEAREST, NEW, 1, (_STOP, EXISTS, NEW, _NEAREST)),
    (_NEAREST, FRESH, 0.5, (_STOP, EXISTS, FRESH, _NEAREST)),
    (LASTING, _STOP, 1, (_NEAREST,)),
    (NEW, _STOP, 1, (_STOP, _NEAREST)),
    (FRESH, _STOP, 1, (_STOP, _NEAREST)),
)
_STEPS = np.array([walk[:2] for walk in _WALKS])
_ROUGH_WEIGHTS = np.array([[w[2] for w in _WALKS] + [0] * (LANES - len(_WALKS))], np.float32)
_FEATURES = np.array([(last, lane) for lane, walk in enumerate(_WALKS) for last in walk[3]])


class Walks(NamedTuple):
    history: History
    places: np.ndarray
    """Each person's row of `table`. Row 0 stays empty, for all who were not reached."""
    reached: np.ndarray
    """Who has each row."""
    table: np.ndarray
    lanes: np.ndarray
    """Scratch, with a row for each kind of step."""

    @classmethod
    def blank(cls, context: Context, history: History) -> "Walks":
        n = len(context.degrees)
        links, nearest = (
            np.diff(rows.indptr).max() for rows in (history.recent, context.nearest.people)
        )
        most = min(n, (links + nearest) * (links + 1)) + 2
        table, lanes = (np.zeros((rows, LANES), np.float32) for rows in (most, _STOP + 1))
        return cls(history, np.zeros(n, np.int32), np.empty(most, np.int32), table, lanes)


def time_feature_count(history: History) -> int:
    return len(_FEATURES) + 2 * len(history.compared) + 1 + 2 * history.people.shape[1]


@in_place
def fill_walks(context: Context, walks: Walks, u: int) -> int:
    """Take the first two steps from u, and return how many rows of `table` are in use."""
    (indptr, partners), strengths = walks.history.recent, walks.history.strengths
    nearest, weights = context.nearest.people, context.nearest.weights
    places, reached, table = walks.places, walks.reached, walks.table
    onward, size, links = walks.lanes, 1, indptr[u + 1] - indptr[u]
    for k in range(len(onward)):
        store(onward, k, 0, zeros())
    for vias in (row(walks.history.recent, u), row(nearest, u)):
        for via in vias:
            prefetch(partners, indptr[via], indptr[via] + 1)
            prefetch(strengths, indptr[via], indptr[via] + 8)
    for step in range(links + nearest.indptr[u + 1] - nearest.indptr[u]):
        at = indptr[u] + step if step < links else nearest.indptr[u] + step - links
        via = partners[at] if step < links else nearest.indices[at]
        if step >= links and weights[at] <= 0:
            continue
        for lane in range(len(_STEPS)):
            first, second = _STEPS[lane, 0], _STEPS[lane, 1]
            if first == _NEAREST:
                onward[second, lane] = 0 if step < links else weights[at]
            else:
                onward[second, lane] = strengths[at, first] if step < links else 0
        size = _reach(places, reached, np.uint32(via), size)
        store(
            table,
            places[via],
            0,
            add_scaled(load(table, places[via], 0), load(onward, _STOP, 0), 1),
        )
        for slot in range(np.uint64(indptr[via]), np.uint64(indptr[via + 1])):
            w = np.uint32(partners[slot])
            if w != u:
                size = _reach(places, reached, w, size)
                total = load(table, places[w], 0)
                for k in range(STRENGTHS):
                    total = add_scaled(total, load(onward, k, 0), strengths[slot, k])
                store(table, places[w], 0, total)
    return size


@in_place
def _reach(places: np.ndarray, reached: np.ndarray, w: np.uint32, size: int) -> int:
    unseen = places[w] == 0
    reached[np.uint32(size)] = w
    places[w] += unseen * size
    return size + unseen


@in_place
def clear_walks(walks: Walks, size: int) -> None:
    for place in range(1, size):
        walks.places[walks.reached[place]] = 0
        store(walks.table, place, 0, zeros())


@in_place(fastmath=True)
def rough_score(walks: Walks, place: int) -> float:
    """Return how good a candidate the person with this row of the table looks."""
    score = dot(load(walks.table, place, 0), load(_ROUGH_WEIGHTS, 0, 0))
    return score * walks.history.appeal[Source.WALKS, np.uint32(walks.reached[place])]


@in_place(fastmath=True)
def by_time(
    context: Context,
    walks: Walks,
    u: int,
    newcomer: bool,
    targets: np.ndarray,
    out: np.ndarray,
    start: int,
) -> None:
    """Write the features of time into the columns from `start` on."""
    history, places, table = walks.history, walks.places, walks.table
    (indptr, partners), strengths = history.recent, history.strengths
    (starts, nearest), weights = context.nearest.people, context.nearest.weights
    people, compared, periods = history.people, history.compared, history.periods
    sums, count = walks.lanes, people.shape[1]
    gaps = start + len(_FEATURES) + 1
    mine, theirs = (
        np.uint64(gaps + 2 * len(compared)),
        np.uint64(gaps + 2 * len(compared) + count),
    )
    for v in targets:
        prefetch(indptr, v, v + 1)
    known = not newcomer and context.degrees[u] > 0
    for i, v in enumerate(targets):
        soon = targets[min(i + 2, len(targets) - 1)]
        prefetch(partners, indptr[soon], indptr[soon + 1])
        prefetch(strengths, indptr[soon], indptr[soon + 1])
        prefetch(people, soon, soon + 1)
        prefetch(periods, soon, soon + 1)
        for k in range(count):
            out[i, theirs + np.uint64(k)] = people[v, k]
        if not known:
            continue
        for k in range(count):
            out[i, mine + np.uint64(k)] = people[u, k]
        exists = lasting = new = fresh = alike = zeros()
        for slot in range(np.uint64(indptr[v]), np.uint64(indptr[v + 1])):
            lanes = load(table, places[np.uint32(partners[slot])], 0)
            exists = add_scaled(exists, lanes, strengths[slot, EXISTS])
            lasting = add_scaled(lasting, lanes, strengths[slot, LASTING])
            new = add_scaled(new, lanes, strengths[slot, NEW])
            fresh = add_scaled(fresh, lanes, strengths[slot, FRESH])
        for slot in range(np.uint64(starts[v]), np.uint64(starts[v + 1])):
            lanes = load(table, places[np.uint32(nearest[slot])], 0)
            alike = add_scaled(alike, lanes, max(weights[slot], np.float32(0)))
        store(sums, EXISTS, 0, exists)
        store(sums, LASTING, 0, lasting)
        store(sums, NEW, 0, new)
        store(sums, FRESH, 0, fresh)
        store(sums, _NEAREST, 0, alike)
        store(sums, _STOP, 0, load(table, places[v], 0))
        for k in range(len(_FEATURES)):
            out[i, start + k] = sums[_FEATURES[k, 0], _FEATURES[k, 1]]
        for k in range(len(compared)):
            gap = abs(people[u, compared[k, 0]] - people[v, compared[k, 1]])
            out[i, gaps + 2 * k] = gap
            out[i, gaps + 2 * k + 1] = np.float32(1) / (gap + np.float32(0.001))
        out[i, gaps - 1] = dot(load(periods, u, 0), load(periods, v, 0))
