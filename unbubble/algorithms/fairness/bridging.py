"""Favour pairs whose circles differ, where that says more than a randomised value does.

On a polarised graph nearly every candidate is of the viewer's group. Most of those who are seen to
be of another were only redrawn, and promoting them buys nothing. So for private groups

    cost = (1 - share) * cost(viewer, candidate as seen) + share * cost(their two circles)

where a person's circle is the commonest group among their friends, as seen, taken twice over.
The share comes from a regression of the true cost on the two, among the rehearsal's candidates.
It is kept only if it does clearly better on the tuning links than none.

Only seen values are read, so a person's true value reaches other people's lists just as it does
without this. What the lists show beyond that is who is in which community. It costs O(edges).
"""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

import numpy as np

from unbubble.algorithms.lists.pool import Pool
from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, row
from unbubble.graph.attribute import Attribute
from unbubble.runtime.blocks import map_rows
from unbubble.runtime.kernels import kernel

_ROUNDS, _MOST_ROWS = 2, 20_000
# Less would change next to nothing, and is not worth working out for everyone.
_LEAST_SHARE = 0.2

_circles: WeakKeyDictionary[Graph, dict[str, np.ndarray]] = WeakKeyDictionary()
_costs: WeakKeyDictionary[Pool, dict[tuple[float, ...], np.ndarray]] = WeakKeyDictionary()


def fit_shares(pool: Pool, k: int) -> tuple[float, ...]:
    """Return each attribute's share, by least squares weighted by the chance of each link."""
    graph, shares = pool.graph, []
    rows, best = slice(None, None, 1 + len(pool.people) // _MOST_ROWS), slice(2 * k)
    people, candidates = pairs = pool.people[rows, None], pool.targets[rows, best]
    for index, seen in enumerate(pool.costs_of(*pairs)):
        attribute, share = graph.protected[index], 0.0
        if attribute.name in graph.donors and not attribute.numeric:
            counted = attribute.placed[people] & attribute.placed[candidates] & (candidates >= 0)
            chances, true = pool.scores[rows, best] * counted, pool.segregations[index].cost(*pairs)
            table = np.array([true, seen, _of_circles(pool, index, *pairs)])
            # Only differences inside a list change its order.
            table -= np.average(table, 2, chances + np.full(table.shape, 1e-12), keepdims=True)
            moments = np.einsum("aij,bij->ab", table * chances, table)
            weights = np.linalg.lstsq(moments[1:, 1:], moments[1:, 0])[0].clip(0)
            share = round(float(weights[1] / max(weights.sum(), 1e-9)), 3)
        shares.append(share if share >= _LEAST_SHARE else 0.0)
    return tuple(shares)


def costs_of(
    pool: Pool, shares: Sequence[float], people: np.ndarray, candidates: np.ndarray
) -> list[np.ndarray]:
    """As `Pool.costs_of`, with the circles given their shares."""
    costs = pool.costs_of(people, candidates)
    for index in np.flatnonzero(shares).tolist():
        costs[index] += shares[index] * (
            _of_circles(pool, index, people, candidates) - costs[index]
        )
    return costs


def costs(pool: Pool, shares: tuple[float, ...]) -> np.ndarray:
    """As `Pool.costs`, likewise. A pool is ranked many times over."""
    if not any(shares):
        return pool.costs

    def work(rows: np.ndarray) -> tuple[np.ndarray]:
        each = costs_of(pool, shares, pool.people[rows, None], pool.targets[rows])
        return (np.stack(each, axis=1, dtype=np.float32),)

    if shares not in (found := _costs.setdefault(pool, {})):
        work(np.arange(0))  # What all rows share is worked out before the threads start.
        found[shares] = map_rows(work, np.arange(len(pool.people)), local=True)[0]
    return found[shares]


def _of_circles(pool: Pool, index: int, people: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    attribute = pool.graph.protected[index]
    typical = circles(pool.graph, attribute)
    cost = pool.segregations[index].cost(typical[people], typical[candidates])
    return cost * (attribute.placed[people] & attribute.placed[candidates])


def circles(graph: Graph, attribute: Attribute) -> np.ndarray:
    """Return for each person someone whose value stands for their circle."""
    if attribute.name not in (found := _circles.setdefault(graph, {})):
        typical = graph.seen_as(attribute, np.arange(graph.n, dtype=np.int32))
        votes = np.zeros(len(attribute.bands[1]), np.int64)
        places = attribute.partitions.codes if attribute.partitions else np.zeros_like(typical)
        for _ in range(_ROUNDS):
            groups = attribute.likeliest[typical]
            typical = typical[_commonest(graph.neighbors, groups, places, votes)]
        found[attribute.name] = typical
    return found[attribute.name]


@kernel
def _commonest(
    neighbors: Adjacency, groups: np.ndarray, partitions: np.ndarray, votes: np.ndarray
) -> np.ndarray:
    """Return a friend of the commonest group in each person's partition. They have half a vote.

    Whoever is unknown stays so.
    """
    winners = np.empty(len(groups), np.int32)
    for u in range(len(groups)):
        own, winners[u], most = groups[u], u, 1
        if own < 0:
            continue
        for v in row(neighbors, u):
            group = groups[v]
            if group >= 0 and partitions[v] == partitions[u]:
                votes[group] += 2
                total = votes[group] + (1 if group == own else 0)
                if total > most:
                    winners[u], most = v, total
        for v in row(neighbors, u):
            if groups[v] >= 0:
                votes[groups[v]] = 0
    return winners
