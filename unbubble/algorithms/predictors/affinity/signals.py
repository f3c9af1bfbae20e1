"""Rows between people that are no links, such as messages: how many, which way and how lately.

A pair's strength is log(1 + its rows, either way), where a row counts for more the heavier and the
newer it is. Weights and times are read as ranks among the type's rows.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from unbubble.algorithms.lists.candidates import best_of
from unbubble.algorithms.predictors.affinity.base import Affinity, Closest, ranks, stride_over
from unbubble.graph import Edges, Graph
from unbubble.graph.adjacency import Adjacency, row, slot_of
from unbubble.runtime.kernels import kernel

# The shares of newer rows over which a row fades.
_FAST, _SLOW = 0.03, 0.3


class _Index(NamedTuple):
    partners: Adjacency
    strengths: np.ndarray
    amounts: np.ndarray
    """For each slot, what was sent and what was received: count, weight, and faded counts."""


@dataclass(eq=False)
class Signals(Affinity):
    graph: Graph
    index: _Index
    traits: np.ndarray

    @classmethod
    def of(cls, graph: Graph, rows: Edges) -> Self:
        rows = rows.take(rows.sources != rows.targets)
        if rows.weights is not None:
            # Sums must not depend on the order of the rows.
            rows = rows.take(np.argsort(rows.weights, kind="stable"))
        partners = Edges(*rows[:2]).simple(directed=False).rows(graph.n, directed=False)
        owners = np.repeat(np.arange(graph.n), np.diff(partners.indptr))
        codes = owners << 32 | partners.indices
        sent, received = (
            np.searchsorted(codes, first.astype(np.int64) << 32 | second)
            for first, second in (rows[:2], rows[1::-1])
        )
        weights = 0.5 + ranks(rows.weights, rows.size, 0.5)
        ages = 1 - ranks(rows.times, rows.size, 0)
        fast, slow = np.exp(-ages / _FAST), np.exp(-ages / _SLOW)
        amounts = np.empty((len(codes), 8), np.float32)
        for column, amount in enumerate([None, weights, fast, slow]):
            for way, slots in enumerate([sent, received]):
                amounts[:, 4 * way + column] = np.bincount(slots, amount, len(codes))
        worth = weights * (0.5 + slow)
        strengths = np.log1p(sum(np.bincount(s, worth, len(codes)) for s in (sent, received)))
        totals = [np.bincount(owners, x, graph.n) for x in (None, *amounts[:, [0, 2, 4]].T)]
        traits = np.column_stack(totals).astype(np.float32)
        return cls(graph, _Index(partners, np.asarray(strengths, float), amounts), traits)

    def closest(self, people: np.ndarray) -> Closest:
        found = Closest.empty(people)
        _strongest(self.index, found)
        return found

    def strengths(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return _strengths(self.index, sources, targets)

    def _direct(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        pair = np.zeros((len(sources), self.index.amounts.shape[1] + 3), np.float32)
        _describe_exchange(self.index, self.graph.neighbors, sources, targets, pair)
        return np.hstack([pair, self.traits[sources], self.traits[targets]])


@kernel
def _strongest(index: _Index, found: Closest) -> None:
    starts = index.partners.indptr
    for i, u in enumerate(found.people):
        strengths = index.strengths[starts[u] : starts[u + 1]]
        best_of(row(index.partners, u), strengths, found.others[i], found.strengths[i])


@kernel
def _strengths(index: _Index, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
    strengths = np.zeros(len(sources), np.float32)
    for e, u in enumerate(sources):
        slot = slot_of(index.partners, u, targets[e])
        if slot >= 0:
            strengths[e] = index.strengths[slot]
    return strengths


@kernel
def _describe_exchange(
    index: _Index, neighbors: Adjacency, sources: np.ndarray, targets: np.ndarray, out: np.ndarray
) -> None:
    """Write whether the pair exchanged any, the target's partners in common, and the amounts."""
    (starts, partners), strengths = index.partners, index.strengths
    friend_of, partner_of = np.zeros(len(starts), np.int32), np.zeros(len(starts), np.int32)
    for e, u in enumerate(sources):
        if e == 0 or u != sources[e - 1]:
            for w in row(neighbors, u):
                friend_of[w] = u + 1
            for w in row(index.partners, u):
                partner_of[w] = u + 1
        v = targets[e]
        stride = stride_over(starts[v + 1] - starts[v])
        for slot in range(starts[v], starts[v + 1], stride):
            out[e, 1] += stride * strengths[slot] * (friend_of[partners[slot]] == u + 1)
            out[e, 2] += stride * strengths[slot] * (partner_of[partners[slot]] == u + 1)
        if partner_of[v] == u + 1:
            out[e, 0], slot = 1, slot_of(index.partners, u, v)
            for column in range(index.amounts.shape[1]):
                out[e, 3 + column] = index.amounts[slot, column]
