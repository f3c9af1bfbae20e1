"""Draw pairs that are not links, and split a graph as Masrour et al. (2020) do."""

import numpy as np

from unbubble.algorithms.predictors.base import Examples
from unbubble.graph import NO_EDGES, Edges, Graph


def non_links(graph: Graph, count: int, rng: np.random.Generator, avoid: Edges = NO_EDGES) -> Edges:
    """Return `count` distinct pairs that are neither edges nor in `avoid`, or all that there are.

    Every pair has a number. The draw is among the free numbers alone, so it is uniform, needs no
    retries on a dense graph, and costs O((edges + count) log edges).
    """
    n, people = graph.n, np.arange(graph.n, dtype=np.int64)
    # Row u holds u's pairs with everyone else if the graph is directed, else with those after u.
    starts = np.append(0, np.cumsum(np.full(n, n - 1) if graph.directed else n - 1 - people))
    u, v = graph.edges.joined(avoid).simple(directed=graph.directed)[:2]
    taken = starts[u] + (v - (v > u) if graph.directed else v - u - 1)
    free = int(starts[-1]) - len(taken)
    numbers = rng.choice(free, min(count, free), replace=False)
    numbers += np.searchsorted(taken - np.arange(len(taken)), numbers, side="right")
    u = np.searchsorted(starts, numbers, side="right") - 1
    place = numbers - starts[u]
    v = place + (place >= u) if graph.directed else place + u + 1
    return Edges(u.astype(np.int32), v.astype(np.int32))


def balanced(graph: Graph, links: Edges, rng: np.random.Generator) -> Examples:
    """Return the links and as many pairs that are neither links nor edges, shuffled."""
    pairs = links.joined(non_links(graph, links.size, rng, avoid=links))
    order = rng.permutation(pairs.size)
    return Examples(pairs.sources[order], pairs.targets[order], order < links.size)


def paper_split(graph: Graph, seed: int, hidden_share: float = 0.8) -> tuple[Graph, Examples]:
    """Return a training graph, and its hidden edges mixed with as many non-links.

    The training graph keeps a random spanning forest, so whoever was connected stays connected
    (weakly, if the graph is directed). A sparse graph may so hide less than `hidden_share`.
    """
    rng, edges = np.random.default_rng(seed), graph.edges
    spare = np.flatnonzero(~_spanning_forest(graph, rng))
    hidden = np.zeros(edges.size, bool)
    hidden[rng.permutation(spare)[: round(hidden_share * edges.size)]] = True
    return graph.without(hidden), balanced(graph, edges.take(hidden), rng)


def _spanning_forest(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """Mark the edges of the lightest forest under random weights."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    # Distinct weights from 1 up, so that each weight in the forest names its edge.
    weights = rng.permutation(graph.edges.size) + 1.0
    forest = minimum_spanning_tree(csr_array((weights, graph.edges[:2]), (graph.n, graph.n)))
    return np.isin(weights, forest.data)
