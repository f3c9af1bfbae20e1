"""Recognise who must be in no list: closed accounts, those who opted out, and those long gone."""

import re

import numpy as np

from unbubble.jobs.init import conditions
from unbubble.jobs.init import names as n
from unbubble.jobs.init.guesses import Column, Finding, Question, Rule
from unbubble.jobs.init.sampling import Attachment
from unbubble.jobs.init.times import Times

_MINORITY, _NEARLY_ALL, _MOST_CODES = 0.25, 0.9, 6
_RECENT_YEARS = 0.2
_STANDING = (
    "If it marks closed accounts, add a condition like this to what `suggestable` and "
    "`recipients` name"
)
_FINDABLE = "If it hides people, add a condition like this to what `suggestable` names"


def standing(column: Column) -> Finding | None:
    """Recognise an account's status, or a flag, time or label that closes it."""
    words = column.words
    if words & (n.OTHER_SUBJECT | n.DISCOVERY | n.HIDING | n.LAST) or column.holds_lists:
        return None
    negated = bool(words & n.NEGATION)
    rest = words - n.FILLER - n.NEGATION - n.STATUS
    if words & n.CLOSED or (rest and rest <= n.SHUT):
        if flag := _flag(column, passes=negated):
            return flag
    elif rest and rest <= n.OPEN:
        if flag := _flag(column, passes=not negated):
            return flag
    elif words & n.SHUT and not negated and (flag := _doubtful_flag(column)):
        return flag
    return _status(column, named=bool(words & n.STATUS) and rest <= n.OPEN | {"moderation"})


def opt_out(column: Column) -> Finding | None:
    """Recognise a setting by which people keep out of suggestions, in either polarity."""
    words = column.words
    if any(_names_discovery(value) for value in column.seen[:1000]):
        return Question(
            column,
            f"{column.name!r} holds JSON that seems to say who may be found, which plain Cypher "
            "cannot read. Store that setting in a property, and name it under `suggestable`.",
        )
    subjects = words & n.OTHER_SUBJECT
    if column.holds_lists or (subjects - {"list"} if words & n.DISCOVERY else subjects):
        return None
    rest = words - n.FILLER - n.NEGATION - n.STATUS - n.OPEN - n.SHUT
    named = bool(words & n.DISCOVERY or (rest and rest <= n.HIDING | n.SHOWING | n.PRIVACY))
    hides = bool(words & n.HIDING) or (rest == {"privacy"} and bool(words & {"mode", "enabled"}))
    flips = hides + bool(words & n.NEGATION) + bool(words & n.SHUT)
    has_polarity = hides or bool(words & (n.DISCOVERY | n.SHOWING | {"visibility"}))
    if named and has_polarity and (flag := _flag(column, passes=flips % 2 == 0)):
        return flag
    if not named and hides and flips == 1 and (flag := _doubtful_flag(column)):
        return flag
    if not column.has_few_values or column.source in ("label", "item"):
        return None
    if words & (n.PERMISSION | n.NEGATION) and conditions.is_flag(column) and not named:
        test = conditions.flag_is(column, flips % 2 == 0 and "protected" not in words)
        return Question(column, f"Is {column.name!r} a choice to stay unseen? {_FINDABLE}: {test}.")
    if named:
        return conditions.status(column, _audience, _FINDABLE, named=True, codes=False)
    # `private` alone may be a kind of school.
    if conditions.by_meaning(column, lambda v: bool(v & n.HIDING - {"private", "nobody"}))[True]:
        return conditions.status(column, lambda v: not v & n.HIDING, _FINDABLE, named=False)
    return None


