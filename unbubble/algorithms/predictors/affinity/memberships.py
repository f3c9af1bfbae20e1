"""People are alike when they belong to the same things, and the more so the rarer those are.

A person is a unit vector over items, with rarity * weight for each of their own, where rarity is
log(1 + people / members) inside their partition. A pair's strength is the cosine.

Only a person's rarest items are kept, and the search for the closest reads only an item's most
popular members. So neither a vast group nor someone who joins everything costs more than others.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from unbubble.algorithms.lists.candidates import best_of
from unbubble.algorithms.predictors.affinity.base import (
    Affinity,
    Closest,
    popularity,
    ranks,
    stride_over,
)
from unbubble.graph import Edges, Graph
from unbubble.graph.activity import highest_first
from unbubble.graph.adjacency import Adjacency, row
from unbubble.runtime.kernels import kernel

MOST_ITEMS = 128
_MOST_MEMBERS, _MOST_READ = 256, 8_192
_POPULARITY_POWER = 0.1
_FEATURES = 7


class _Index(NamedTuple):
    items: Adjacency
    """Each person's items that someone else has too. They are numbered from the rarest."""
    values: np.ndarray
    recencies: np.ndarray
    members: Adjacency
    """Each item's members, from the most popular down."""
    member_values: np.ndarray
    sizes: np.ndarray


