"""Count what lists achieve, with hits on hidden links standing in for accepted suggestions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unbubble.adjacency import Adjacency
from unbubble.algorithms.lists import Lists, Pool
from unbubble.algorithms.measures.segregation import Segregation, segregation
from unbubble.attribute import Attribute
from unbubble.graph import Edges, Graph


class Trial(NamedTuple):
    pool: Pool
    links: Adjacency | None
    """The hidden links that count. With None, each suggestion counts by its score instead."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one way of ranking achieved, summed over trials."""

    graph: Graph
    hits: np.ndarray
    """For each person, the hidden links that their list found."""
    expected: np.ndarray
    """For each person, the sum of their list's scores."""
    accepted: Edges
    """The links that would form, each once, with how many times over it counts as its weight."""

    def segregation(self, attribute: Attribute) -> Segregation:
        links = self.accepted
        return segregation(attribute, links, directed=self.graph.directed, weights=links.weights)

    @cached_property
    def total(self) -> float:
        return float(self.hits.sum())


def play(trials: Sequence[Trial], rank: Callable[[Pool], Lists]) -> Outcome:
    """Rank each trial's pool, and count the suggestions that would be accepted."""
    graph = trials[0].pool.graph
    hits, expected, accepted = np.zeros(graph.n), np.zeros(graph.n), []
    for pool, links in trials:
        lists = rank(pool)
        expected += np.sum(lists.scores, axis=1, where=lists.filled)
        if links is None:
            found = lists.pairs()._replace(weights=lists.scores[lists.filled])
        else:
            found = lists.pairs(links.contains_rows(lists.targets))
            found = found._replace(weights=np.ones(found.size))
        hits += np.bincount(found.sources, found.weights, graph.n)
        accepted.append(found.simple(directed=graph.directed)[:3])
    return Outcome(graph, hits, expected, Edges(*map(np.concatenate, zip(*accepted, strict=True))))


def by_band(attribute: Attribute, amounts: np.ndarray) -> np.ndarray:
    """Sum an amount for each person over the attribute's bands, with the undeclared last."""
    codes, names = attribute.bands
    return np.roll(np.bincount(codes + 1, amounts, len(names) + 1), -1)
