"""Pairs of people: links, suggestions or exclusions."""

from typing import NamedTuple

import numpy as np

from unbubble.graph.adjacency import Adjacency


class Edges(NamedTuple):
    """Pairs of people by position, with an optional weight and time (NaN if absent) for each."""

    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray | None = None
    times: np.ndarray | None = None

    @property
    def size(self) -> int:
        return len(self.sources)

    def take(self, rows: np.ndarray | slice) -> "Edges":
        weights, times = (None if column is None else column[rows] for column in self[2:])
        return Edges(self.sources[rows], self.targets[rows], weights, times)

    def joined(self, other: "Edges") -> "Edges":
        """Return the pairs of both, without weights or times."""
        return Edges(np.append(self.sources, other.sources), np.append(self.targets, other.targets))

    def reversed(self) -> "Edges":
        return self._replace(sources=self.targets, targets=self.sources)

    def simple(self, *, directed: bool) -> "Edges":
        """Sort, drop self-loops, and collapse repeats to their top weight and earliest time.

        A row without a time counts as the earliest.
        """
        loops = self.sources == self.targets
        edges = self.take(~loops) if loops.any() else self
        first, second = edges.sources, edges.targets
        codes = (first if directed else np.minimum(first, second)).astype(np.int64)
        codes <<= 32
        codes |= second if directed else np.maximum(first, second)
        order = None if edges.weights is None and edges.times is None else np.argsort(codes)
        codes.sort()
        fresh = np.ones(len(codes), bool)
        np.not_equal(codes[1:], codes[:-1], out=fresh[1:])
        weights, times = (
            None if column is None else merge.reduceat(column[order], np.flatnonzero(fresh))
            for column, merge in ((edges.weights, np.fmax), (edges.times, np.minimum))
        )
        targets = codes.astype(np.int32)[fresh]
        codes >>= 32
        return Edges(codes.astype(np.int32)[fresh], targets, weights, times)

    def present(self, n: int) -> np.ndarray:
        """Mark which of n people are at either end of a pair."""
        present = np.zeros(n, bool)
        present[self.sources] = present[self.targets] = True
        return present

    def by_time(self) -> "Edges":
        """Sort timed rows, the undated first, so that the order they came in cannot show."""
        assert self.times is not None
        times = np.nan_to_num(self.times, nan=-np.inf)
        order = np.argsort(times)
        # Sorting on several keys is slow, so only rows that share a time get it.
        same = (times := times[order])[1:] == times[:-1]
        tied = np.flatnonzero(np.append(same, False) | np.append(False, same))
        rows = self.take(order[tied])
        ends = rows.sources.astype(np.int64) << 32 | rows.targets.astype(np.int64)
        weights = [] if rows.weights is None else [rows.weights]
        order[tied] = order[tied][np.lexsort((*weights, ends, times[tied]))]
        return self.take(order)

    def before(self, moment: float) -> "Edges":
        """Return the earlier rows, and those without a time."""
        return self if self.times is None else self.take(~(self.times >= moment))

    def rows(self, n: int, *, directed: bool) -> Adjacency:
        """Index edges that `simple` has put in order."""
        return Adjacency.of(n, self.sources, self.targets, directed=directed)


NO_EDGES = Edges(np.empty(0, np.int32), np.empty(0, np.int32))
