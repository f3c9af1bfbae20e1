"""Count what lists achieve, with hits on hidden links standing in for accepted suggestions."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.algorithms.measures.segregation import Segregation, segregation
from unbubble.graph import Edges, Graph
from unbubble.graph.adjacency import Adjacency
from unbubble.graph.attribute import Attribute

FEWEST_HITS = 100
"""With fewer, a rehearsal can neither choose nor measure anything."""
FEWEST_ACCEPTED = 30
"""With fewer links between people whose value is known, their segregation is not estimated."""


class Trial(NamedTuple):
    pool: Pool
    links: Adjacency
    """The hidden links that count."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """What one way of ranking achieved, summed over trials."""

    graph: Graph
    hits: np.ndarray
    """For each person, the hidden links that their list found."""
    expected: np.ndarray
    """For each person, the sum of their list's scores."""
    accepted: Edges
    """The links that would form, each once."""

    def segregation(self, attribute: Attribute) -> Segregation:
        return segregation(attribute, self.accepted, directed=self.graph.directed)

    def loss(self, plain: "Outcome") -> tuple[float, float]:
        """Return the share of the plain ranking's hits that were given up, and its error."""
        if not plain.total:
            return math.nan, math.nan
        kept = self.total / plain.total
        # The two rankings share most hits, so the error comes from the people whose hits differ.
        # One more is added, since a few hits that happen to agree are no proof of no loss.
        spread = np.square(self.hits - kept * plain.hits).sum() + 1
        return 1 - kept, math.sqrt(spread * self.graph.ends_of_a_link) / plain.total

    @cached_property
    def total(self) -> float:
        return float(self.hits.sum())


def play(trials: Sequence[Trial], rank: Callable[[Pool], Lists], cap: int = 0) -> Outcome:
    """Rank and pad each trial's pool, and count the suggestions that would be accepted."""
    graph = trials[0].pool.graph
    hits, expected, accepted = np.zeros(graph.n), np.zeros(graph.n), []
    for pool, links in trials:
        lists = rank(pool)
        expected += np.sum(lists.scores, axis=1, where=lists.filled)
        lists = lists.padded(pool.graph, cap)
        found = lists.pairs(links.contains_rows(lists.targets))
        hits += np.bincount(found.sources, minlength=graph.n)
        accepted.append(found.simple(directed=graph.directed)[:2])
    return Outcome(graph, hits, expected, Edges(*map(np.concatenate, zip(*accepted, strict=True))))


def by_band(attribute: Attribute, amounts: np.ndarray) -> np.ndarray:
    """Sum an amount for each person over the attribute's bands, with the undeclared last."""
    codes, names = attribute.bands
    return np.roll(np.bincount(codes + 1, amounts, len(names) + 1), -1)
