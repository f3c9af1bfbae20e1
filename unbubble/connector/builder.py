"""The one way from columns to a Graph.

A `Schema` names the columns. A reader (files, Neo4j, networkx or a matrix) fetches them as
`Tables`, and `build_graph` gives them their meaning, so that it is the same for every reader.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self

import numpy as np

from unbubble.errors import UnbubbleError, near_match
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.attribute import Attribute, Value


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

    def __post_init__(self) -> None:
        # Misspelt, a numeric attribute would be taken for groups.
        if stray := [name for name in self.numeric if name not in self.person_columns]:
            raise UnbubbleError(
                f"{stray[0]!r} is listed as numeric, but is not among the attributes to read. "
                + near_match(stray[0], self.person_columns)
            )

    @classmethod
    def of(cls, settings: object) -> Self:
        return cls(**{field.name: getattr(settings, field.name) for field in fields(cls)})

    @property
    def person_columns(self) -> list[str]:
        return list(dict.fromkeys([*self.protected, *self.properties]))


class Encoded(NamedTuple):
    """A column of a format that has no types: its distinct values and each person's place."""

    distinct: Sequence[object]
    places: np.ndarray
    typed: Callable[[Sequence[Value]], tuple[Value, ...]]
    """Gives the groups their type, once the unknown and declined values are out of the way."""


class Tables(NamedTuple):
    """What a reader fetched. Pairs refer to positions in `keys`, and times are in seconds."""

    keys: Sequence[int | str] | np.ndarray
    people: Mapping[str, Sequence[Any] | Encoded]
    """Each of the schema's `person_columns`, in the order of `keys`."""
    links: Edges
    excluded: Edges = NO_EDGES


def build_graph(tables: Tables, schema: Schema) -> Graph:
    return Graph.build(
        tables.keys,
        tables.links,
        directed=schema.directed,
        protected=[_attribute(tables, schema, name) for name in schema.protected],
        properties=[_attribute(tables, schema, name) for name in schema.properties],
        excluded=tables.excluded,
    )


def concatenated(parts: Iterable[Edges]) -> Edges:
    """Join the pairs of one or more blocks or pages."""
    columns = zip(*parts, strict=True)
    return Edges._make(None if part[0] is None else np.concatenate(part) for part in columns)


def _attribute(tables: Tables, schema: Schema, name: str) -> Attribute:
    column, numeric = tables.people[name], name in schema.numeric
    if isinstance(column, Encoded):
        attribute = Attribute.from_distinct(
            name, column.distinct, column.places, numeric=numeric, declined=schema.declined
        )
        return replace(attribute, groups=column.typed(attribute.groups))
    if len(column) != len(tables.keys):
        raise UnbubbleError(
            f"The attribute {name!r} has {len(column):,} values for {len(tables.keys):,} people. "
            "Give one for each row, with None where it is unknown."
        )
    return Attribute.from_values(name, column, numeric=numeric, declined=schema.declined)
