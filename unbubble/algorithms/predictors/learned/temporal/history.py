"""Everything about a graph's past that the features of time read, worked out once."""

from enum import auto
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.predictors.learned.columns import Columns
from unbubble.algorithms.predictors.learned.temporal.people import periods_of, person_features
from unbubble.algorithms.predictors.learned.temporal.timeline import FIRST, Timeline, timeline_of
from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency
from unbubble.runtime.kernels import kernel

EXISTS, LASTING, NEW, FRESH = range(4)
"""A link's strengths: 1; its events, fading slowly; its first event; its events, fading fast."""
STRENGTHS = 4
_LASTING_SCALE, _NEW_SCALE, _FRESH_SCALE = 0.3, 0.08, 0.015
_PEOPLE_AT_EASE, _MOST_EFFORT = 200_000, 4
_RECENT_LINKS = 24
# A person gets a multiple of each source's usual number of candidates: the more active, the more.
_USUAL_CANDIDATES, _MOST_TIMES = (8, 16, 12), 10
# Where the most active few have far less than this share of all activity, trying them seldom pays.
_MOST_ACTIVE, _CONCENTRATED, _WHERE_SPREAD_OUT = 50, 0.1, (9, 8, 2)
_APPEAL_POWERS = (0.25, 0.75)
# Whom to try as candidates is decided by this sum of their features.
_ACTIVITY = {
    "links started, 0.05": 0.3,
    "links received, 0.05": 0.3,
    "links started, 0.01": 0.7,
    "links received, 0.01": 0.7,
    "sessions, 0.025": 1,
    "degree": 1e-6,
}
# Each gives a feature: the gap between the first, of the person, and the second, of a candidate.
_COMPARED = (
    ("first event", "first event"),
    ("last event", "last event"),
    ("partners' first event", "partners' first event"),
    ("partners' first event", "first event"),
    ("first event", "partners' first event"),
    ("partners' degree", "partners' degree"),
    ("partners' degree", "degree"),
    ("degree", "partners' degree"),
)


class Source(Columns):
    """Where candidates come from."""

    MIXTURE = auto()
    WALKS = auto()
    ACTIVITY = auto()


class History(NamedTuple):
    recent: Adjacency
    """Each person's latest partners, newest first. Their number is bounded, even for a hub."""
    strengths: np.ndarray
    """(slots of `recent`, STRENGTHS), each over the fourth roots of its two ends' totals."""
    people: np.ndarray
    """(people, features)"""
    compared: np.ndarray
    """Pairs of columns of `people`."""
    periods: np.ndarray
    activity: np.ndarray
    appeal: np.ndarray
    """(2, people): what favours a candidate among those equally near, by MIXTURE and by WALKS."""
    quotas: np.ndarray
    """(people, Source): how many candidates to take."""
    most_candidates: int


def effort(graph: Graph) -> float:
    """Return a multiple for links, candidates and networks: a small graph can afford more."""
    return min(max(_PEOPLE_AT_EASE / graph.population, 1), _MOST_EFFORT)


def history_of(graph: Graph) -> tuple[History, np.ndarray]:
    """Return a graph's history, and the LASTING strength of each slot of `graph.neighbors`."""
    timeline = timeline_of(graph)
    starts = np.append(0, np.cumsum(np.minimum(graph.degrees, int(effort(graph) * _RECENT_LINKS))))
    recent = Adjacency(starts, np.empty(starts[-1], np.int32))
    strengths = np.empty((starts[-1], STRENGTHS), np.float32)
    lasting, totals = _weigh(timeline, graph.neighbors, recent, strengths)
    _normalise(recent, strengths, (totals + 1) ** np.float32(-0.25))
    people = person_features(timeline, graph.degrees)
    people["degree"] = np.log1p(graph.degrees, dtype=np.float32)
    people.update({f"total strength {k}": totals[:, k] for k in (LASTING, NEW, FRESH)})
    activity = np.sum([weight * people[name] for name, weight in _ACTIVITY.items()], axis=0)
    appeal = np.sqrt(activity + 0.05) * (totals[:, NEW] + 1) ** 0.25
    appeal /= appeal.mean()
    times = np.clip(effort(graph) * appeal, 1, _MOST_TIMES)
    quotas = np.outer(times, _usual_candidates(activity)).astype(np.int64)
    history = History(
        recent,
        strengths,
        np.ascontiguousarray(np.array([*people.values()], np.float32).T),
        np.array([[[*people].index(name) for name in pair] for pair in _COMPARED]),
        periods_of(timeline),
        activity,
        np.array([appeal**power for power in _APPEAL_POWERS], np.float32),
        quotas,
        int(quotas.max(axis=0).sum()),
    )
    return history, lasting


def _usual_candidates(activity: np.ndarray) -> np.ndarray:
    share = np.sort(activity)[-_MOST_ACTIVE:].sum() / (activity.sum() + 1e-30)
    weight = min(float(share) / _CONCENTRATED, 1) ** 2
    return np.average([_USUAL_CANDIDATES, _WHERE_SPREAD_OUT], axis=0, weights=[weight, 1 - weight])


@kernel
def _weigh(
    timeline: Timeline, neighbors: Adjacency, recent: Adjacency, strengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fill `recent` and `strengths`. Return every link's LASTING strength, and people's totals."""
    n, widest = len(neighbors.indptr) - 1, np.diff(neighbors.indptr).max()
    lasting, totals = np.empty(len(neighbors.indices), np.float32), np.zeros((n, STRENGTHS), "f4")
    places, own = np.empty(n, np.int32), np.empty((widest, STRENGTHS), np.float32)
    for u in range(n):
        start, degree = neighbors.indptr[u], neighbors.indptr[u + 1] - neighbors.indptr[u]
        for place in range(degree):
            places[neighbors.indices[start + place]] = place
            for k in range(STRENGTHS):
                own[place, k] = 0
        slot = recent.indptr[u]
        for at in range(timeline.indptr[u], timeline.indptr[u + 1]):
            place, age = places[timeline.partners[at]], timeline.ages[at]
            if not own[place, EXISTS] and slot < recent.indptr[u + 1]:
                recent.indices[slot] = timeline.partners[at]
                slot += 1
            own[place, EXISTS] = 1
            own[place, LASTING] += _faded(age, _LASTING_SCALE)
            own[place, FRESH] += _faded(age, _FRESH_SCALE)
            if timeline.flags[at] & FIRST:
                own[place, NEW] = _faded(age, _NEW_SCALE)
        for place in range(degree):
            for k in (LASTING, FRESH):
                own[place, k] = np.log(np.float32(1) + own[place, k]) if own[place, k] else 0
            for k in range(STRENGTHS):
                totals[u, k] += own[place, k]
            lasting[start + place] = own[place, LASTING]
        for slot in range(recent.indptr[u], recent.indptr[u + 1]):
            for k in range(STRENGTHS):
                strengths[slot, k] = own[places[recent.indices[slot]], k]
    return lasting, totals


@kernel(inline="always")
def _faded(age: np.float32, scale: float) -> np.float32:
    # Cut off, since products of tiny floats are very slow.
    return np.exp(age * np.float32(-1 / scale)) if age < 12 * scale else np.float32(0)


@kernel
def _normalise(recent: Adjacency, strengths: np.ndarray, factors: np.ndarray) -> None:
    for u in range(len(factors)):
        for slot in range(recent.indptr[u], recent.indptr[u + 1]):
            for k in range(STRENGTHS):
                strengths[slot, k] *= factors[u, k] * factors[recent.indices[slot], k]
