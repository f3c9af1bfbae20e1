"""The values of a numeric attribute: numbers or dates, of which a few may be wild."""

import math
import re
from collections.abc import Sequence

import numpy as np

from unbubble.errors import UnbubbleError
from unbubble.graph.attribute.names import names_an_age

DATE = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[t ]\d.*)?")
"""The spelling of a date that starts with its year, and so can be read in only one way."""

YOUNGEST, OLDEST = 5, 125
"""The ages that a member of a network can be believed to have."""

_FEWEST_TO_JUDGE = 10
_NARROWEST_GAP, _PLACEHOLDER_GAP, _WIDEST_GAP = 5, 20, 50
_STRAY_SHARE = 0.02


def parsed(name: str, spellings: Sequence[str]) -> tuple[np.ndarray, bool]:
    """Return the numbers, and whether they were dates. A date becomes a year with a fraction.

    >>> parsed("born", ["1990-01-01", "2000-07-02t08:00:00"])
    (array([1990. , 2000.5]), True)
    """
    try:
        if spellings and all(map(DATE.fullmatch, spellings)):
            days = ["{}-{:0>2}-{:0>2}".format(*DATE.findall(text)[0]) for text in spellings]
            return years_of(np.array(days, "datetime64[D]")), True
        return np.asarray_chkfinite(spellings, np.float64), False
    except ValueError:
        raise UnbubbleError(
            f"The attribute {name!r} is listed as numeric, but its values are not all finite "
            "numbers like 1234.5, or all dates like 2024-12-31. Correct them, list them under "
            "`declined`, or take it out of `numeric`."
        ) from None


def years_of(days: np.ndarray) -> np.ndarray:
    year = days.astype("datetime64[Y]")
    start, end = year.astype(days.dtype), (year + 1).astype(days.dtype)
    return 1970 + year.astype(np.int64) + (days - start) / (end - start)


def wild(name: str, numbers: np.ndarray) -> np.ndarray:
    """Mark values such as age 999 or year 0, which alone would decide a correlation.

    They lie beyond an empty stretch five times as long as the way from the median to it, or up to
    fifty times where the tail is heavy, as that of incomes is. They are also rare, or else all one
    placeholder that is very far out. In an age, whatever nobody's age can be is wild too.

    >>> np.flatnonzero(wild("x", np.array([*range(20, 60), 999, np.nan]))).tolist()
    [40]
    """
    known = np.sort(numbers[~np.isnan(numbers)])
    stray = np.zeros(len(numbers), bool)
    if len(known) >= _FEWEST_TO_JUDGE:
        stray = (numbers > _last_tame(known)) | (numbers < -_last_tame(-known[::-1]))
    if len(known) and names_an_age(name) and YOUNGEST <= np.median(known) <= OLDEST:
        stray |= (numbers <= 0) | (numbers > OLDEST)
    return stray


def _last_tame(ordered: np.ndarray) -> float:
    low, median, high = np.quantile(ordered, [0.25, 0.5, 0.75], method="nearest")
    tail = ordered[len(ordered) * 3 // 4 :]
    reach = np.maximum(tail[:-1] - median, high - low)
    with np.errstate(divide="ignore", invalid="ignore"):
        gaps = np.where(reach > 0, np.diff(tail) / reach, 0)
        apart = gaps > np.clip(reach / (high - low), _NARROWEST_GAP, _WIDEST_GAP)
    rare = np.arange(len(gaps), 0, -1) <= max(2, _STRAY_SHARE * len(ordered))
    placeholder = (tail[1:] == tail[-1]) & (gaps > _PLACEHOLDER_GAP)
    return float(tail[:-1][apart & (rare | placeholder)].min(initial=math.inf))


def band_names(cuts: np.ndarray) -> list[str]:
    """Name the bands between some cuts. A cut may be one person's value, so it is rounded.

    >>> band_names(np.array([31250.5, 48000, 77777]))
    ['up to about 30000', 'up to about 50000', 'up to about 80000', 'over about 80000']
    >>> band_names(np.array([19.0, 21]))
    ['up to 19', 'up to 21', 'over 21']
    """
    rounded = cuts
    if len(cuts) > 1:  # A lone cut is the value of half of the people.
        step = 10.0 ** math.floor(math.log10(np.diff(cuts).min()))
        rounded = np.floor(cuts / step + 0.5) * step
    texts = [
        f"{'' if math.isclose(near, cut) else 'about '}{near:.12g}"
        for near, cut in zip(rounded, cuts, strict=True)
    ]
    return [f"up to {text}" for text in texts] + [f"over {text}" for text in texts[-1:]]
