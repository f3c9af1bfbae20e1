"""Turn a flag or a status into a condition.

A condition lists the values that pass, so that one which the sample missed protects its holder.
"""

import re
from collections.abc import Callable, Iterable

from unbubble.cypher.text import literal
from unbubble.graph.attribute.values import NO_VALUE, spelling
from unbubble.jobs.init import names
from unbubble.jobs.init.guesses import Column, Finding, Question, Rule
from unbubble.jobs.init.times import PLACEHOLDERS, Times
from unbubble.settings.kinds import Scalar

_PAIRS = (("true", "false"), ("1", "0"), ("yes", "no"), ("y", "n"), ("t", "f"), ("on", "off"))
_TRUTH = {text: text == pair[0] for pair in _PAIRS for text in pair}
_NO_TIME = re.compile("(0000|0001|1970|9999)-")
_USUAL, _FEW = 2 / 3, 0.2

Meaning = Callable[[frozenset[str]], bool | None]
"""Says from its words whether a value passes, or None."""


def truth(value: Scalar) -> bool | None:
    return _TRUTH.get(spelling(value))


def is_flag(column: Column) -> bool:
    given = [value for value in column.counts if not _is_blank(value)]
    return bool(given) and all(truth(value) is not None for value in given)


def flag_is(column: Column, wanted: bool, *, missing: bool = True) -> str:
    if column.source in ("label", "item"):
        return column.expression if wanted else f"NOT {column.expression}"
    values = [value for value in column.counts if truth(value) is wanted]
    values = values or [_opposite(value) for value in column.counts if not _is_blank(value)]
    return one_of(column, values, missing=missing)


def is_unset(column: Column) -> str:
    """Test a time or a reason that is stored only once something has happened."""
    value = column.expression
    if "until" in column.words and (times := Times.of(column)):
        return f"({value} IS NULL OR NOT ({times.within(0)}))"
    if any(not 1970 < getattr(seen, "year", 2000) < 9999 for seen in column.seen):
        return f"NOT coalesce(1970 < {value}.year < 9999, false)"
    blanks = {seen for seen in column.seen if seen in PLACEHOLDERS or _NO_TIME.match(str(seen))}
    return one_of(column, blanks, missing=True)


def one_of(column: Column, values: Iterable[Scalar], *, missing: bool) -> str:
    value = column.expression
    blanks = [blank for blank in column.counts if missing and _is_blank(blank)]
    if not (passing := sorted({*values, *blanks}, key=repr)):
        return f"{value} IS NULL"
    if missing:
        value = f"coalesce({value}, {literal(passing[-1])})"
    return (
        f"{value} = {literal(passing[0])}"
        if len(passing) == 1
        else f"{value} IN {literal(passing)}"
    )


def by_meaning(column: Column, meaning: Meaning) -> dict[bool | None, list[Scalar]]:
    found: dict[bool | None, list[Scalar]] = {True: [], False: [], None: []}
    for value in (value for value in column.counts if not _is_blank(value)):
        found[meaning(names.words(value)) if isinstance(value, str) else None].append(value)
    return found


def status(
    column: Column, meaning: Meaning, remedy: str, *, named: bool, codes: bool = True
) -> Finding:
    """Decide which values of a status pass.

    Where only its values show that it is one, all pass but those known to fail. With `codes`, a
    value that says nothing passes if it is the usual one.
    """
    values = by_meaning(column, meaning)
    good, unknown = values[True], values[None]
    if not named:
        return Rule(column, one_of(column, good + unknown, missing=True))
    rows = len(column.values)
    share = sum(column.counts[value] for value in unknown) / rows
    usual = [value for value in unknown if column.counts[value] >= _USUAL * rows]
    if not unknown:
        return Rule(column, one_of(column, good, missing=True))
    if share <= _FEW and (good or column.coverage <= 1 - _USUAL):
        note = "Values of unknown meaning are taken to fail."
        return Rule(column, one_of(column, good, missing=True), note)
    if usual and codes:
        note = f"Its usual value, {usual[0]!r}, is taken to pass: check that."
        return Rule(column, one_of(column, good + usual, missing=True), note)
    example = one_of(column, [*good, max(unknown, key=column.counts.__getitem__)], missing=True)
    return Question(column, f"What do the values of {column.name!r} mean? {remedy}: {example}.")


def _is_blank(value: Scalar) -> bool:
    return isinstance(value, str) and spelling(value) in NO_VALUE


def _opposite(value: Scalar) -> Scalar:
    if not isinstance(value, str):
        return not value if isinstance(value, bool) else 1 - value
    (pair,) = (pair for pair in _PAIRS if spelling(value) in pair)
    other = pair[bool(truth(value))]
    return other.upper() if value.isupper() else other.title() if value.istitle() else other
