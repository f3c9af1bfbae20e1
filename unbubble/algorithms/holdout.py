"""Hide edges, so that a run can be rehearsed against links whose existence is known.

Every draw is a hash of the two keys and the seed. A pair therefore keeps its role from night
to night, and a small change to the graph makes only a small change to a rehearsal.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from unbubble.adjacency import Adjacency
from unbubble.graph import Edges, Graph
from unbubble.kernels import kernel

HIDDEN_SHARE = 0.1
"""What the ranking protocol keeps from the product, and what reported intervals are sized for."""
REHEARSAL_SHARE = 0.05
"""What a run hides from itself. Each hidden link is one more good candidate than the real run will
have, which flatters re-ranking; so a rehearsal hides little, and on a small graph is repeated."""
TUNING_SHARE = 2 / 3
OUTSIDE_SEEDS = 2**32
"""No run has a seed this high, so whoever tests a run adds it to draw other numbers."""
# Streams of draws that must not depend on each other.
_HIDING, _ROLE, _SAMPLE = 1, 2, 3


def pair_draws(
    graph: Graph, sources: np.ndarray, targets: np.ndarray, seed: int, stream: int
) -> np.ndarray:
    """Return a number in [0, 1) for each pair; the same for both ways unless hiding arcs."""
    salt = np.uint64((seed * 1009 + stream) % 2**63)
    return _draws(graph.key_hashes, sources, targets, salt, graph.directed and stream == _HIDING)


def sample_people(graph: Graph, count: int, seed: int) -> np.ndarray:
    """Return about `count` people, in order."""
    everyone = np.arange(graph.n, dtype=np.int32)
    return everyone[pair_draws(graph, everyone, everyone, seed, _SAMPLE) * graph.n < count]


def _for_tuning(graph: Graph, sources: np.ndarray, targets: np.ndarray, seed: int) -> np.ndarray:
    return pair_draws(graph, sources, targets, seed, _ROLE) < TUNING_SHARE


@dataclass(frozen=True, eq=False)
class Lesson:
    """A graph with some edges hidden, and the hidden links that may be learned from."""

    graph: Graph
    links: Adjacency
    seed: int

    def teaches(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Tell for which pairs `links` has the answer. The rest are kept back for reporting."""
        return _for_tuning(self.graph, sources, targets, self.seed)


@dataclass(frozen=True, eq=False)
class Split:
    """A graph with some edges hidden, and all of those edges."""

    graph: Graph
    hidden: Edges
    seed: int

    @cached_property
    def lesson(self) -> Lesson:
        return Lesson(self.graph, self._index(self._taught), self.seed)

    @cached_property
    def held_out(self) -> Adjacency:
        """The hidden links that nothing is fitted or tuned on."""
        return self._index(~self._taught)

    @cached_property
    def _taught(self) -> np.ndarray:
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
    place = pair_draws(graph, edges.sources, edges.targets, seed, _HIDING)
    if edges.times is not None:
        newest_first = np.lexsort((place, -np.nan_to_num(edges.times, nan=-np.inf)))
        place[newest_first] = np.arange(edges.size) / max(edges.size, 1)
        folds = 1
    masks = ((fold * share <= place) & (place < (fold + 1) * share) for fold in range(folds))
    return [Split(replace(graph, edges=edges.take(~m)), edges.take(m), seed) for m in masks]


@kernel(inline="always")
def scramble(x: np.uint64) -> np.uint64:
    """Return the SplitMix64 hash of x."""
    x += np.uint64(0x9E3779B97F4A7C15)
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel
def _draws(
    hashes: np.ndarray, sources: np.ndarray, targets: np.ndarray, salt: np.uint64, ordered: bool
) -> np.ndarray:
    draws, salt = np.empty(len(sources)), scramble(salt)
    for e in range(len(sources)):
        first, second = hashes[sources[e]], hashes[targets[e]]
        if not ordered and first > second:
            first, second = second, first
        draws[e] = (scramble(scramble(first ^ salt) ^ second) >> np.uint64(11)) / 2.0**53
    return draws
