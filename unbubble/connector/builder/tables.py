"""What a reader is asked for, and what it hands back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np

from unbubble.errors import UnbubbleError, near_match
from unbubble.graph import NO_EDGES, Edges
from unbubble.graph.attribute import Value

LISTS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Schema:
    """Which columns to read, and what they mean. Each field is the setting of the same name."""

    protected: Sequence[str] = ()
    properties: Sequence[str] = ()
    numeric: Sequence[str] = ()
    declined: Sequence[Value] = ()
    directed: bool = False
    weight: str | None = None
    time: str | None = None
    within: Sequence[str] = ()
    suggestable: str | None = None
    recipients: str | None = None

    def __post_init__(self) -> None:
        # Misspelt, a numeric attribute would be taken for groups.
        if stray := [name for name in self.numeric if name not in self.attributes]:
            raise UnbubbleError(
                f"{stray[0]!r} is listed as numeric, but is not among the attributes to read. "
                + near_match(stray[0], self.attributes)
            )

    @classmethod
    def of(cls, settings: object) -> Self:
        names = (field.name for field in fields(cls) if hasattr(settings, field.name))
        return cls(**{name: getattr(settings, name) for name in names})

    @property
    def attributes(self) -> list[str]:
        return [*self.protected, *self.properties]

    @property
    def person_columns(self) -> list[str]:
        flags = filter(None, (self.suggestable, self.recipients))
        return list(dict.fromkeys([*self.attributes, *self.within, *flags]))


class Encoded(NamedTuple):
    """A column of a format that has no types: its distinct values and each person's place."""

    distinct: Sequence[object]
    places: np.ndarray
    typed: Callable[[Sequence[Value]], tuple[Value, ...]]
    """Gives the groups their type, once the unknown and declined values are out of the way."""


Column = Sequence[Any] | Encoded
LeftOut = Mapping[tuple[str, str], int]


class Tables(NamedTuple):
    """What a reader fetched. Pairs refer to positions in `keys`. Dates are in seconds."""

    keys: Sequence[int | str] | np.ndarray
    people: Mapping[str, Column]
    """Each of the schema's `person_columns`, in the order of `keys`. A property may hold lists."""
    links: Edges
    """Every row, repeats too, the way it was made."""
    excluded: Edges = NO_EDGES
    signals: Mapping[str, Edges] = {}
    """For each type, rows between two people."""
    memberships: Mapping[str, Edges] = {}
    """For each type, rows from a person to a thing. Things are numbered in any way, from 0 up."""
    locate: Callable[[str, str, np.ndarray], str] | None = None
    """Says where a few rows are, such as "edges.csv, lines 4, 9", given the name of the field that
    holds them, their type ("" for links) and their places. Otherwise their keys are named."""
    notes: Sequence[str] = ()
    """What the reader itself found, in aggregate."""
    left_out: Mapping[tuple[str, str], int] = {}
    """How many people the reader's own rules left out, as `Graph.left_out` has it."""


def concatenated(parts: Iterable[Edges]) -> Edges:
    """Join the pairs of one or more blocks or pages."""
    columns = zip(*parts, strict=True)
    return Edges._make(None if part[0] is None else np.concatenate(part) for part in columns)


def distinct_of(name: str, column: Column) -> tuple[Sequence[object], np.ndarray]:
    """Return a column's distinct values, and each person's place among them."""
    if isinstance(column, Encoded):
        return column.distinct, column.places
    seen: dict[tuple[type, object], int] = {}
    try:
        values = (tuple(value) if isinstance(value, LISTS) else value for value in column)
        # The type is part of the key because True == 1.
        places = [seen.setdefault((type(value), value), len(seen)) for value in values]
    except TypeError:
        raise UnbubbleError(
            f"{name!r} holds maps or nested lists. Give each person a string, number or boolean."
        ) from None
    return [value for _, value in seen], np.array(places, np.int64)