@dataclass(eq=False)
class Memberships(Affinity):
    graph: Graph
    index: _Index
    appeal: np.ndarray
    """What tips the choice among people who are about equally alike."""
    traits: np.ndarray

    @classmethod
    def of(cls, graph: Graph, rows: Edges) -> Self:
        from scipy.sparse import csr_array

        n, (rows, sizes, rarities) = graph.n, _from_the_rarest(graph, rows)
        people, items = rows[:2]
        values = rarities[items] * (0.5 + ranks(rows.weights, rows.size, 0.5))
        values /= np.sqrt(np.bincount(people, values**2, n))[people]
        counts = np.bincount(people, minlength=n)
        commonness = np.bincount(people, values * sizes[items] / n, n)
        shared = np.flatnonzero(sizes[items] > 1)
        starts = np.searchsorted(people[shared], np.arange(n + 1))
        kept = shared[np.arange(len(shared)) - starts[people[shared]] < MOST_ITEMS]
        own = Adjacency(np.searchsorted(people[kept], np.arange(n + 1)), items[kept])
        values = values[kept].astype(np.float32)
        appeal = popularity(graph)
        order = highest_first(appeal)
        members = csr_array((values, own.indices, own.indptr), (n, len(sizes)))[order].tocsc()
        index = _Index(
            own,
            values,
            (ranks(rows.times, rows.size, 0)[kept] ** 4).astype(np.float32),
            Adjacency(members.indptr.astype(np.int64), order[members.indices]),
            members.data,
            sizes.astype(np.float32),
        )
        traits = np.column_stack([counts, commonness]).astype(np.float32)
        return cls(graph, index, (1.0 + appeal) ** _POPULARITY_POWER, traits)

    def closest(self, people: np.ndarray) -> Closest:
        found = Closest.empty(people)
        _most_alike(self.index, self.appeal, found)
        return found

    def strengths(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return _cosines(self.index, sources, targets)

    def _direct(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        shared = np.zeros((len(sources), _FEATURES), np.float32)
        _describe_shared(self.index, self.graph.neighbors, sources, targets, shared)
        return np.hstack([shared, self.traits[sources], self.traits[targets]])


def _from_the_rarest(graph: Graph, rows: Edges) -> tuple[Edges, np.ndarray, np.ndarray]:
    """Return distinct, sorted rows with the items renumbered, and each item's size and rarity.

    An item that spans partitions becomes one item in each.
    """
    partition = graph.rules.partition
    if partition is None:
        partition = np.zeros(graph.n, np.int32)
    codes = rows.targets.astype(np.int64) << 32 | partition[rows.sources]
    codes, items = np.unique(codes, return_inverse=True)
    # Items are numbered after the people, or `simple` would take some rows for self-loops.
    rows = rows._replace(targets=items + graph.n).simple(directed=True)
    sizes = np.bincount(rows.targets - graph.n, minlength=len(codes))
    order = np.argsort(sizes, kind="stable")
    items = np.argsort(order).astype(np.int32)[rows.targets - graph.n]
    places = np.argsort(rows.sources.astype(np.int64) << 32 | items)
    rows = rows._replace(targets=items).take(places)
    rarities = np.log1p(np.bincount(partition)[codes.astype(np.int32)] / sizes)
    return rows, sizes[order], rarities[order]


@kernel
def _most_alike(index: _Index, appeal: np.ndarray, found: Closest) -> None:
    (starts, items), (firsts, members), n = index.items, index.members, len(appeal)
    cosines, pool, scores = np.zeros(n, np.float32), np.empty(n + 1, np.int32), np.empty(n)
    for i, u in enumerate(found.people):
        size, left, cosines[u] = 0, _MOST_READ, 1
        for slot in range(starts[u], starts[u + 1]):
            first, value = firsts[items[slot]], index.values[slot]
            count = min(firsts[items[slot] + 1] - first, _MOST_MEMBERS)
            count = min(count, left // (starts[u + 1] - slot))
            left -= count
            for at in range(np.uint64(first), np.uint64(first + count)):
                s = np.uint32(members[at])
                pool[np.uint32(size)] = s
                size += cosines[s] == 0
                cosines[s] += value * index.member_values[at]
        for j, s in enumerate(pool[:size]):
            scores[j], cosines[s] = cosines[s] * appeal[s], 0
        cosines[u] = 0
        best_of(pool[:size], scores[:size], found.others[i], found.strengths[i])


@kernel(fastmath=True)
def _cosines(index: _Index, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    (starts, items), values = index.items, index.values
    own, cosines = np.zeros(len(index.sizes), np.float32), np.zeros(len(sources), np.float32)
    for e, u in enumerate(sources):
        if e == 0 or u != sources[e - 1]:
            for slot in range(starts[u], starts[u + 1]):
                own[items[slot]] = values[slot]
        total = np.float32(0)
        for slot in range(np.uint64(starts[targets[e]]), np.uint64(starts[targets[e] + 1])):
            total += own[np.uint32(items[slot])] * values[slot]
        cosines[e] = total
        if e + 1 == len(sources) or u != sources[e + 1]:
            for item in row(index.items, u):
                own[item] = 0
    return cosines


@kernel
def _describe_shared(
    index: _Index, neighbors: Adjacency, sources: np.ndarray, targets: np.ndarray, out: np.ndarray
) -> None:
    (starts, items), values, recencies = index.items, index.values, index.recencies
    # For each item: the source's value and recency, and the mean value among their friends.
    table = np.zeros((len(index.sizes), 3), np.float32)
    typical = 0.0
    for e, u in enumerate(sources):
        friends = row(neighbors, u)
        friends = friends[:: stride_over(len(friends))]
        if e == 0 or u != sources[e - 1]:
            for w in friends:
                for slot in range(starts[w], starts[w + 1]):
                    table[items[slot], 2] += values[slot] / len(friends)
            typical = 0.0
            for slot in range(starts[u], starts[u + 1]):
                table[items[slot], 0], table[items[slot], 1] = values[slot], recencies[slot]
                typical += values[slot] * table[items[slot], 2]
        cosine = count = allotted = rarest = recent = through_friends = np.float32(0)
        for slot in range(np.uint64(starts[targets[e]]), np.uint64(starts[targets[e] + 1])):
            item = np.uint32(items[slot])
            through_friends += table[item, 2] * values[slot]
            if table[item, 0] > 0:
                share = np.float32(1) / index.sizes[item]
                cosine += table[item, 0] * values[slot]
                count += np.float32(1)
                allotted += share
                rarest = max(rarest, share)
                recent += np.sqrt(share) * (table[item, 1] + recencies[slot])
        for column, value in enumerate((cosine, count, allotted, rarest, recent, through_friends)):
            out[e, column] = value
        out[e, _FEATURES - 1] = typical
        if e + 1 == len(sources) or u != sources[e + 1]:
            for w in friends:
                for item in row(index.items, w):
                    table[item, 2] = 0
            for item in row(index.items, u):
                table[item, 0] = table[item, 1] = 0
