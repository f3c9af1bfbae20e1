"""Recognise the key, and the attributes that could be protected."""

from typing import Any

from unbubble.connector.neo4j.catalog import MOST_VALUES
from unbubble.connector.neo4j.preflight import refusals
from unbubble.errors import UnbubbleError
from unbubble.graph.attribute import Attribute
from unbubble.graph.attribute.checks import require_usable
from unbubble.graph.attribute.values import spelling
from unbubble.jobs.init import names as n
from unbubble.jobs.init.guesses import Column


def key_of(label: str, properties: list[Column], indexes: dict[str, Any]) -> Column:
    if not properties:
        raise UnbubbleError(f"{label} nodes have no properties. Give each a unique key.")
    return max(
        properties,
        key=lambda column: (
            len(column.counts) == len(column.values),
            column.name in indexes and indexes[column.name]["isUnique"],
            column.name.lower().endswith(("id", "key")),
            column.name in indexes,
            -len(column.name),
        ),
    )


def groupings(columns: list[Column]) -> list[Column]:
    """Return the sets of groups that a run would accept, those that look protected first."""
    found = [c for c in columns if c.source in ("property", "node") and _are_groups(c)]
    return sorted(found, key=lambda column: (not looks_protected(column), len(column.counts)))


def looks_protected(column: Column) -> bool:
    if column.words & n.PROTECTED:
        return not column.words & (n.HIDING | n.SHOWING | n.PRIVACY | {"preferred", "seeking"})
    return len({spelling(value) for value in column.counts} & n.SEXES) >= 2


def interests(columns: list[Column]) -> list[str]:
    """Return the properties that hold lists of things which people share."""
    unfit = n.PROTECTED | n.TENANT | n.BARRIER | n.HIDING | n.WAITING | n.FRIENDSHIP
    found = []
    for column in (c for c in columns if c.holds_lists and not c.words & unfit):
        items = [item for value in column.seen if isinstance(value, list) for item in value]
        if all(isinstance(item, str | int) for item in items) and 1 < len(set(items)) < len(items):
            found.append(column.name)
    return found


def _are_groups(column: Column) -> bool:
    if not 1 < len(column.counts) < min(MOST_VALUES, len(column.seen)):
        return False
    declined = refusals(list(column.counts), [])
    try:
        require_usable(
            Attribute.from_values(column.name, column.seen, declined=declined), mixing=True
        )
    except UnbubbleError:
        return False
    return True
