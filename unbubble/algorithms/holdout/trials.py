"""Count what lists achieve, with hits on hidden links standing in for accepted suggestions."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.holdout.sample import SAMPLE_SEED
from unbubble.algorithms.holdout.splits import TrainingSet
from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.algorithms.measures.accepted import Accepted
from unbubble.graph import NO_EDGES, Edges
from unbubble.graph.adjacency import Adjacency
from unbubble.graph.attribute import Attribute
from unbubble.graph.hashing import sample_people

FEWEST_HITS = 100
"""With fewer, a rehearsal can neither choose nor measure anything."""
FEWEST_ACCEPTED = 30
"""With fewer links between people whose value is known, their segregation is not estimated."""
_MOST_EXAMPLES = 2_000_000


class Trial(NamedTuple):
    pool: Pool
    links: Adjacency
    """The hidden links that count. Only the people of the pool have any."""

    def taken(self, targets: np.ndarray) -> Edges:
        """Return the entries that are hidden links, of a table with the pool's rows."""
        seeking = np.flatnonzero(np.diff(self.links.indptr)[self.pool.people])
        pairs = Edges(self.pool.people[seeking].repeat(targets.shape[1]), targets[seeking].ravel())
        return pairs.take(self.links.contains(*pairs[:2]))

    def examples(self, seed: int) -> tuple[np.ndarray, ...]:
        """Return the sources, targets, scores and labels of a sample of the tuning candidates."""
        pool, graph = self.pool, self.pool.graph
        count = _MOST_EXAMPLES // pool.targets.shape[1]
        asked = sample_people(graph, count, seed if pool.sample is None else SAMPLE_SEED)
        rows, columns = np.nonzero(np.isin(pool.people, asked)[:, None] & (pool.targets != NOBODY))
        pairs = pool.people[rows], pool.targets[rows, columns]
        labelled = TrainingSet(graph, self.links, seed).is_labelled(*pairs)
        found = (*pairs, pool.scores[rows, columns], self.links.contains(*pairs))
        return tuple(column[labelled] for column in found)


@dataclass(frozen=True, eq=False)
class Outcome(Accepted):
    """What one way of ranking achieved, summed over trials."""

    taken: Edges
    """Each hit, from the person whose list it is in."""
    expected: np.ndarray
    """For each person of the pools, the sum of their list's scores."""


def play(trials: Sequence[Trial], rank: Callable[[Pool], Lists], cap: int = 0) -> Outcome:
    """Rank and pad each trial's pool, and count the suggestions that would be accepted."""
    graph, expected, taken = trials[0].pool.graph, np.zeros(len(trials[0].pool.people)), NO_EDGES
    for trial in trials:
        lists = rank(trial.pool)
        expected += np.einsum("ij,ij->i", lists.scores, lists.filled)
        # A sample has its padding among its candidates.
        if trial.pool.sample is None:
            lists = lists.padded(trial.pool.graph, cap)
        taken = taken.joined(trial.taken(lists.targets))
    found = Accepted.of(graph, taken)
    return Outcome(graph, found.hits.astype(np.int16), found.links, taken, expected)


def by_band(
    attribute: Attribute, amounts: np.ndarray | None, people: np.ndarray | slice = slice(None)
) -> np.ndarray:
    """Sum an amount for each person over the attribute's bands, with the undeclared last."""
    codes, names = attribute.bands
    return np.roll(np.bincount(codes[people] + 1, amounts, len(names) + 1), -1)
