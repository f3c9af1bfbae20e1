"""Whether the user's roles let it see a relationship type.

Neo4j hides what a role may not traverse from patterns, counts and `db.relationshipTypes` alike,
and raises no error. Only the list of privileges tells a hidden type from an unused one.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from unbubble.connector.neo4j.database import Database
from unbubble.cypher import statement
from unbubble.errors import UnbubbleError

_TRAVERSING = ("traverse", "match", "merge", "graph_actions")


class Privilege(NamedTuple):
    """A row of SHOW USER PRIVILEGES."""

    access: str
    action: str
    resource: str
    graph: str
    segment: str


def hidden_types(database: Database, types: list[str]) -> list[str] | None:
    """Return the types that the user cannot see in full, or None if the server will not say."""
    try:
        edition, name = database.read(statement("preflight/edition"))[0]
        if edition == "community":
            return []
        privileges = [Privilege(*row) for row in database.read(statement("preflight/privileges"))]
        at_home = database.value(statement("preflight/home_database")) == name
    except UnbubbleError:
        return None
    return [kind for kind in types if not may_traverse(privileges, kind, name, at_home=at_home)]


def may_traverse(
    privileges: Iterable[Privilege], kind: str, database: str, *, at_home: bool
) -> bool:
    """Tell whether every relationship of a type is granted, and none is denied."""
    graphs = {"*", database, *(("HOME", "DEFAULT") if at_home else ())}
    whole = {"RELATIONSHIP(*)", f"RELATIONSHIP({kind})"}
    granted = False
    for access, action, resource, graph, segment in privileges:
        if action not in _TRAVERSING or graph not in graphs:
            continue
        if access == "GRANTED":
            granted |= segment in whole
        # DENY MATCH on named properties hides those alone.
        elif not resource.startswith("property") and (segment in whole or _in_part(segment, kind)):
            return False
    return granted


def _in_part(segment: str, kind: str) -> bool:
    """Tell whether a rule on property values may match relationships of a type."""
    pattern = re.search(r"-\[[^:\]]*(?::([^\]]*))?\]", segment)
    if pattern:
        return pattern[1] is None or kind in pattern[1]
    return segment.startswith(("RELATIONSHIP(*) ", f"RELATIONSHIP({kind}) "))
