"""What a database holds: its names, its indexes, its links and the values of its properties."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from unbubble.connector.neo4j.database import Database
from unbubble.cypher import quoted, statement
from unbubble.cypher.expressions import value
from unbubble.graph.attribute import Value
from unbubble.settings.config import Job
from unbubble.settings.kinds import is_spliceable

MOST_VALUES = 200
OUR_TYPES = ("SUGGESTED", "DISMISSED")
_OUR_LABELS = re.compile(r"Unbubble[A-Z]\w+")


class Names(NamedTuple):
    labels: list[str]
    """The application's, without ours."""
    types: list[str]
    properties: list[str]
    """Neo4j remembers a property's name after its last use."""


def names_in(database: Database) -> Names:
    """Return the names in use, except those that no statement or setting could hold."""
    (row,) = database.read(statement("catalog/names"))
    labels, types, properties = (list(filter(is_spliceable, names)) for names in row)
    return Names([name for name in labels if not _OUR_LABELS.fullmatch(name)], types, properties)


def indexed(database: Database, label: str) -> dict[str, Any]:
    """Return the `state` and `isUnique` of each property of a label that has an index."""
    return {
        row["property"]: row for row in database.read(statement("catalog/indexes"), label=label)
    }


def types_between(database: Database, label: str, types: Iterable[str]) -> dict[str, int]:
    """Return the application's types that join two nodes of a label, each with a rough count."""
    found = {}
    for name in sorted(set(types).difference(OUR_TYPES)):
        place = {"label": quoted(label), "links": quoted(name), "condition": "true"}
        count = database.value(statement("catalog/link_count", None, **place))
        if count and database.value(statement("catalog/any_link", None, **place)):
            found[name] = count
    return found


def leads_to_things(database: Database, label: str, name: str) -> bool:
    """Tell whether a type joins a node of a label to one of another kind, either way."""
    text = statement("catalog/any_membership", label=quoted(label), type=quoted(name))
    return bool(database.value(text))


def holders(database: Database, job: Job, name: str, values: Sequence[Value]) -> dict[Any, int]:
    """Count the people who have each of these values."""
    text = statement("catalog/value_holders", job, value=value(job, name, "a"))
    return {row[0]: row[1] for row in database.read(text, values=values)}


def distinct_values(database: Database, job: Job, name: str) -> list[Value]:
    text = statement("catalog/distinct_values", job, value=value(job, name, "a"))
    return database.value(text, most=MOST_VALUES)


def node_properties(database: Database, label: str) -> list[str]:
    return sorted(database.value(statement("catalog/node_properties", label=quoted(label))))


def words_of(name: str) -> list[str]:
    """Split a name in any naming style.

    >>> words_of("HAS_BLOCKED"), words_of("hasBlocked")
    (['has', 'blocked'], ['has', 'blocked'])
    """
    return [word.lower() for word in re.split(r"[\W_]|(?<=[a-z])(?=[A-Z])", name) if word]
