"""Products with the adjacency matrix, which is never stored, and who can be reached from whom."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from unbubble.algorithms.inference.methods.parts import in_parts
from unbubble.graph import Graph
from unbubble.graph.adjacency import Adjacency, row
from unbubble.runtime.blocks import threads
from unbubble.runtime.kernels import kernel
from unbubble.runtime.prefetch import prefetch

# Below this many additions, waking a thread costs more than it saves.
_SMALLEST_PART = 150_000
# Scattered reads of x keep the processor from fetching the next rows by itself.
_AHEAD = 256
_STRETCH, _LONGEST = 256, 63


def hop(
    graph: Graph,
    x: np.ndarray,
    scale: np.ndarray | None = None,
    weights: np.ndarray | None = None,
    order: np.ndarray | None = None,
) -> np.ndarray:
    """Return diag(scale) A x, for x of shape (people, columns). Rows scaled by 0 cost nothing.

    `weights`, one for each entry of `graph.neighbors.indices`, take the place of A's ones.
    The `order` of the rows changes no result.
    """
    adjacency, x = graph.neighbors, np.ascontiguousarray(x, np.float64)
    scale = np.ones(graph.n) if scale is None else np.ascontiguousarray(scale, np.float64)
    out = np.empty(x.shape)
    entries = len(adjacency.indices)
    count = max(1, min(entries * x.shape[1] // _SMALLEST_PART, 4 * threads()))
    cuts = np.searchsorted(adjacency.indptr, np.arange(count) * entries // count).tolist()

    def fill(part: tuple[int, int]) -> None:
        if x.shape[1] == 1:
            _sum_column(adjacency, weights, order, x.ravel(), scale, out.ravel(), *part)
        else:
            _sum_rows(adjacency, weights, x, scale, out, *part)

    in_parts(fill, list(pairwise([*cuts, graph.n])))
    return out


def hopping(graph: Graph, scale: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """Return `hop` with this scale, made ready to be applied many times."""
    order = np.empty(graph.n, np.int32)
    _sort_by_length(graph.degrees, scale, order)
    return partial(hop, graph, scale=scale, order=order)


def within(graph: Graph, start: np.ndarray, hops: int) -> np.ndarray:
    """Tell who ends a walk of exactly so many hops from one of the people marked in `start`."""
    for _ in range(hops):
        start = hop(graph, start[:, None])[:, 0] > 0
    return start


def reach(
    graph: Graph, start: np.ndarray, odd: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Tell who ends a walk of even length, and who one of odd length, from the marked people.

    `odd` marks people already known to end an odd one. Whoever has both marks costs nothing.
    """
    seen = start.astype(np.uint8)
    if odd is not None:
        seen += odd * np.uint8(2)
    _search(graph.neighbors, seen)
    return seen & 1 > 0, seen & 2 > 0


def inverse(x: np.ndarray) -> np.ndarray:
    """Return 1 / x where x is positive, and 0 elsewhere."""
    return np.divide(1.0, x, out=np.zeros(x.shape), where=x > 0)


@kernel
def _sort_by_length(degrees: np.ndarray, scale: np.ndarray, order: np.ndarray) -> None:
    """Put rows of equal length together in each stretch, so that a loop's end can be foreseen."""
    lengths, ends = np.empty(_STRETCH, np.uint8), np.empty(_LONGEST + 2, np.uint32)
    for first in range(0, len(order), _STRETCH):
        size = min(_STRETCH, len(order) - first)
        ends[:] = 0
        for k in range(size):
            lengths[k] = min(degrees[first + k], _LONGEST) * (scale[first + k] != 0)
            ends[lengths[k] + 1] += 1
        for length in range(_LONGEST):
            ends[length + 1] += ends[length]
        for k in range(size):
            order[first + ends[lengths[k]]] = first + k
            ends[lengths[k]] += 1


@kernel
def _sum_column(
    adjacency: Adjacency,
    weights: np.ndarray | None,
    order: np.ndarray | None,
    x: np.ndarray,
    scale: np.ndarray,
    out: np.ndarray,
    first: int,
    last: int,
) -> None:
    indptr, indices = adjacency
    # Unsigned positions spare numba's check for negative indices.
    for k in range(first, last):
        soon = indptr[np.uint64(min(k + _STRETCH, len(out)))]
        prefetch(indices, soon, soon + 32)
        u = np.uint32(k if order is None else order[np.uint64(k)])
        total = 0.0
        if scale[u] != 0:
            for e in range(np.uint64(indptr[u]), np.uint64(indptr[u + np.uint64(1)])):
                total += (1.0 if weights is None else weights[e]) * x[np.uint32(indices[e])]
        out[u] = scale[u] * total


@kernel
def _sum_rows(
    adjacency: Adjacency,
    weights: np.ndarray | None,
    x: np.ndarray,
    scale: np.ndarray,
    out: np.ndarray,
    first: int,
    last: int,
) -> None:
    indptr, indices = adjacency
    out[first:last] = 0
    for u in range(first, last):
        prefetch(indices, indptr[u] + _AHEAD, indptr[u] + _AHEAD + 32)
        if scale[u] != 0:
            for e in range(np.uint64(indptr[u]), np.uint64(indptr[u + 1])):
                v, weight = np.uint32(indices[e]), 1.0 if weights is None else weights[e]
                for c in range(x.shape[1]):
                    out[u, c] += weight * x[v, c]
            for c in range(x.shape[1]):
                out[u, c] *= scale[u]


@kernel
def _search(adjacency: Adjacency, seen: np.ndarray) -> None:
    """Mark each person with bit 1 if an even walk ends there, and bit 2 if an odd one does."""
    queue = np.empty(2 * len(seen), np.int32)
    head = tail = 0
    # Two sweeps in memory order settle nearly everyone after a look at a friend or two, which is
    # many times quicker than a search. Only what the second sweep changed is left to spread.
    for sweep in range(2):
        for u in range(len(seen)):
            before = seen[u]
            if before == 3:
                continue
            for v in row(adjacency, u):
                seen[u] |= _flipped(seen[v])
                if seen[u] == 3:
                    break
            if sweep and seen[u] != before:
                queue[tail] = u
                tail += 1
    while head < tail:
        u = queue[head]
        head += 1
        for v in row(adjacency, u):
            if _flipped(seen[u]) & ~seen[v]:
                seen[v] |= _flipped(seen[u])
                queue[tail] = v
                tail += 1


@kernel(inline="always")
def _flipped(bits: int) -> int:
    return (bits & 1) << 1 | bits >> 1
