"""Roles exist only on Enterprise, so these rows follow the form in Neo4j's Operations Manual."""

import pytest

from tests.support.operating import database_of
from unbubble.connector.neo4j.preflight.privileges import Privilege, hidden_types, may_traverse
from unbubble.cypher import statement


def row(access, action, segment, graph="*", resource="all_properties"):
    return Privilege(access, action, resource, graph, segment)


ALL, BLOCKS = "RELATIONSHIP(*)", "RELATIONSHIP(BLOCKED)"
READER = [row("GRANTED", "match", "NODE(*)"), row("GRANTED", "match", ALL)]


@pytest.mark.parametrize(
    ("privileges", "visible"),
    [
        (READER, True),
        ([row("GRANTED", "traverse", BLOCKS, "social", "graph")], True),
        ([row("GRANTED", "match", "RELATIONSHIP(KNOWS)")], False),
        ([row("GRANTED", "match", "NODE(BLOCKED)")], False),
        ([row("GRANTED", "read", ALL), row("GRANTED", "write", ALL)], False),
        ([row("GRANTED", "match", ALL, "other")], False),
        ([row("GRANTED", "match", ALL, "HOME")], False),
        ([*READER, row("DENIED", "traverse", BLOCKS, resource="graph")], False),
        ([*READER, row("DENIED", "match", BLOCKS)], False),
        ([*READER, row("DENIED", "match", BLOCKS, resource="property(why)")], True),
        ([*READER, row("DENIED", "match", BLOCKS, "other")], True),
        ([*READER, row("DENIED", "match", "RELATIONSHIP(UNBLOCKED)")], True),
        ([*READER, row("DENIED", "match", "FOR ()-[r:BLOCKED]-() WHERE r.legal = true")], False),
        ([*READER, row("DENIED", "match", "FOR ()-[r]-() WHERE r.legal = true")], False),
        ([*READER, row("DENIED", "match", "FOR ()-[r:PAID]-() WHERE r.legal = true")], True),
    ],
)
def test_which_roles_see_every_block(privileges, visible):
    assert may_traverse(privileges, "BLOCKED", "social", at_home=False) == visible


def test_a_grant_on_the_home_graph_counts_there():
    assert may_traverse([row("GRANTED", "match", ALL, "HOME")], "BLOCKED", "social", at_home=True)


def test_community_hides_nothing(neo):
    database = database_of(neo)
    assert hidden_types(database, ["BLOCKED"]) == []
    assert database.value(statement("preflight/home_database")) == "neo4j"
