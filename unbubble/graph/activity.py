"""Who has many links, and who has made them lately. Time is counted in rows, whatever its unit."""

import numpy as np

from unbubble.graph import Graph
from unbubble.graph.clock import EARLIEST_DATE, YEAR

_RECENT = 0.05


def highest_first(values: np.ndarray) -> np.ndarray:
    """Return everyone, with ties in key order."""
    return np.argsort(-values, kind="stable").astype(np.int32)


def by_popularity(graph: Graph) -> np.ndarray:
    """Return everyone, from the most links to the fewest."""
    return highest_first(graph.degrees)


def ages(graph: Graph) -> np.ndarray:
    """Return for each event the share of events that are newer."""
    assert graph.events is not None and graph.events.times is not None
    times = np.nan_to_num(graph.events.times, nan=-np.inf)
    return 1 - np.searchsorted(times, times, side="right") / max(len(times), 1)


def activity(graph: Graph) -> np.ndarray:
    """Return each person's number of events, with the older ones counting for less."""
    assert graph.events is not None
    weights = np.exp(-ages(graph) / _RECENT)
    return np.bincount(graph.events.sources, weights, graph.n) + np.bincount(
        graph.events.targets, weights, graph.n
    )


def dormant(graph: Graph) -> np.ndarray | None:
    """Mark who has been silent for a year when the events end. None unless times are dates."""
    if graph.events is None or graph.events.times is None:
        return None
    times = graph.events.times
    if not len(times) or not EARLIEST_DATE <= times[-1] < 100 * EARLIEST_DATE:
        return None
    last = np.full(graph.n, np.nan)
    for end in graph.events[:2]:
        np.fmax.at(last, end, times)
    return last < times[-1] - YEAR
