"""Hide edges, so that a run can be rehearsed against links whose existence is known.

Every draw is a hash of the two keys and the seed. A pair therefore keeps its role from night
to night, and a small change to the graph makes only a small change to a rehearsal.
"""

from dataclasses import dataclass, replace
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


def _for_tuning(graph: Graph, sources: np.ndarray, targets: np.ndarray, seed: int) -> np.ndarray:
    return pair_draws(graph, sources, targets, seed, _ROLE) < TUNING_SHARE


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A graph with some edges hidden, and the hidden links that may be learned from."""

    graph: Graph
    links: Adjacency
    seed: int

    def is_labelled(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Tell for which pairs `links` has the answer. The rest are kept back for reporting."""
        return _for_tuning(self.graph, sources, targets, self.seed)


@dataclass(frozen=True, eq=False)
class Split:
    """A graph with some edges hidden, and all of those edges."""

    graph: Graph
    hidden: Edges
    seed: int

    @cached_property
    def training(self) -> TrainingSet:
        return TrainingSet(self.graph, self._index(self._training_rows), self.seed)

    @cached_property
    def held_out(self) -> Adjacency:
        """The hidden links that nothing is fitted or tuned on."""
        return self._index(~self._training_rows)

    @cached_property
    def _training_rows(self) -> np.ndarray:
        return _for_tuning(self.graph, *self.hidden[:2], self.seed)

    def _index(self, rows: np.ndarray) -> Adjacency:
        return self.hidden.take(rows).rows(self.graph.n, directed=self.graph.directed)


def hide_edges(
    graph: Graph, seed: int, folds: int = 1, share: float = REHEARSAL_SHARE
) -> list[Split]:
    """Return splits that each hide another random share; or one that hides the newest edges.

    Edges without a time count as the oldest, and the draw settles equal times.
    """
    edges = graph.edges
    place = pair_draws(graph, edges.sources, edges.targets, seed, _HIDING, ordered=graph.directed)
    if edges.times is not None:
        newest_first = np.lexsort((place, -np.nan_to_num(edges.times, nan=-np.inf)))
        place[newest_first] = np.arange(edges.size) / max(edges.size, 1)
        folds = 1
    masks = ((fold * share <= place) & (place < (fold + 1) * share) for fold in range(folds))
    return [Split(replace(graph, edges=edges.take(~m)), edges.take(m), seed) for m in masks]
