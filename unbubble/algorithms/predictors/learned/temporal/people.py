"""What a person's timeline says of them: how active they are, since when, and with whom."""

from collections.abc import Iterator

import numpy as np

from unbubble.algorithms.predictors.learned.temporal.timeline import (
    COUNTED,
    FIRST,
    RETURNED,
    STARTED,
    Timeline,
)
from unbubble.runtime.kernels import kernel
from unbubble.runtime.simd import LANES

_AGE_SCALES, _WAIT_SCALES, _SESSION_SCALES = (
    (0.002, 0.01, 0.05, 0.25, np.inf),
    (0.03, 0.3),
    (0.025, 0.1),
)
_PARTNER_SCALE = 0.15
# Events further back than this many scales add nothing that matters.
_HORIZON = 12
# However many events someone has within this span of ages, they are one session.
_SESSION = 0.005
PERIODS = LANES


def person_features(timeline: Timeline, degrees: np.ndarray) -> dict[str, np.ndarray]:
    """Return a number for each person under each name. All are 0 for someone with no events."""
    features = dict(_activity(timeline))
    features.update(_dates(timeline))
    features.update(_partners(timeline, features, degrees))
    return {name: np.where(degrees > 0, values, np.float32(0)) for name, values in features.items()}


def _activity(timeline: Timeline) -> Iterator[tuple[str, np.ndarray]]:
    for scale in _AGE_SCALES:
        received, started, links_received, links_started = _decayed(timeline, timeline.ages, scale)
        yield f"events started, {scale}", started + links_started
        yield f"events received, {scale}", received + links_received
        yield f"links started, {scale}", links_started
        yield f"links received, {scale}", links_received
    for scale in _WAIT_SCALES:
        yield f"events by the clock, {scale}", _decayed(timeline, timeline.waits, scale).sum(axis=0)
    for scale in (*_SESSION_SCALES, np.inf):
        yield f"sessions, {scale}", _sessions(timeline, scale)


def _dates(timeline: Timeline) -> Iterator[tuple[str, np.ndarray]]:
    ages, waits = (np.append(column, np.float32(1)) for column in timeline[2:4])
    last, oldest = timeline.indptr[:-1], timeline.indptr[1:] - 1
    started = ages[_newest(timeline, STARTED)]
    yield "first event", ages[oldest]
    yield "last event", ages[last]
    yield "last event started", started
    yield "last link", ages[_newest(timeline, FIRST)]
    yield "last event by the clock", waits[last]
    yield "first event by the clock", waits[oldest]
    yield "just joined", 1 / (ages[oldest] + 0.002)
    yield "just active", 1 / (ages[last] + 0.001)
    yield "just started", 1 / (started + 0.001)


def _partners(
    timeline: Timeline, features: dict[str, np.ndarray], degrees: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Yield means over a person's links, in which the newest weigh most."""
    of_partners = {
        "partners' degree": np.log1p(degrees),
        "partners' activity": np.log1p(features["sessions, 0.1"]),
        "partners' first event": features["first event"],
        "partners' last event": features["last event"],
    }
    means = _means(timeline, np.column_stack([*of_partners.values()]).astype(np.float32))
    yield from zip([*of_partners, "answers", "is answered"], means.T, strict=True)


@kernel(fastmath={"contract", "afn"})
def _decayed(timeline: Timeline, elapsed: np.ndarray, scale: float) -> np.ndarray:
    """Return the sum of exp(-elapsed / scale) for each person, by STARTED and FIRST."""
    indptr, rate = timeline.indptr, np.float32(-1 / scale)
    sums = np.zeros((4, len(indptr) - 1), np.float32)
    for u in range(len(indptr) - 1):
        for at in range(indptr[u], indptr[u + 1]):
            if elapsed[at] > _HORIZON * scale:
                break
            if timeline.flags[at] & COUNTED:
                sums[timeline.flags[at] & (STARTED | FIRST), u] += np.exp(rate * elapsed[at])
    return sums


@kernel
def _sessions(timeline: Timeline, scale: float) -> np.ndarray:
    indptr = timeline.indptr
    sums = np.zeros(len(indptr) - 1, np.float32)
    worth = np.exp(-np.arange(int(1 / _SESSION) + 2) * _SESSION / scale)
    for u in range(len(sums)):
        previous = -1
        for at in range(indptr[u], indptr[u + 1]):
            session = int(timeline.ages[at] * np.float32(1 / _SESSION))
            if timeline.flags[at] & COUNTED and session != previous:
                sums[u] += worth[session]
                previous = session
    return sums


@kernel
def _newest(timeline: Timeline, flag: int) -> np.ndarray:
    """Return where each person's newest event with the flag is, or -1."""
    places = np.full(len(timeline.indptr) - 1, -1)
    for u in range(len(places)):
        for at in range(timeline.indptr[u], timeline.indptr[u + 1]):
            if timeline.flags[at] & flag:
                places[u] = at
                break
    return places


@kernel
def _means(timeline: Timeline, values: np.ndarray) -> np.ndarray:
    """Return the means of the partners' values, then the shares of links received and of links
    started that came to go both ways."""
    count = values.shape[1]
    means, weights = np.zeros((len(values), count + 2), np.float32), np.empty(2, np.float32)
    for u in range(len(values)):
        weights[0] = weights[1] = 0
        for at in range(timeline.indptr[u], timeline.indptr[u + 1]):
            flags = timeline.flags[at]
            if flags & FIRST:
                weight = np.exp(timeline.ages[at] * np.float32(-1 / _PARTNER_SCALE))
                weights[flags & STARTED] += weight
                means[u, count + (flags & STARTED)] += weight * (flags & RETURNED > 0)
                for k in range(count):
                    means[u, k] += weight * values[timeline.partners[at], k]
        for k in range(count):
            means[u, k] /= weights[0] + weights[1] + 1e-6
        for way in range(2):
            means[u, count + way] = (means[u, count + way] + 0.25) / (weights[way] + 0.5)
    return means


@kernel
def periods_of(timeline: Timeline) -> np.ndarray:
    """Return when each person was active, as a unit vector. Recent periods are the shortest."""
    periods = np.zeros((len(timeline.indptr) - 1, PERIODS), np.float32)
    for u in range(len(periods)):
        start, stop = timeline.indptr[u], timeline.indptr[u + 1]
        for age in timeline.ages[start:stop]:
            periods[u, min(int(np.sqrt(age) * PERIODS), PERIODS - 1)] += 1 / (stop - start)
    return np.sqrt(periods)
