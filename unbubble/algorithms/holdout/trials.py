"""Count what lists achieve, with hits on hidden links standing in for accepted suggestions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.algorithms.measures.accepted import Accepted
from unbubble.graph import NO_EDGES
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
class Outcome(Accepted):
    """What one way of ranking achieved, summed over trials."""

    expected: np.ndarray
    """For each person, the sum of their list's scores."""


def play(trials: Sequence[Trial], rank: Callable[[Pool], Lists], cap: int = 0) -> Outcome:
    """Rank and pad each trial's pool, and count the suggestions that would be accepted."""
    graph = trials[0].pool.graph
    hits, expected, links = np.zeros(graph.n), np.zeros(graph.n), NO_EDGES
    for pool, hidden in trials:
        lists = rank(pool)
        expected += np.sum(lists.scores, axis=1, where=lists.filled)
        lists = lists.padded(pool.graph, cap)
        found = Accepted.of(graph, lists.pairs(hidden.contains_rows(lists.targets)))
        hits, links = hits + found.hits, links.joined(found.links)
    return Outcome(graph, hits, links, expected)


def by_band(attribute: Attribute, amounts: np.ndarray) -> np.ndarray:
    """Sum an amount for each person over the attribute's bands, with the undeclared last."""
    codes, names = attribute.bands
    return np.roll(np.bincount(codes + 1, amounts, len(names) + 1), -1)
