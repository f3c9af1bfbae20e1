"""What every type of signal or membership offers: whom it brings near a person, and features.

A type names the people who are closest to a person. They and their friends are its candidates:

    reach(v) = share(v) + sum of share(s)^4 over the closest s who link to v
    hint(v)  = reach(v) * (strength of the pair itself + a twentieth of the person's strongest)

where a share is a strength over the strongest. The work for a person is bounded, since the closest
are few and hubs' links are not walked.
"""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY, bar_ineligible, best_of
from unbubble.graph import Graph
from unbubble.graph.activity import activity
from unbubble.graph.adjacency import Adjacency, row
from unbubble.graph.rules import NO_LIST, Allowed
from unbubble.runtime.kernels import kernel

_CLOSEST = 64
FEW_LINKS = 4
"""With no more, a person's own links say little about whom they know."""
_HUB_DEGREE, _SAMPLED = 1_000, 64
_LOOKED_AT, _FLOOR = 3, 0.05
_SUMS = 4


class Closest(NamedTuple):
    """A row for each of `people`: the strongest first, then NOBODY."""

    people: np.ndarray
    others: np.ndarray
    strengths: np.ndarray

    @classmethod
    def empty(cls, people: np.ndarray) -> "Closest":
        shape = (len(people), _CLOSEST)
        return cls(people, np.full(shape, NOBODY, np.int32), np.zeros(shape))


class Affinity(ABC):
    """One type of signal or membership, indexed for one graph. No protected attribute is read."""

    graph: Graph

    @abstractmethod
    def closest(self, people: np.ndarray) -> Closest: ...

    @abstractmethod
    def strengths(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return how much ties each pair directly, from 0 up."""

    @abstractmethod
    def _direct(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the type's own features of each pair."""

    def propose(self, closest: Closest, count: int) -> np.ndarray:
        """Return a row of allowed candidates for each person: the best first, then NOBODY."""
        graph, shape = self.graph, (len(closest.people), _LOOKED_AT * count)
        targets, hints = np.full(shape, NOBODY, np.int32), np.zeros(shape)
        _most_reached(graph.outgoing, graph.allowed, closest, targets, hints)
        rows, columns = np.nonzero(targets != NOBODY)
        own = self.strengths(closest.people[rows], targets[rows, columns])
        hints[rows, columns] *= own + _FLOOR * closest.strengths[rows, 0]
        best = np.argsort(-hints, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(targets, best, axis=1)

    def describe(self, closest: Closest, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return features for pairs, whose sources are given as sorted rows of `closest`."""
        direct = self._direct(closest.people[rows], targets)
        return np.hstack([direct, self.through_friends(closest, rows, targets)])

    def through_friends(
        self, closest: Closest, rows: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """Return the features of paths through the closest people. The first counts the paths."""
        features = np.zeros((len(rows), _SUMS + 4), np.float32)
        graph = self.graph
        _describe_reach(graph.outgoing, graph.neighbors, closest, rows, targets, features)
        return features


def popularity(graph: Graph) -> np.ndarray:
    """Return how active each person is, or without times how well connected."""
    return graph.degrees if graph.events is None else activity(graph)


def ranks(values: np.ndarray | None, size: int, missing: float) -> np.ndarray:
    """Return each value's place from 0 to 1, so that neither its unit nor its origin matters."""
    if values is None:
        return np.full(size, missing)
    known = np.sort(values[~np.isnan(values)])
    middle = np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
    return np.where(np.isnan(values), missing, middle / (2 * len(known) + 1))


@kernel(inline="always")
def stride_over(count: int) -> int:
    """Return the step at which to sample a long row."""
    return count // _SAMPLED + 1


@kernel(fastmath=True)
def _spread(
    outgoing: Adjacency, closest: Closest, i: int, sums: np.ndarray, touched: np.ndarray
) -> int:
    """Add up the paths from one person through their closest, and return how many they touch.

    The sums are of 1, of share^4, and of strength spread over links. Last is each one's own share.
    """
    size = 0
    for j, s in enumerate(closest.others[i]):
        if s == NOBODY:
            break
        strength = closest.strengths[i, j]
        share, friends = strength / closest.strengths[i, 0], row(outgoing, s)
        closeness, allotted = share**4, strength / np.sqrt(len(friends) + 1)
        touched[size] = s
        size += sums[s, 0] + sums[s, 3] == 0
        sums[s, 3] = share
        if len(friends) <= _HUB_DEGREE:
            for v in friends:
                touched[size] = v
                size += sums[v, 0] + sums[v, 3] == 0
                sums[v, 0] += 1
                sums[v, 1] += closeness
                sums[v, 2] += allotted
    return size


@kernel(inline="always")
def _clear(sums: np.ndarray, touched: np.ndarray) -> None:
    for v in touched:
        for column in range(_SUMS):
            sums[v, column] = 0


@kernel
def _most_reached(
    outgoing: Adjacency, allowed: Allowed, closest: Closest, targets: np.ndarray, reach: np.ndarray
) -> None:
    n = len(allowed.sees)
    sums, touched, scores = np.zeros((n, _SUMS), np.float32), np.empty(n + 1, np.int32), np.empty(n)
    barred_for = np.zeros(n, np.int32)
    for i, u in enumerate(closest.people):
        if allowed.sees[u] == NO_LIST:
            continue
        size = _spread(outgoing, closest, i, sums, touched)
        barred_for[u] = u + 1
        for v in row(allowed.blocked, u):
            barred_for[v] = u + 1
        for j, v in enumerate(touched[:size]):
            scores[j] = sums[v, 1] + sums[v, 3] if barred_for[v] != u + 1 else -1
        bar_ineligible(allowed, u, touched[:size], scores)
        best_of(touched[:size], scores[:size], targets[i], reach[i])
        _clear(sums, touched[:size])


@kernel
def _describe_reach(
    outgoing: Adjacency,
    neighbors: Adjacency,
    closest: Closest,
    rows: np.ndarray,
    targets: np.ndarray,
    out: np.ndarray,
) -> None:
    n = len(outgoing.indptr) - 1
    sums, touched, size = np.zeros((n, _SUMS), np.float32), np.empty(n + 1, np.int32), 0
    top = among_friends = 0.0
    for e, v in enumerate(targets):
        i = rows[e]
        if e == 0 or i != rows[e - 1]:
            _clear(sums, touched[:size])
            size, u = _spread(outgoing, closest, i, sums, touched), closest.people[i]
            top = among_friends = 0.0
            for w in touched[:size]:
                top = max(top, sums[w, 1] * (w != u))
            for w in row(neighbors, u):
                among_friends += sums[w, 3] / len(row(neighbors, u))
        for column in range(_SUMS):
            out[e, column] = sums[v, column]
        friends, onward = row(neighbors, v), 0.0
        sample = friends[:: stride_over(len(friends))]
        for w in sample:
            onward += sums[w, 2] / len(sample)
        out[e, _SUMS], out[e, _SUMS + 1] = onward, top
        out[e, _SUMS + 2], out[e, _SUMS + 3] = closest.strengths[i, 0], among_friends
