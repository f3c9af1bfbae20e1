"""Each person's events, newest first, and how long ago each was.

An event's age is the share of events that are newer, so that neither the clock's unit nor its gaps
matter. Only events of established people are counted: an import, or a new cohort that keeps to
itself, makes nobody else's past look older, and does not make its own members look lively.
"""

from typing import NamedTuple

import numpy as np

from unbubble.graph import Graph
from unbubble.runtime.kernels import kernel

STARTED, FIRST, COUNTED, RETURNED = 1, 2, 4, 8
"""An event's flags: this person started it; it is the pair's first; it counts as activity; the
other of the two has started one as well."""
# A person is established once this share of all events has followed their first.
_SETTLING = 0.1
# On the clock, time is measured by how long this share of the events took, the newest.
_CLOCK_SHARE = 0.1


class Timeline(NamedTuple):
    indptr: np.ndarray
    partners: np.ndarray
    ages: np.ndarray
    """From 0 for the newest to 1 for the oldest, and for those without a time."""
    waits: np.ndarray
    """The same by the clock, with no upper limit."""
    flags: np.ndarray


def timeline_of(graph: Graph) -> Timeline:
    assert graph.events is not None
    sources, targets, _, times = graph.events
    assert times is not None
    counted = _of_established(graph.n, sources, targets, times)
    indptr = np.append(0, np.cumsum(sum(np.bincount(e, None, graph.n) for e in (sources, targets))))
    columns = (np.empty(indptr[-1], kind) for kind in (np.int32, np.float32, np.float32, np.uint8))
    timeline = Timeline(indptr, *columns)
    _fill(timeline, sources, targets, *_elapsed(times, counted), counted)
    _flag_pairs(timeline)
    return timeline


def _elapsed(times: np.ndarray, counted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each event's age and wait."""
    ticks = times[counted]
    if not len(ticks):
        return np.ones(len(times), np.float32), np.ones(len(times), np.float32)
    start = np.searchsorted(ticks, ticks[int((1 - _CLOCK_SHARE) * len(ticks))])
    unit = ticks[-1] - ticks[max(start - 1, 0)] or 1
    waits = np.maximum(ticks[-1] - np.fmax(times, ticks[0] - unit), 0) / unit
    return _ages(times, ticks), waits.astype(np.float32)


@kernel
def _ages(times: np.ndarray, ticks: np.ndarray) -> np.ndarray:
    ages, older = np.empty(len(times), np.float32), 0
    for e, time in enumerate(times):
        while older < len(ticks) and ticks[older] <= time:
            older += 1
        ages[e] = 1 - older / len(ticks)
    return ages


@kernel
def _of_established(
    n: int, sources: np.ndarray, targets: np.ndarray, times: np.ndarray
) -> np.ndarray:
    """Tell which events have a time, and an established person at either end."""
    joined, counted = np.full(n, len(times), np.int32), np.empty(len(times), np.bool_)
    earlier, settling = 0, _SETTLING * len(times)
    for e, time in enumerate(times):
        if e and not np.isnan(time) and time != times[e - 1]:
            earlier = e
        u, v = sources[e], targets[e]
        joined[u], joined[v] = min(joined[u], earlier), min(joined[v], earlier)
        established = min(joined[u], joined[v]) <= max(earlier - settling, settling)
        counted[e] = established and not np.isnan(time)
    return counted


@kernel
def _fill(
    timeline: Timeline,
    sources: np.ndarray,
    targets: np.ndarray,
    ages: np.ndarray,
    waits: np.ndarray,
    counted: np.ndarray,
) -> None:
    free = timeline.indptr[1:].copy()
    for e in range(len(sources)):
        for u, v, flag in ((sources[e], targets[e], STARTED), (targets[e], sources[e], 0)):
            free[u] -= 1
            at = free[u]
            timeline.partners[at], timeline.flags[at] = v, flag | COUNTED * counted[e]
            timeline.ages[at], timeline.waits[at] = ages[e], waits[e]


@kernel
def _flag_pairs(timeline: Timeline) -> None:
    indptr, partners, _, _, flags = timeline
    ways = np.zeros(len(indptr), np.uint8)
    for u in range(len(indptr) - 1):
        for at in range(indptr[u + 1] - 1, indptr[u] - 1, -1):
            flags[at] |= FIRST * (ways[partners[at]] == 0)
            ways[partners[at]] |= 1 + (flags[at] & STARTED)
        for at in range(indptr[u], indptr[u + 1]):
            flags[at] |= RETURNED * (ways[partners[at]] == 3)
        for at in range(indptr[u], indptr[u + 1]):
            ways[partners[at]] = 0
