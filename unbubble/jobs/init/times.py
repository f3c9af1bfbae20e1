"""Tell how a column stores times, and compare them in Cypher that no stray value can fail."""

import re
import time
from collections import Counter
from dataclasses import dataclass
from datetime import date
from typing import Any, Self

import numpy as np
from neo4j.time import Date, DateTime

from unbubble.graph.clock import YEAR
from unbubble.jobs.init.guesses import Column

# These patterns mean the same in Python and in Cypher.
_TEXTS = {
    "iso": "(19|20)[0-9]{2}[-/][01][0-9][-/][0-3][0-9].*",
    "year last": ".*[^0-9](19|20)[0-9]{2}",
}
PLACEHOLDERS = ("", 0, -1)
"""What applications store for no time."""
_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_NATIVE = {"date": "date", "zoned": "datetime", "local": "localdatetime"}
# Numbers are told apart by their size: the limit of each unit, and how many of it make a second.
_EPOCHS = {
    "days": (10**5, 1 / 86_400),
    "seconds": (4 * 10**9, 1),
    "milliseconds": (4 * 10**12, 10**3),
    "microseconds": (4 * 10**15, 10**6),
    "nanoseconds": (4 * 10**18, 10**9),
}
_EXAMINED, _MOST, _STRAY = 2000, 0.7, 0.03


@dataclass(frozen=True)
class Times:
    column: Column
    forms: list[str]
    years_ago: np.ndarray
    """Of some of the values."""

    @classmethod
    def of(cls, column: Column) -> Self | None:
        """Return None unless most values can be read as times."""
        given = [value for value in column.seen if value not in PLACEHOLDERS]
        given = given[:: 1 + len(given) // _EXAMINED]
        read = [found for value in given if (found := _read(value))]
        if not read or len(read) < _MOST * len(given):
            return None
        counts = Counter(form for form, _ in read)
        # A time near 1970 looks like one in a larger unit.
        exact = {*_NATIVE, *_TEXTS}
        forms = sorted(f for f, n in counts.items() if f in exact or n > _STRAY * len(read))
        seconds = np.array([when for form, when in read if form in forms])
        return cls(column, forms, (time.time() - seconds) / YEAR)

    @property
    def are_dates(self) -> bool:
        """Whether the values could be nothing else, as a number always could."""
        return set(self.forms) <= {*_NATIVE, *_TEXTS}

    @property
    def years_only(self) -> bool:
        return not {"year", "year last"}.isdisjoint(self.forms)

    def within(self, years: int) -> str:
        """Test that the time is less than so many years ago. It is null where unreadable."""
        tests = [self._within(form, years) for form in self.forms]
        return tests[0] if len(tests) == 1 else f"coalesce({', '.join(tests)})"

    def _within(self, form: str, years: int) -> str:
        value, ago = self.column.expression, f" - duration('P{years}Y')" * bool(years)
        if form in _NATIVE:
            return f"{value} > {_NATIVE[form]}(){ago}"
        if form in _TEXTS:
            text = f"toStringOrNull({value})"
            test = f"replace(left({text}, 10), '/', '-') > toString(date(){ago})"
            if form == "year last":
                test = f"toInteger(right({text}, 4)) >= date().year - {years}"
            return f"CASE WHEN {text} =~ '{_TEXTS[form]}' THEN {test} END"
        if any(isinstance(seen, str) for seen in self.column.seen):
            value = f"toFloatOrNull({value})"
        if form == "year":
            return f"CASE WHEN 1900 < {value} < 2200 THEN {value} >= date().year - {years} END"
        if form == "yyyymmdd":
            today = f"toInteger(replace(toString(date(){ago}), '-', ''))"
            return f"CASE WHEN 19000000 < {value} < 22000000 THEN {value} > {today} END"
        limit, per_second = _EPOCHS[form]
        unit = {"days": " / 86400", "seconds": ""}.get(form, f" * {per_second}")
        test = f"{value} > (datetime(){ago}).epochSeconds{unit}"
        larger = [other for other in self.forms if _EPOCHS.get(other, (0,))[0] > limit]
        if len(set(self.forms) & set(_EPOCHS)) == 1:
            return test
        # Each unit takes only the values of its own size.
        floor = max((top for top, _ in _EPOCHS.values() if top < limit), default=0)
        size = f"abs(toFloatOrNull({value}))"
        return f"CASE WHEN {floor} <= {size}{f' < {limit}' * bool(larger)} THEN {test} END"


def _read(value: Any) -> tuple[str, float] | None:
    """Return a value's form, and its seconds since 1970 to within a day."""
    if isinstance(value, Date | DateTime):
        form = "date" if isinstance(value, Date) else "zoned" if value.tzinfo else "local"
        return _day(form, value.year, value.month, value.day)
    if isinstance(value, str):
        if re.fullmatch(_TEXTS["iso"], value):
            return _day("iso", int(value[:4]), int(value[5:7]), int(value[8:10]))
        if re.fullmatch(_TEXTS["year last"], value) and len(re.findall(r"\w+", value)) == 3:
            return _day("year last", int(value[-4:]), 7, 1)
        value = float(value) if _NUMBER.fullmatch(value) else None
    if type(value) not in (int, float):
        return None
    if 1900 < value < 2200:
        return _day("year", int(value), 7, 1)
    if 19_000_000 < value < 22_000_000:
        whole = int(value)
        return _day("yyyymmdd", whole // 10_000, whole // 100 % 100, whole % 100)
    if abs(value) < 400:
        return None
    return next(((f, value / unit) for f, (top, unit) in _EPOCHS.items() if abs(value) < top), None)


def _day(form: str, year: int, month: int, day: int) -> tuple[str, float] | None:
    try:
        return form, (date(year, month, day) - date(1970, 1, 1)).days * 86_400.0
    except ValueError:
        return None
