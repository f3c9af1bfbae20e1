"""Recognise what shows who is under 18: a birth date or year, an age, a band, a flag or a label.

Each gives an expression for `within`. It is null where the age is unknown, so that those people,
who may be minors or adults, meet only each other.
"""

import numpy as np

from unbubble.cypher.text import literal
from unbubble.graph.attribute.ages import ADULT, band_ends
from unbubble.graph.attribute.names import names_a_birth, names_an_age
from unbubble.graph.attribute.numbers import OLDEST, YOUNGEST
from unbubble.graph.attribute.values import spelling
from unbubble.jobs.init import conditions
from unbubble.jobs.init import names as n
from unbubble.jobs.init.guesses import Column, Finding, Question, Rule
from unbubble.jobs.init.times import Times
from unbubble.settings.kinds import Scalar

MAYBE = "'maybe'"
_NOT_OF_A_PERSON = {"place", "city", "country", "month", "min", "max", "pref"}
_GENERATION, _YOUNGEST_MEDIAN = 25, 12


def minor(column: Column) -> Finding | None:
    words = column.words
    if column.holds_lists or column.source == "item":
        return None
    if conditions.is_flag(column):
        return _from_flag(column)
    if words & _NOT_OF_A_PERSON or ("age" in words and words & {"account", "days"}):
        return None
    times = Times.of(column)
    born = names_a_birth(column.name) or bool(words & n.BIRTH)
    aged = names_an_age(column.name) or bool(words & n.AGE)
    if times and (born or _look_like_births(times)):
        if born or not times.years_only:
            return Rule(column, _from_birth(times))
        return _ask(column, f"Is {column.name!r} a year of birth?", _from_birth(times))
    if aged and (found := _from_age(column)):
        return found
    if found := _from_groups(column, aged=aged):
        return found
    has_numbers = any(
        character.isdigit() for value in column.seen[:100] for character in str(value)
    )
    is_a_day = column.counts and set(column.counts) <= set(range(32)) and "day" in words
    if (born or aged) and has_numbers and not is_a_day and not times:
        return _ask(column, f"{column.name!r} seems to show ages, in a form that is not known.", "")
    return None


def _ask(column: Column, question: str, expression: str) -> Question:
    example = f", such as: {expression}" * bool(expression)
    remedy = "To keep minors and adults apart, name a `computed` value under `within`"
    return Question(column, f"{question} {remedy}{example}.")


def _look_like_births(times: Times) -> bool:
    """Births alone go back decades and stop some years ago."""
    words, ago = times.column.words, times.years_ago
    if words & (n.BEGUN | n.CHANGED | n.SEEN | n.LAST | n.CLOSED | {"id"}):
        return False
    low, middle, high = np.quantile(ago, [0.01, 0.5, 0.99])
    if not (low >= YOUNGEST and middle >= _YOUNGEST_MEDIAN and high <= OLDEST + 5):
        return False
    if times.years_only:
        return bool(high - low >= _GENERATION and low < ADULT)
    midnights = all(type(v) is int and v % 86_400 == 0 for v in times.column.seen)
    return times.are_dates or midnights or times.forms == ["yyyymmdd"]


def _from_birth(times: Times) -> str:
    test, value = times.within(ADULT), times.column.expression
    if times.years_only:
        # Those who turn 18 this year may be either.
        surely = times.within(ADULT - 1)
        cases = f"WHEN {surely} THEN 'true' WHEN {test} THEN {MAYBE}"
        test = f"CASE {cases} WHEN NOT ({test}) THEN 'false' END"
    # Applications store 0, or a day in 1900, for a birth that they do not know.
    known = [f"{value} <> {blank}" for blank in (0, -1) if blank in times.column.seen]
    known += [times.within(OLDEST - 5)] * bool(times.years_ago.max() > OLDEST - 5)
    return f"CASE WHEN {' AND '.join(known)} THEN {test} END" if known else test


def _from_age(column: Column) -> Rule | None:
    texts = [spelling(value) for value in column.seen]
    numbers = [float(text) for text in texts if text.replace(".", "", 1).isdecimal()]
    if 2 * len(numbers) <= len(texts):
        return None
    # Lower numbers are those of bands.
    if not 2 * YOUNGEST <= np.median([number for number in numbers if number] or [0]) <= OLDEST:
        return None
    value = column.expression
    if any(isinstance(seen, str) for seen in column.seen):
        value = f"toFloatOrNull({value})"
    return Rule(column, f"CASE WHEN 0 < {value} <= {OLDEST} THEN {value} < {ADULT} END")


def _from_flag(column: Column) -> Rule | None:
    words = column.words
    rest = words - n.FILLER - n.NEGATION
    if not rest or not (rest <= n.YOUNG or rest <= n.GROWN - {"senior"}):
        return None
    if words & {"has", "allow"}:
        return None
    young = (rest <= n.YOUNG) != bool(words & n.NEGATION)
    both = len({conditions.truth(value) for value in column.counts} - {None}) == 2
    if column.source == "label" or not both:
        # A flag that is stored only when it holds says as much by its absence.
        stored = any(map(conditions.truth, column.counts))
        test = conditions.flag_is(column, young, missing=young != stored)
        return Rule(column, f"coalesce({test}, false)")
    return Rule(column, conditions.flag_is(column, young, missing=False))


def _from_groups(column: Column, *, aged: bool) -> Rule | None:
    """Read bands such as 13-17, or kinds of account such as teen."""
    if not column.has_few_values:
        return None
    kinds = {value: _kind(value, aged=aged) for value in column.counts}
    found = set(kinds.values()) - {None}
    is_a_kind = column.words <= n.FILLER | {"role", "kind", "category", "tier"}
    if not (found if aged else "'true'" in found and (is_a_kind or "'false'" in found)):
        return None
    cases = []
    for kind in sorted(map(str, found), reverse=True):
        values = sorted((value for value in kinds if kinds[value] == kind), key=repr)
        cases.append(f"WHEN {column.expression} IN {literal(values)} THEN {kind}")
    return Rule(column, f"CASE {' '.join(cases)} END")


def _kind(value: Scalar, *, aged: bool) -> str | None:
    if not isinstance(value, str) or value.isdecimal():
        return None
    youngest, oldest = band_ends(spelling(value)) if aged else (np.nan, np.nan)
    if oldest < ADULT or n.words(value) & n.YOUNG:
        return "'true'"
    if youngest >= ADULT or n.words(value) & n.GROWN:
        return "'false'"
    return MAYBE if youngest < ADULT else None
