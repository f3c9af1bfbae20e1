"""The two shapes that pass between stages: everyone's scored candidates, and everyone's list."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.padding import pad
from unbubble.algorithms.measures.segregation import Segregation, segregation_of
from unbubble.graph import Edges, Graph
from unbubble.runtime.blocks import map_rows
from unbubble.runtime.kernels import in_place

PINNED = 1e12
"""A score that no penalty brings down to a real one."""


class Lists(NamedTuple):
    """A row of k for each person, in order of `fair_scores`, ending in NOBODY where short."""

    targets: np.ndarray
    scores: np.ndarray
    fair_scores: np.ndarray

    @property
    def filled(self) -> np.ndarray:
        return self.targets != NOBODY

    def padded(self, graph: Graph, cap: int) -> "Lists":
        """Return the lists filled up. The new slots are still to be scored."""
        return self._replace(targets=pad(graph, self.targets, cap))

    def pairs(self, where: np.ndarray | None = None) -> Edges:
        """Return the suggestions in the given slots (by default all), row after row."""
        where = self.filled if where is None else where
        people = np.arange(len(where), dtype=np.int32)
        return Edges(np.repeat(people, np.count_nonzero(where, axis=1)), self.targets[where])


@dataclass(frozen=True, eq=False)
class Pool:
    """Everyone's candidates, within a quota, with the chance that each link forms."""

    graph: Graph
    targets: np.ndarray
    scores: np.ndarray
    """Times the pair's weight, where the graph has discounts. `ranking` takes that out again."""
    sample: np.ndarray | None = None
    """Whose rows these are, in order, where a rehearsal has a random sample and not everyone."""

    @cached_property
    def people(self) -> np.ndarray:
        return np.arange(self.graph.n, dtype=np.int32) if self.sample is None else self.sample

    @cached_property
    def segregations(self) -> list[Segregation]:
        """Today's totals for each protected attribute, inferred values included."""
        return [segregation_of(self.graph, attribute) for attribute in self.graph.protected]

    @cached_property
    def costs(self) -> np.ndarray:
        """(people, attributes, candidates): each candidate's first-order effect on segregation."""

        def work(rows: np.ndarray) -> tuple[np.ndarray]:
            each = self.costs_of(self.people[rows, None], self.targets[rows])
            return (np.stack(each, axis=1, dtype=np.float32),)

        _ = self.segregations  # Totalled once, before the threads start.
        return map_rows(work, np.arange(len(self.people)), local=True)[0]

    def costs_of(self, people: np.ndarray, candidates: np.ndarray) -> list[np.ndarray]:
        """Return the cost of some pairs by each attribute, as the re-ranker may see it."""
        return [
            today.cost(people, self.graph.seen_as(attribute, candidates))
            for attribute, today in zip(self.graph.protected, self.segregations, strict=True)
        ]

    def top(self, k: int) -> Lists:
        """Return the predictor's own best k."""
        return Lists(self.targets[:, :k], self.scores[:, :k], self.scores[:, :k])

    def pinned(self, people: np.ndarray, targets: np.ndarray) -> "Pool":
        """Return the pool with these people's lists fixed. The cap serves them first."""
        pool = Pool(self.graph, self.targets.copy(), self.scores.copy())
        pool.targets[people], pool.scores[people] = NOBODY, PINNED
        pool.targets[people, : targets.shape[1]] = targets
        return pool

    def places(self, lists: Lists) -> np.ndarray:
        """Return each suggestion's place by score among its person's candidates, from 1.

        Padding comes after all candidates.
        """
        places = np.zeros(lists.targets.shape, np.int16)
        _place(self.targets, self.scores, np.ascontiguousarray(lists.targets), places)
        return places


@in_place
def _place(
    candidates: np.ndarray, scores: np.ndarray, targets: np.ndarray, places: np.ndarray
) -> None:
    for u in range(len(targets)):
        size = 0
        for v in candidates[u]:
            size += v != NOBODY
        last = size
        for j in range(targets.shape[1]):
            own = 0
            while own < size and candidates[u, own] != targets[u, j]:
                own += 1
            if own == size:
                last += 1
                places[u, j] = last
                continue
            place = 1
            for other in range(size):
                ahead = scores[u, other] - scores[u, own]
                place += ahead > 0 or (ahead == 0 and other < own)
            places[u, j] = place
