"""Recognise tenants: groups of people that links hardly ever cross.

The links that cross are compared with those that would by chance, inside the tenants already
found. A trait by which people merely prefer their own kind can look the same, and is what the job
is there to mix, so anything in doubt is asked.
"""

from collections import Counter
from dataclasses import replace
from enum import IntEnum, auto
from typing import Any

from unbubble.jobs.init import names as n
from unbubble.jobs.init.attributes import looks_protected
from unbubble.jobs.init.guesses import Column, Finding, Question, Rule
from unbubble.jobs.init.sampling import Sample

_STRAYS, _HARDLY_EVER, _SELDOM = 0.01, 0.05, 0.25
# How many links would have to cross by chance: to ask, and to decide without a telling name.
_SOME_EVIDENCE, _STRONG_EVIDENCE = 8, 100
_IDENTIFIERS = n.FILLER | {"ids", "uuid", "guid", "key", "name", "slug", "ref", "no", "number"}


class _Named(IntEnum):
    """What a name suggests, from the likeliest tenant to the least."""

    TENANT, ORGANIZATION, COMMUNITY, NOTHING, TRAIT = auto(), auto(), auto(), auto(), auto()


def tenants(sample: Sample, columns: list[Column], pairs: list[list[str]]) -> list[Finding]:
    """`pairs` are linked people, by their element ids."""
    columns = [
        _first_item(c) if c.holds_lists and _name_says(c) < _Named.COMMUNITY else c for c in columns
    ]
    columns = [c for c in columns if c.source != "item" and _may_group(c)]
    people = sorted({person for pair in pairs for person in pair})
    outside = sorted(set(people).difference(sample.people))
    parts: list[tuple[Any, ...]] = [()] * len(pairs)
    found: list[Finding] = []
    for column in sorted(columns, key=lambda c: (_name_says(c), len(c.counts))):
        value = dict(zip(sample.people, column.values, strict=True))
        value |= zip(outside, sample.values(column.expression, outside), strict=True)
        ends = [(_key(value[a]), _key(value[b])) for a, b in pairs]
        if finding := _judge(column, *_crossings(parts, ends), is_first=not found):
            found.append(finding)
            parts = [(*part, *end) for part, end in zip(parts, ends, strict=True)]
    return found


def _judge(column: Column, crossing: int, by_chance: float, *, is_first: bool) -> Finding | None:
    named, ratio = _name_says(column), crossing / by_chance if by_chance else 0
    if by_chance < _SOME_EVIDENCE and named != _Named.TENANT:
        return None
    if not (by_chance or is_first):
        return None
    is_one, may_be_one = {
        _Named.TENANT: (ratio <= _SELDOM or by_chance < _SOME_EVIDENCE, True),
        _Named.ORGANIZATION: (ratio <= _HARDLY_EVER, ratio <= _SELDOM),
        _Named.COMMUNITY: (ratio <= _STRAYS, ratio <= 2 * _HARDLY_EVER),
        _Named.NOTHING: (not crossing and by_chance >= _STRONG_EVIDENCE, ratio <= _HARDLY_EVER),
        _Named.TRAIT: (False, ratio <= _HARDLY_EVER),
    }[named]
    if is_one:
        return Rule(column, column.expression)
    if not may_be_one:
        return None
    how = "name it" if column.source == "property" else f"name a `computed` {column.expression}"
    return Question(
        column,
        f"Is {column.name!r} a tenant, whose people must never meet the others? {crossing:,} "
        f"sampled links cross it, where {by_chance:,.0f} would by chance. If so, {how} under "
        "`within`.",
    )


def _name_says(column: Column) -> _Named:
    words = column.words
    if words <= n.TENANT | n.ORGANIZATION | n.COMMUNITY | _IDENTIFIERS:
        for kind, listed in (
            (_Named.TENANT, n.TENANT),
            (_Named.ORGANIZATION, n.ORGANIZATION - n.FILLER),
            (_Named.COMMUNITY, n.COMMUNITY | n.ORGANIZATION),
        ):
            if words & listed:
                return kind
    if words & n.TENANT:
        return _Named.ORGANIZATION
    return _Named.TRAIT if words & n.TRAIT or looks_protected(column) else _Named.NOTHING


def _may_group(column: Column) -> bool:
    values = len(column.counts)
    return bool(values) and (_name_says(column) == _Named.TENANT or 1 < values < len(column.seen))


def _crossings(parts: list[tuple[Any, ...]], ends: list[tuple[Any, Any]]) -> tuple[int, float]:
    """Count the links that cross, and those that would if their ends were shuffled in each part."""
    known = [(part, a, b) for part, (a, b) in zip(parts, ends, strict=True) if None not in (a, b)]
    sizes = Counter(part for part, _, _ in known)
    holders = Counter((part, b) for part, _, b in known)
    by_chance = sum(1 - holders[part, a] / sizes[part] for part, a, _ in known)
    return sum(a != b for _, a, b in known), by_chance


def _key(value: Any) -> str | None:
    return None if value is None else repr(value)


def _first_item(column: Column) -> Column:
    """People who have the same first tenant share a tenant."""
    values = [value[0] if isinstance(value, list) and value else None for value in column.values]
    return replace(column, expression=f"head({column.expression})", values=values, source="node")
