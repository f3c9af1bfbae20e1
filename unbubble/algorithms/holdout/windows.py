"""Cut a graph's history into windows: the links that formed in each, and the graph before it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from unbubble.algorithms.holdout.splits import Split, unaided
from unbubble.graph import Graph

WINDOW_SHARE = 0.02
"""The share of the unaided links in a window, as nearly as equal times allow."""

_MOST_WINDOWS, _FEWEST_WINDOWS = 45, 2
# Older windows are left out once their graphs hold this many edges in all.
_MOST_EDGES = 4_000_000


def cut_times(times: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the distinct times before which nearest to these shares lie. NaN is the oldest."""
    ordered = np.sort(np.nan_to_num(times, nan=-np.inf))
    distinct, earlier = (x[1:] for x in np.unique(ordered, return_index=True))
    if not len(distinct):
        return distinct
    midway = (earlier[1:] + earlier[:-1]) / 2
    return distinct[np.unique(np.searchsorted(midway, shares * len(times)))]


def windows(graph: Graph, seed: int, reporting: int = 0) -> list[Split]:
    """Return the windows, newest first; none without times. The first few also give figures."""
    count = np.clip(_MOST_EDGES // max(graph.edges.size, 1), _FEWEST_WINDOWS, _MOST_WINDOWS)
    found = windows_at(graph, 1 - WINDOW_SHARE * np.arange(1, _MOST_WINDOWS + 1), seed, count)
    return [replace(split, reports=place < reporting) for place, split in enumerate(found)]


def windows_at(
    graph: Graph, shares: np.ndarray, seed: int, most: int | None = None
) -> Iterator[Split]:
    """Yield the windows that start after these shares of the links, newest first.

    A window's links are those that people made unaided, where both had a link already. Whoever had
    none is not there yet, and so has no list and is in none.
    """
    if graph.events is None or graph.edges.times is None:
        return
    links = graph.edges.take(unaided(graph))
    assert links.times is not None
    end = np.inf
    for start in cut_times(links.times, shares)[::-1][:most]:
        past = graph.before(start)
        present = past.edges.present(graph.n)
        inside = (links.times >= start) & (links.times < end)
        formed = links.take(inside & present[links.sources] & present[links.targets])
        past, end = replace(past, rules=past.rules.among(present)), start
        if formed.size:
            yield Split(past, formed, seed)
