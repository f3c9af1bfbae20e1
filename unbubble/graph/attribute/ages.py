"""Tell an attribute that is an age or a birth date, and what ages its values may stand for."""

import math
import re
from datetime import date

import numpy as np

from unbubble.errors import UnbubbleError
from unbubble.graph.attribute import Attribute
from unbubble.graph.attribute.names import names_a_birth, names_an_age
from unbubble.graph.attribute.numbers import DATE, OLDEST, YOUNGEST, parsed, years_of
from unbubble.graph.attribute.values import spelling

ADULT = 18
ANY_DATE = re.compile(
    rf"{DATE.pattern}|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?( .*)?|(19|20)\d\d-(0[1-9]|1[0-2])"
    r"|(?=.*\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))(\w+[-/., ]+){2}(19|20)\d\d"
)

_BAND = re.compile(
    r"(?P<under>under|below|less than|younger than|<)?(?P<most>up to|<=|≤)?"
    r"(?P<over>over|above|older than|>=?|≥)? ?(?P<first>\d+(\.\d+)?)"
    r"( ?(-|\u2013|_|to) ?(?P<last>\d+)|(?P<decade>'?s))?( ?(years?|yrs?|y)( old)?)?"
    r"(?P<plus> ?(\+|plus|(and|or) (over|older|above|up)))?"
)


def may_mix_minors_and_adults(attribute: Attribute) -> bool:
    """Return True for an age or a birth date, unless all are seen to be on one side of 18."""
    if attribute.numbers is None:
        used = np.unique(attribute.codes[attribute.known])
        texts = [spelling(attribute.groups[code]) for code in used]
        dates = 2 * sum(bool(ANY_DATE.fullmatch(text)) for text in texts) > len(texts)
    else:
        texts, dates = [], attribute.dates
    # `minor` is also a field of study, and `born_in` may hold places.
    flag = attribute.name.casefold() == "minor" and len(texts) == 2
    born = names_a_birth(attribute.name) and (
        attribute.numeric or any(re.search(r"\d", text) for text in texts)
    )
    if not (dates or flag or born or names_an_age(attribute.name)):
        return False
    if attribute.numbers is None:
        ends = _ends(attribute.name, texts)
    else:
        numbers = attribute.numbers if attribute.as_given is None else attribute.as_given
        ends = np.tile(numbers[~np.isnan(numbers)], (2, 1))
    if not ends.size:
        return False
    youngest, oldest = _ages(ends, born=born or dates)
    possible = (oldest >= 1) & (youngest <= OLDEST)
    if np.isnan(ends).any() or 2 * possible.sum() <= len(possible):
        return True
    youngest, oldest = youngest[possible], oldest[possible]
    return bool(youngest.min() < ADULT and (oldest.max() >= ADULT or _numbered(ends)))


def _numbered(ends: np.ndarray) -> bool:
    """Ages that start this low are more likely the numbers of bands."""
    return bool(np.quantile(np.abs(ends[1]), 0.1, method="lower") < YOUNGEST)


def _ends(name: str, texts: list[str]) -> np.ndarray:
    """Return the lowest and the highest number that each group may stand for, or NaN."""
    try:
        return np.tile(parsed(name, texts)[0], (2, 1))
    except UnbubbleError:
        return np.array([band_ends(text) for text in texts]).T


def band_ends(text: str) -> tuple[float, float]:
    if not (band := _BAND.fullmatch(text)):
        return math.nan, math.nan
    first = float(band["first"])
    if band["under"] or band["most"]:
        return 0, first - bool(band["under"])
    if band["over"] or band["plus"]:
        return first, math.inf
    last = float(band["last"] or first + 9 * bool(band["decade"]))
    return (first, last) if first <= last else (math.nan, math.nan)


def _ages(ends: np.ndarray, *, born: bool) -> np.ndarray:
    """Return the youngest and oldest ages for ages, years, YYYYMMDD or time since 1970."""
    now = years_of(np.array([date.today()], "datetime64[D]"))[0]
    usual = np.median(np.abs(ends[0]))
    if usual <= OLDEST:
        return np.full_like(ends, np.nan) if born else ends
    if now - OLDEST <= usual / 10_000 <= now + 1:
        ends = ends // 10_000
    elif usual > 10**7:
        per_second = 1000 ** max(0, math.floor(math.log(usual / 10**7, 1000)))
        ends = 1970 + ends / per_second / (365.2425 * 86_400)
    # A year alone may mean its last day.
    return now - np.array([ends[1] + np.array_equal(ends, ends.round()), ends[0]])