def last_seen(columns: list[Column]) -> Finding | None:
    """Recognise when people were last there. Of several times, the latest counts."""
    timed = [
        times
        for column in columns
        if not column.words & (n.BEGUN | n.CHANGED | n.BIRTH | n.CLOSED | {"until"})
        and (times := Times.of(column))
        and (times.are_dates or 0 <= np.median(times.years_ago) + 0.01 < 30)
    ]
    found = [times for times in timed if _names_a_visit(times.column.words)] or [
        times
        for times in timed
        if -0.01 < times.years_ago.min() <= np.median(times.years_ago) < _RECENT_YEARS
        and times.column.coverage > 0.5
        and "days" not in times.forms
        and not times.column.words & n.OTHER_SUBJECT
    ]
    if not found:
        return _days_away(columns)
    never = " AND ".join(f"{times.column.expression} IS NULL" for times in found)
    test = f"({' OR '.join([never, *(times.within(1) for times in found)])})"
    column = found[0].column
    if all(np.mean(times.years_ago > 1) > _NEARLY_ALL for times in found):
        return Question(
            column,
            f"By {column.name!r}, hardly anyone was seen in the last year. Is it kept up to date? "
            f"If so, add this to what `suggestable` names: {test}.",
        )
    return Rule(column, test)


def sanction(attachment: Attachment) -> Rule | None:
    """Recognise a ban or a suspension that is a node of the person's own."""
    if attachment.direct and not attachment.shared and n.words(attachment.label) & n.CLOSED:
        value = attachment.read("true")
        return Rule(Column(attachment.label, value, [], source="node"), f"{value} IS NULL")
    return None


def _days_away(columns: list[Column]) -> Rule | None:
    for column in columns:
        named = "days" in column.words and column.words & (n.LAST | {"since", "inactive"})
        numbers = all(type(value) in (int, float) for value in column.seen)
        if named and column.words & (n.SEEN | {"inactive"}) and numbers:
            return Rule(column, f"coalesce({column.expression}, 0) <= 365")
    return None


def _flag(column: Column, *, passes: bool) -> Rule | None:
    """`passes` is the truth value that lets a person through."""
    if column.source == "item" and passes:
        return None
    if conditions.is_flag(column):
        return Rule(column, conditions.flag_is(column, passes))
    if not passes and (Times.of(column) or column.words & {"reason", "by", *n.CLOCK}):
        return Rule(column, conditions.is_unset(column))
    return None


def _doubtful_flag(column: Column) -> Rule | None:
    """Take a flag whose name is only partly understood, if it holds back a minority."""
    held = sum(count for value, count in column.counts.items() if conditions.truth(value))
    if column.source == "item" or not conditions.is_flag(column):
        return None
    return _flag(column, passes=False) if held <= _MINORITY * len(column.values) else None


def _status(column: Column, *, named: bool) -> Finding | None:
    if not column.has_few_values or column.source in ("label", "item"):
        return None
    values = conditions.by_meaning(column, _in_good_standing)
    said = frozenset().union(*(n.words(str(value)) for value in values[True] + values[False]))
    if not (named or said & n.CLOSED or (said & n.OPEN and said & n.SHUT)):
        return None
    codes = all(len(str(value)) == 1 or not isinstance(value, str) for value in values[None])
    is_a_place = column.words == {"state"} and not (codes and len(values[None]) <= _MOST_CODES)
    if not said and is_a_place:
        return None
    if said and not values[False] and not said & n.OPEN:
        return None
    return conditions.status(column, _in_good_standing, _STANDING, named=named)


def _in_good_standing(words: frozenset[str]) -> bool | None:
    if words & (n.CLOSED | n.SHUT | n.WAITING | n.HIDING):
        return False
    return not words & n.NEGATION if words & (n.OPEN | n.PRESENT | {"confirmed"}) else None


def _audience(words: frozenset[str]) -> bool | None:
    if words & (n.HIDING | n.SMALL_AUDIENCE | n.SHUT | n.NEGATION):
        return False
    return True if words & (n.SHOWING | n.WIDE_AUDIENCE | n.OPEN | n.DISCOVERY) else None


def _names_a_visit(words: frozenset[str]) -> bool:
    return bool(words & n.SEEN and (words & n.LAST or words - n.FILLER <= n.SEEN))


def _names_discovery(value: object) -> bool:
    if not (isinstance(value, str) and value.startswith("{")):
        return False
    return any(n.words(key) & n.DISCOVERY for key in re.findall(r'"([^"]+)"\s*:', value))
