"""Choose the candidates that a person keeps: the best overall, and the best from other groups.

A re-ranker cannot promote what was cut, so the fairness stage hands the predictor a quota. The
predictor passes its scored candidates to `keep_candidates`, and never looks at the groups.
"""

from typing import NamedTuple

import numpy as np

from unbubble.graph.rules import Allowed
from unbubble.runtime.kernels import in_place, kernel
from unbubble.runtime.simd import LANES, any_reach

NOBODY = -1


class Quota(NamedTuple):
    best: int
    """How many of the best candidates to keep."""
    outside: int
    """How many more to keep from outside the person's group, for each row of `strata`."""
    strata: np.ndarray
    """int32 (attributes, people): each person's group, negative where unknown."""
    seen: np.ndarray
    """The same, as each is seen when they are someone's candidate."""

    @classmethod
    def top(cls, k: int) -> "Quota":
        """Return a quota that keeps the k best and sees no groups."""
        return cls(k, 0, *np.empty((2, 0, 0), np.int32))

    @property
    def width(self) -> int:
        return self.best + self.outside * len(self.strata)


class Candidates(NamedTuple):
    """A row for each person: the best first, then those from other groups, then NOBODY."""

    targets: np.ndarray
    scores: np.ndarray

    @classmethod
    def empty(cls, people: int, quota: Quota) -> "Candidates":
        shape = (people, quota.width)
        return cls(np.full(shape, NOBODY, np.int32), np.zeros(shape))


@in_place
def keep_best(
    targets: np.ndarray, scores: np.ndarray, start: int, end: int, stop: int, v: int, score: float
) -> int:
    """Insert v into the sorted slots start..end, which may grow to `stop`; return the new end.

    Higher scores come first, and ties go to the lower key.
    """
    at = start
    for j in range(np.uint64(start), np.uint64(end)):
        at += (scores[j] > score) | ((scores[j] == score) & (targets[j] < v))
    if at < stop:
        last = min(end, stop - 1)
        for j in range(last - at):
            scores[np.uint64(last - j)] = scores[np.uint64(last - j - 1)]
        for j in range(last - at):
            targets[np.uint64(last - j)] = targets[np.uint64(last - j - 1)]
        targets[at], scores[at] = v, score
    return min(end + 1, stop)


@in_place
def best_of(
    pool: np.ndarray, pool_scores: np.ndarray, targets: np.ndarray, scores: np.ndarray
) -> int:
    """Fill `targets` with the best of a pool, passing over negative scores; return how many."""
    end, bar = 0, _low_bar(pool_scores, len(targets))
    i = _next(pool_scores, 0, bar)
    while i < len(pool):
        # The leaves of a star all tie, and most come too late.
        if end < len(targets) or pool_scores[i] > bar or pool[i] < targets[end - 1]:
            end = keep_best(targets, scores, 0, end, len(targets), pool[i], pool_scores[i])
            if end == len(targets):
                bar = scores[end - 1]
        i = _next(pool_scores, i + 1, bar)
    return end


@in_place
def _next(scores: np.ndarray, i: int, bar: float) -> int:
    """Return the first place from i on whose score reaches the bar, or else the end."""
    if i < len(scores) and scores[i] >= bar:
        return i
    while i + LANES <= len(scores) and not any_reach(scores, i, bar):
        i += LANES
    while i < len(scores) and not scores[i] >= bar:
        i += 1
    return i


@kernel
def _low_bar(scores: np.ndarray, count: int) -> float:
    """Return a score that at least `count` entries reach, to spare most insertions."""
    if len(scores) < 4 * count:
        return 0.0
    # Each lane's best is a distinct entry, so the count-th best of those is reached often enough.
    lanes, low, high = np.zeros(2 * count), 0.0, 0.0
    for start in range(0, len(scores) - len(lanes) + 1, len(lanes)):
        part = scores[start : start + len(lanes)]
        for j in range(len(lanes)):
            lanes[j] = part[j] if part[j] > lanes[j] else lanes[j]
    for best in lanes:
        high = best if best > high else high
    for _ in range(12):
        middle, reached = (low + high) / 2, 0
        for best in lanes:
            reached += int(best >= middle)
        low, high = (middle, high) if reached >= count else (low, middle)
    return low


@in_place
def bar_ineligible(allowed: Allowed, u: int, pool: np.ndarray, pool_scores: np.ndarray) -> None:
    """Give a negative score to those of a pool whom the rules do not let u see."""
    if allowed.restricted:
        own, shown = allowed.sees[u], allowed.shown
        for i in range(len(pool)):
            if shown[pool[i]] != own:
                pool_scores[i] = -1


@in_place
def keep_candidates(
    quota: Quota,
    u: int,
    pool: np.ndarray,
    pool_scores: np.ndarray,
    targets: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill person u's empty row from distinct candidates, passing over negative scores."""
    end = best_of(pool, pool_scores, targets[: quota.best], scores)
    if len(pool) <= quota.best:
        return
    for a in range(len(quota.strata)):
        own, start, bar = quota.strata[a, u], end, 0.0
        if own < 0:
            continue
        i = _next(pool_scores, 0, bar)
        while i < len(pool):
            v = pool[i]
            wanted = end < start + quota.outside or pool_scores[i] > bar or v < targets[end - 1]
            wanted = wanted and quota.seen[a, v] >= 0 and quota.seen[a, v] != own
            if wanted:
                for j in range(np.uint64(start)):
                    wanted &= targets[j] != v
            if wanted:
                stop = start + quota.outside
                end = keep_best(targets, scores, start, end, stop, v, pool_scores[i])
                if end == stop:
                    bar = scores[end - 1]
            i = _next(pool_scores, i + 1, bar)
