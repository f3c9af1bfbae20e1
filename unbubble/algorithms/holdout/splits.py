"""Hide edges, so that a run can be rehearsed against links whose existence is known.

Every draw is a hash of the two keys and the seed. A pair therefore keeps its role from night
to night, and a small change to the graph makes only a small change to a rehearsal.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unbubble.graph import Edges, Graph
from unbubble.graph.adjacency import Adjacency
from unbubble.graph.hashing import pair_draws

HIDDEN_SHARE = 0.1
"""What the ranking protocol keeps from the product, and what reported intervals are sized for."""
REHEARSAL_SHARE = 0.05
"""What a run hides from itself. Each hidden link is one more good candidate than the real run will
have, which flatters re-ranking; so a rehearsal hides little, and on a small graph is repeated."""
TUNING_SHARE = 2 / 3
OUTSIDE_SEEDS = 2**32
"""No run has a seed this high, so whoever tests a run adds it to draw other numbers."""
# Streams of draws that must not depend on each other.
_HIDING, _ROLE = 1, 2


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A graph with some edges hidden, and the hidden links that may be learned from."""

    graph: Graph
    links: Adjacency
    seed: int
    share: float = TUNING_SHARE

    def is_labelled(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Tell for which pairs `links` has the answer. The rest are kept back for reporting."""
        return pair_draws(self.graph, sources, targets, self.seed, _ROLE) < self.share


@dataclass(frozen=True, eq=False)
class Split:
    """A graph with some edges hidden, and those of them that people made unaided."""

    graph: Graph
    hidden: Edges
    seed: int
    reports: bool = True
    """False for an older window, all of which serves for training."""

    @cached_property
    def training(self) -> TrainingSet:
        return TrainingSet(self.graph, self._index(self._training_rows), self.seed, self._share)

    @cached_property
    def held_out(self) -> Adjacency:
        """The hidden links that nothing is fitted or tuned on."""
        return self._index(~self._training_rows)

    @property
    def _share(self) -> float:
        return TUNING_SHARE if self.reports else 1.0

    @cached_property
    def _training_rows(self) -> np.ndarray:
        return pair_draws(self.graph, *self.hidden[:2], self.seed, _ROLE) < self._share

    def _index(self, rows: np.ndarray) -> Adjacency:
        """Give each person the hidden links that the rules let their list find."""
        graph, links = self.graph, self.hidden.take(rows)
        if not graph.directed:
            links = links.joined(links.reversed()).simple(directed=True)
        return links.take(graph.allowed.eligible(*links[:2])).rows(graph.n, directed=True)


def unaided(graph: Graph) -> np.ndarray:
    """Mark the edges that no suggestion caused."""
    return ~graph.prompted.rows(graph.n, directed=True).contains(*graph.edges[:2])


def hide_edges(
    graph: Graph, seed: int, folds: int = 1, share: float = REHEARSAL_SHARE
) -> list[Split]:
    """Return splits that each hide another random share of the unaided edges."""
    place, own = _draws(graph, seed), unaided(graph)
    masks = (own & (fold * share <= place) & (place < (fold + 1) * share) for fold in range(folds))
    return [Split(graph.without(mask), graph.edges.take(mask), seed) for mask in masks]


def hide_future(graph: Graph, seed: int) -> Split:
    """Hide what a test of a whole run keeps from it: the newest links, or else random ones.

    Edges without a time count as the oldest, and a draw settles equal times.
    """
    if graph.events is None or graph.edges.times is None:
        return hide_edges(graph, seed, share=HIDDEN_SHARE)[0]
    times, own = np.nan_to_num(graph.edges.times, nan=-np.inf), unaided(graph)
    newest = np.lexsort((_draws(graph, seed), -times))
    count = np.searchsorted(np.cumsum(own[newest]), math.ceil(HIDDEN_SHARE * own.sum())) + 1
    hidden = np.zeros(len(times), bool)
    hidden[newest[:count]] = True
    past = graph.without(hidden).before(np.nextafter(times[hidden].min(initial=np.inf), np.inf))
    return Split(past, graph.edges.take(hidden & own), seed)


def _draws(graph: Graph, seed: int) -> np.ndarray:
    return pair_draws(graph, *graph.edges[:2], seed, _HIDING, ordered=graph.directed)
