"""Links as a sorted row for each person, and the ways in which kernels read them."""

from typing import NamedTuple

import numpy as np

from unbubble.runtime.kernels import in_place, kernel
from unbubble.runtime.prefetch import prefetch

_AHEAD = 24


class Adjacency(NamedTuple):
    """CSR rows, each sorted: person u's row is `indices[indptr[u]:indptr[u + 1]]`."""

    indptr: np.ndarray
    indices: np.ndarray

    @classmethod
    def of(cls, n: int, sources: np.ndarray, targets: np.ndarray, *, directed: bool) -> "Adjacency":
        """Index distinct pairs that are in sorted order."""
        # numpy asks for huge pages, and numba does not.
        indices = np.empty(len(sources) * (1 if directed else 2), np.int32)
        rows = cls(np.zeros(n + 1, np.int64), indices)
        _fill(rows, *_as_positions(sources, targets), not directed, np.empty(n, np.int64))
        return rows

    def contains(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        found = np.empty(len(sources), bool)
        _contains(self, *_as_positions(sources, targets), found)
        return found

    def contains_rows(self, targets: np.ndarray) -> np.ndarray:
        """Tell which entries of a table with a row for each person are in that person's row."""
        found = np.zeros(targets.shape, bool)
        _contains_rows(self, *_as_positions(targets), found)
        return found


def _as_positions(*columns: np.ndarray) -> list[np.ndarray]:
    """Return arrays of people in one form, since a kernel is compiled anew for each."""
    return [np.ascontiguousarray(column, np.int32) for column in columns]


@in_place
def _fill(
    rows: Adjacency, sources: np.ndarray, targets: np.ndarray, both_ways: bool, free: np.ndarray
) -> None:
    # Sorted edges fill each row in sorted order, so no row needs sorting.
    indptr, indices = rows
    for e in range(len(sources)):
        indptr[sources[e] + 1] += 1
        if both_ways:
            indptr[targets[e] + 1] += 1
    for u in range(len(indptr) - 1):
        free[u] = indptr[u]
        indptr[u + 1] += indptr[u]
    for e in range(len(sources)):
        u, v = sources[e], targets[e]
        if both_ways and e + 2 * _AHEAD < len(targets):
            later, soon = targets[e + 2 * _AHEAD], free[targets[e + _AHEAD]]
            prefetch(free, later, later + 1)
            prefetch(indices, soon, soon + 1)
        indices[free[u]] = v
        free[u] += 1
        if both_ways:
            indices[free[v]] = u
            free[v] += 1


@kernel(inline="always")
def row(adjacency: Adjacency, u: int) -> np.ndarray:
    """Return person u's row, inside a kernel."""
    return adjacency.indices[adjacency.indptr[u] : adjacency.indptr[u + 1]]


@in_place
def add_to_row(adjacency: Adjacency, u: int, amount: float, totals: np.ndarray) -> None:
    """Add an amount to the total of everyone in person u's row, inside a kernel."""
    indptr, indices = adjacency
    # Unsigned indices spare the check for negative ones.
    for slot in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
        totals[np.uint32(indices[slot])] += amount


@in_place
def has(adjacency: Adjacency, u: int, v: int) -> bool:
    """Tell whether v is in person u's row, inside a kernel."""
    return slot_of(adjacency, u, v) >= 0


@in_place
def slot_of(adjacency: Adjacency, u: int, v: int) -> int:
    """Return where in `indices` person u's row has v, or -1."""
    low, high = adjacency.indptr[u], adjacency.indptr[u + 1]
    end = high
    while low < high:
        middle = (low + high) >> 1
        if adjacency.indices[middle] < v:
            low = middle + 1
        else:
            high = middle
    return low if low < end and adjacency.indices[low] == v else -1


@in_place
def _contains(
    adjacency: Adjacency, sources: np.ndarray, targets: np.ndarray, found: np.ndarray
) -> None:
    for e in range(len(sources)):
        found[e] = has(adjacency, sources[e], targets[e])


@in_place
def _contains_rows(adjacency: Adjacency, targets: np.ndarray, found: np.ndarray) -> None:
    for u in range(len(targets)):
        for v in row(adjacency, u):
            for j in range(targets.shape[1]):
                found[u, j] |= targets[u, j] == v
