"""Greedy post-processing (Masrour et al. 2020): flip the predictions that lower Q the most.

Q is that of the edges together with the predicted pairs. Departures from the paper:

- A flip is judged by its exact change in Q, since Equation 3 is not that change. With several
  attributes the changes are summed. Among equal changes the least certain prediction goes first.
- No flip is made that does not lower Q, and no pair flips twice.
- Flips come in swaps, one pair out and one in, so a list stays full and the predicted share stays.
  The two exchange their fair scores. In lists, u -> v and v -> u count as a link each.

With `rescore`, the changes are taken anew after every flip, as long as that needs no more than
40 million evaluations. Beyond that the flips are made in equal batches, 16 at least. A job ranks
many times over as it rehearses, so lists always take 16. The cost is O(edges + pairs log pairs).
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from unbubble.algorithms.fairness.baseline import Baseline
from unbubble.algorithms.fairness.scored_pairs import Decision, ScoredPairs
from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.pool import Pool
from unbubble.algorithms.measures.segregation import Segregation, segregation
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.runtime.blocks import map_rows

_EVALUATIONS, _FEWEST_BATCHES = 40_000_000, 16


@dataclass(frozen=True)
class Greedy(Baseline):
    share: float = 0.03
    """The share of given pairs to flip, or of suggestions to replace."""
    rescore: bool = False
    swap: bool = True
    """False flips given pairs freely, as the paper does. The fair score is then 0 or 1."""

    def __post_init__(self) -> None:
        if not 0 <= self.share <= 1:
            raise UnbubbleError(f"greedy was given the share {self.share}. Use one from 0 to 1.")

    def adjusted(self, pool: Pool) -> np.ndarray:
        real = pool.targets != NOBODY
        chosen = real & (np.arange(real.shape[1]) < self.goal.k)
        sources = np.broadcast_to(pool.people[:, None], real.shape)
        board = _Board(pool.graph, sources, pool.targets, pool.scores.copy(), chosen, real)
        for count in self._batches(round(self.share * chosen.sum()), _FEWEST_BATCHES):
            board.swap(count)
        return board.fair_scores()

    def decide(self, scored: ScoredPairs) -> Decision:
        order = np.argsort(-scored.draws, kind="stable")
        columns = (*scored.pairs[:2], scored.scores, scored.plain, scored.fresh)
        board = _Board(scored.graph, *(column[None, order] for column in columns))
        moves = round(self.share * scored.pairs.size / (2 if self.swap else 1))
        affordable = _EVALUATIONS // (scored.pairs.size + scored.graph.edges.size + 1)
        for count in self._batches(moves, affordable):
            (board.swap if self.swap else board.flip)(count)
        back = np.argsort(order)
        predicted = board.chosen[0, back]
        return Decision(board.fair_scores()[0, back] if self.swap else predicted * 1.0, predicted)

    def choices(self, trials: Sequence[Trial]) -> list[Self]:
        own = self.tuned(trials)
        shares = {round(min(self.share * x, 1), 4) for x in (1 / 3, 2 / 3, 3, 10)} | {self.share}
        return [replace(own, share=share) for share in sorted(shares)]

    def _batches(self, moves: int, most: int) -> Iterator[int]:
        batches = min(moves, max(most, _FEWEST_BATCHES) if self.rescore else 1)
        return ((moves + batch) // batches for batch in range(batches))


class _Board:
    """Predictions in a table. A swap stays within a row: one person's list, or all given pairs."""

    def __init__(self, graph: Graph, *tables: np.ndarray):
        self.graph = graph
        self.sources, self.targets, self.scores, self.chosen, self.counted = tables
        self.free = self.counted.copy()

    def fair_scores(self) -> np.ndarray:
        # A tie with the pair that took its place must not let a pair back in.
        return np.where(self.free | self.chosen, self.scores, np.nextafter(self.scores, 0))

    def swap(self, count: int) -> None:
        """Make the `count` best swaps."""
        totals, depth = self._totals(), min(count, int(self.chosen.sum(axis=1).max()))

        def best_swaps(rows: np.ndarray) -> tuple[np.ndarray, ...]:
            changes, scores, chosen = (
                self._changes(totals, rows),
                self.scores[rows],
                self.chosen[rows],
            )
            saved, out = _lowest(np.where(chosen, changes, np.inf), scores, depth)
            added, into = _lowest(np.where(chosen, np.inf, changes), -scores, depth)
            loss = np.take_along_axis(scores, out, 1) - np.take_along_axis(scores, into, 1)
            return saved + added, loss, out, into

        changes, losses, out, into = map_rows(best_swaps, np.arange(len(self.chosen)), local=True)
        change, best = _lowest(changes.reshape(1, -1), losses.reshape(1, -1), count)
        rows, places = np.unravel_index(best[change < 0], changes.shape)
        leaving, coming = (rows, out[rows, places]), (rows, into[rows, places])
        self.scores[leaving], self.scores[coming] = self.scores[coming], self.scores[leaving]
        self.chosen[leaving], self.chosen[coming] = False, True
        self.free[leaving] = self.free[coming] = False

    def flip(self, count: int) -> None:
        """Make the `count` best single flips in the first row."""
        certainty = np.where(self.chosen, self.scores, 1 - self.scores)
        change, best = _lowest(self._changes(self._totals(), np.arange(1)), certainty, count)
        self.chosen[0, best[change < 0]] ^= True
        self.free[0, best[change < 0]] = False

    def _totals(self) -> list[Segregation]:
        graph, links = self.graph, self.chosen & self.counted
        together = graph.edges.joined(Edges(self.sources[links], self.targets[links]))
        return [segregation(a, together, directed=graph.directed) for a in graph.protected]

    def _changes(self, totals: list[Segregation], rows: np.ndarray) -> np.ndarray:
        """Return what each flip alone would do: 0 with an unknown end, inf if it is not allowed."""
        sources, signs = self.sources[rows], np.where(self.chosen[rows], -1, 1)
        seen = (self.graph.seen_as(a, self.targets[rows]) for a in self.graph.protected)
        each = [
            np.nan_to_num(now.after(sources, targets, signs) - now.value)
            for now, targets in zip(totals, seen, strict=True)
        ]
        return np.where(self.free[rows], np.sum(each, axis=0), np.inf)


def _lowest(values: np.ndarray, ties: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's lowest values in order, and their columns."""
    columns = np.arange(values.shape[1])
    if len(values) == 1 and 0 < count < len(columns):
        # A long row need not be sorted whole.
        columns = np.flatnonzero(values <= np.partition(values[0], count - 1)[count - 1])
    best = columns[np.lexsort((ties[:, columns], values[:, columns]))[:, :count]]
    return np.take_along_axis(values, best, 1), best
