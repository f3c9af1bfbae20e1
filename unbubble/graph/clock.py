"""Make a column of times fit to learn from, and say what was wrong with it.

A calendar's times become seconds since 1970, whichever unit each was in. Any other clock (waves,
years, seconds from the start) keeps its numbers, since only their order matters. A time that cannot
be when the link formed becomes NaN: the link stays, and counts as older than all the others.
"""

import time

import numpy as np

from unbubble.errors import UnbubbleError
from unbubble.graph.edges import Edges

YEAR = 365.2425 * 86_400
EARLIEST_DATE = 1e8
"""March 1973. From then until today, a time reads as a date in one unit only."""

_ERROR_OF_CLOCKS, _UNIT = 86_400, 1000
# A time is far from the rest beyond this many times their own span.
_FAR = 20
# One moment is a migration if it has this share of the rows, and so many times the usual number.
_BULK_SHARE, _BULK_TIMES, _FEWEST_BULK = 0.02, 20, 50


class AmbiguousTimes(UnbubbleError):
    """Some rows may be in another unit than the rest. A reader says where `rows` are."""

    def __init__(self, rows: np.ndarray) -> None:
        super().__init__(
            f"{len(rows):,} times are about a thousand times off from the others, so they may be "
            "in another unit, or may be wrong. Write them all in one unit, or leave those empty."
        )
        self.rows = rows


def cleaned(rows: Edges, n: int, *, links: bool = True) -> tuple[np.ndarray, list[str]]:
    """Return the rows' times, and a phrase for each fault found. `links` are among n people."""
    assert rows.times is not None
    times, found = rows.times.astype(np.float64), []

    def drop(faulty: np.ndarray, what: str) -> None:
        if count := np.count_nonzero(faulty):
            times[faulty] = np.nan
            found.append(f"{count:,} {what}")

    drop(np.isnan(times), "have no time")
    if _is_calendar(times, latest := time.time() + _ERROR_OF_CLOCKS):
        _refuse_other_unit(times, np.abs(times) < EARLIEST_DATE, _UNIT)
        times, units = _in_seconds(times, latest)
        if rescaled := np.count_nonzero(units >= 0) - np.bincount(units[units >= 0]).max():
            found.append(f"{rescaled:,} were in another unit than the rest, and were converted")
        drop(times < EARLIEST_DATE, "are dated about 1970 or before")
        drop(times > latest, "lie in the future")
    else:
        far = _far_ahead(times)
        # A long tail is part of the clock. In another unit it would be spread as the rest is.
        if far.any() and np.median(times[far]) / _UNIT >= np.nanquantile(times[~far], 0.1):
            _refuse_other_unit(times, far, 1 / _UNIT)
        drop(far & _past_a_gap(times), "lie far beyond the others")
    drop(_migrated(times), "share one time, as after a migration")
    if links:
        drop(_imported(rows, times, n), "are one import or cohort, of people with no earlier links")
    return times, found


def _in_seconds(times: np.ndarray, latest: float) -> tuple[np.ndarray, np.ndarray]:
    """Convert what reads as a date. Also return each one's power of 1000, and -1 for the rest."""
    seconds, units = times.copy(), np.full(len(times), -1, np.int8)
    for power in range(4):
        fits = (times >= EARLIEST_DATE * _UNIT**power) & (times <= latest * _UNIT**power)
        seconds[fits], units[fits] = times[fits] / _UNIT**power, power
    return seconds, units


def _is_calendar(times: np.ndarray, latest: float) -> bool:
    """A count from some other start, or one that goes far back, also has times just before 1973."""
    dates = np.count_nonzero(_in_seconds(times, latest)[1] >= 0)
    just_before = np.count_nonzero((times > 2 * YEAR) & (times < EARLIEST_DATE))
    small = times[np.abs(times) < EARLIEST_DATE]
    small = small[small != _commonest(small)]
    return bool(dates > len(small) / 2 and just_before <= dates / 1000)


def _commonest(times: np.ndarray) -> float:
    values, counts = np.unique(times, return_counts=True)
    return values[counts.argmax()] if len(values) else np.nan


def _far_ahead(times: np.ndarray) -> np.ndarray:
    dated = times[~np.isnan(times)]
    varied = dated[dated != _commonest(dated)]
    low, middle = np.quantile(varied, [0.01, 0.5], method="lower") if len(varied) else (0, 0)
    return times > (middle + _FAR * (middle - low) if middle > low else np.inf)


def _past_a_gap(times: np.ndarray) -> np.ndarray:
    ordered = np.unique(times[~np.isnan(times)])
    gaps = np.flatnonzero(np.diff(ordered)[1:] > _FAR * (ordered[1:-1] - ordered[:1]))
    return times > (ordered[gaps[-1] + 1] if len(gaps) else np.inf)


def _refuse_other_unit(times: np.ndarray, odd: np.ndarray, factor: float) -> None:
    """Odd times that vary, and that `factor` puts among the others, may be good or may be bad."""
    rest = times[~odd & ~np.isnan(times)]
    if len(np.unique(times[odd])) > 2 and len(rest):
        low, high = np.quantile(rest, [0.01, 0.99])
        scaled, margin = times[odd] * factor, (high - low) / 2
        if np.mean((scaled >= low - margin) & (scaled <= high + margin) & (scaled > 0)) > 0.9:
            raise AmbiguousTimes(np.flatnonzero(odd))


def _migrated(times: np.ndarray) -> np.ndarray:
    values, counts = np.unique(times[~np.isnan(times)], return_counts=True)
    large = counts >= max(_BULK_SHARE * counts.sum(), _FEWEST_BULK)
    # On a coarse clock, such as one of months, every time is shared by many.
    if large.sum() > 3 or large.all():
        return np.zeros(len(times), bool)
    usual = np.average(counts[~large], weights=counts[~large])
    return np.isin(times, values[large & (counts > _BULK_TIMES * usual)])


def _imported(rows: Edges, times: np.ndarray, n: int) -> np.ndarray:
    """Find the latest stretch in which most rows join two people who first appear in it."""
    dated = np.nan_to_num(times, nan=-np.inf)
    first = np.full(n, np.inf)
    for end in rows[:2]:
        np.minimum.at(first, end, dated)
    since = np.minimum(first[rows.sources], first[rows.targets])
    ordered = np.sort(dated)
    starts = np.unique(ordered[len(ordered) * 2 // 3 :])
    later, among_new = (len(x) - np.searchsorted(x, starts) for x in (ordered, np.sort(since)))
    excess = np.where((later <= len(ordered) / 3) & np.isfinite(starts), 2 * among_new - later, 0)
    if excess.max(initial=0) < max(len(ordered) / 200, _FEWEST_BULK):
        return np.zeros(len(times), bool)
    return since >= starts[excess.argmax()]
