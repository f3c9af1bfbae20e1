"""Tell which accepted suggestions caused their link, so that a job does not grade itself on them.

Some suggested pairs would have linked anyway. To count every accepted suggestion as found unaided
flatters the lists, and to count none teaches the model that its best guesses never come true.
Nobody can tell which are which, but their number follows from the links formed outside the lists:

    unaided links inside the lists = those outside * r / (1 - r)

where r is the share of unaided links that the lists were measured to find. That many are drawn from
the accepted suggestions, spread over the scores as the lists' own expectation is. The rest are
prompted.
"""

import numpy as np

from unbubble.algorithms.measures.accepted import Accepted
from unbubble.graph import Edges, Graph
from unbubble.graph.hashing import pair_draws

BANDS = 64
_KEPT, _NAMED = 30, 31
_MOST_FOUND = 0.9


def expectation(scores: np.ndarray) -> np.ndarray:
    """Sum suggestions' scores over bands of score."""
    return np.bincount(_band(scores), scores, BANDS)


def prompted(graph: Graph, taken: Edges, expected: np.ndarray, new: int, recall: float) -> Edges:
    """Return the links to count as prompted.

    `taken` are the suggestions that became links, with their scores as weights, and `expected` is
    the `expectation` of all the suggestions. Since they were made, `new` links have formed in all.
    """
    accepted = Accepted.of(graph, taken)
    links = accepted.links
    if not links.size:
        return links
    assert links.weights is not None
    # Recall counts a link once in each list that has it.
    found = min(recall * graph.ends_of_a_link * links.size / accepted.total, _MOST_FOUND)
    unaided = max(_findable(graph, new) - links.size, 0) * found / (1 - found)
    bands = _band(links.weights)
    counts = np.bincount(bands, minlength=BANDS)
    shares = _filled(counts, expected * (counts > 0), unaided) / np.maximum(counts, 1)
    # Systematic sampling gives each band its number, where independent draws would add noise.
    order = np.lexsort((pair_draws(graph, *links[:2], 0, _KEPT), bands))
    kept = np.diff(np.round(np.cumsum(shares[bands[order]])), prepend=0) > 0
    return links.take(np.sort(order[~kept]))


def link_hashes(graph: Graph, links: Edges) -> np.ndarray:
    """Return a float for each link, by which a later run can know it without its people's keys."""
    return pair_draws(graph, *links[:2], 0, _NAMED, ordered=graph.directed)


def _band(scores: np.ndarray) -> np.ndarray:
    return np.clip(-2 * np.log2(np.maximum(scores, 1e-30)), 0, BANDS - 1).astype(int)


def _filled(room: np.ndarray, weights: np.ndarray, total: float) -> np.ndarray:
    """Share a total out by weight. What does not fit in one place goes to the others."""
    if total >= room[weights > 0].sum():
        return room
    levels = np.sort(room[weights > 0] / weights[weights > 0])
    held = np.minimum(np.outer(levels, weights), room).sum(axis=1)
    return np.minimum(np.interp(total, np.append(0, held), np.append(0, levels)) * weights, room)


def _findable(graph: Graph, new: int) -> int:
    """Count the newest links that recall is about: those between people who had a link before."""
    if graph.edges.times is None or not 0 < new < graph.edges.size:
        return new
    order = np.argpartition(np.nan_to_num(graph.edges.times, nan=-np.inf), -new)
    old, newest = graph.edges.take(order[:-new]), graph.edges.take(order[-new:])
    present = old.present(graph.n)
    found = present[newest.sources] & present[newest.targets] & graph.allowed.eligible(*newest[:2])
    return int(found.sum())
