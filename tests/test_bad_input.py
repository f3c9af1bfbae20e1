"""Bad input gets one line of cause and remedy from the command, and nothing is written."""

import re
import socket

import pytest

from tests.conftest import on_one_server
from tests.forked import finished
from unbubble.algorithms.synthetic import generate

pytestmark = on_one_server
GRAPH = generate(60)
EVERYTHING = (
    "MATCH (n) RETURN elementId(n), labels(n), properties(n), "
    "[(n)-[r]->(m) | [type(r), properties(r), elementId(m)]] ORDER BY elementId(n)"
)


@pytest.fixture
def people(neo):
    neo.load(GRAPH)
    neo.query("MATCH (a:Person {id: 0}), (b:Person {id: 1}) CREATE (a)-[:BLOCKED]->(b)")
    neo.query("MATCH (:Person)-[r:KNOWS]->() SET r.strength = 2, r.since = 'last year'")
    return neo


def assert_refused(neo, message, commands=("check", "run"), env=None):
    before = neo.query(EVERYTHING)
    for name in commands:
        command = neo.command(name) if env is None else finished(neo.folder, name, env=env)
        assert (command.wait(), command.out) == (1, "")
        (line,) = command.err.splitlines()
        assert re.match(f"Error: .*{message}", line), line
    assert neo.query(EVERYTHING) == before


def test_a_wrong_or_missing_password(people):
    people.config()
    assert_refused(people, "refused the password.*NEO4J_PASSWORD", env={"NEO4J_PASSWORD": "wrong"})
    assert_refused(people, "No Neo4j password.*Set NEO4J_PASSWORD", env={})


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_an_unreachable_server_or_an_unknown_database(people, scheme):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        people.config(connection={"uri": f"{scheme}://127.0.0.1:{closed.getsockname()[1]}"})
        assert_refused(people, "Cannot reach Neo4j at .*Check that it is running")
    uri = f"{scheme}://127.0.0.1:{people.server.port}"
    people.config(connection={"uri": uri, "database": "social"})
    assert_refused(people, "has no database 'social'. Correct `database`")


@pytest.mark.parametrize(
    ("scheme", "message"), [("http", "not a Bolt address"), ("bolt+s", "Cannot reach.*scheme")]
)
def test_the_wrong_scheme(people, scheme, message):
    people.config(connection={"uri": f"{scheme}://127.0.0.1:{people.server.port}"})
    assert_refused(people, message)


def test_no_config(people):
    assert_refused(people, "Cannot read the config file .*`unbubble init` writes one")


def test_a_misspelling_is_offered_its_near_match(people):
    for settings, meant in [
        ({"topk": 5}, "top_k"),
        ({"predictor": "jacard"}, "jaccard"),
        ({"label": "person"}, "Person"),
        ({"relationships": ["KNOW"]}, "KNOWS"),
        ({"exclude": ["BLOKED"]}, "BLOCKED"),
        ({"key": "ID"}, "id"),
        ({"protected": "gendre"}, "gender"),
        ({"properties": ["cty"]}, "city"),
        ({"filter": {"citty": 0}}, "city"),
        ({"weight": "strenght"}, "strength"),
    ]:
        people.config(**settings)
        assert_refused(people, f"Did you mean '{meant}'")


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        ("WHERE p.id < 2 REMOVE p.id", {}, "2 Person nodes have no 'id'. Give each a key"),
        ("WHERE p.id = 3 SET p.id = 3.5", {}, "neither strings nor integers. Convert"),
        ("SET p.code = p.id % 59", {"key": "code"}, "code = 0: the key has duplicates. Merge"),
        ("SET p.code = p.id", {"key": "code"}, "has no index. Run: CREATE CONSTRAINT"),
        ("SET p.gender = 'female'", {}, "a single value.*Name an attribute"),
        ("SET p.gender = ['F', 'f ', ''][p.id % 3]", {}, "a single value"),
        ("SET p.gender = ['f', 'n/a'][p.id % 2]", {"declined": "n/a"}, "a single value"),
        ("SET p.gender = [p.gender]", {}, "holds lists"),
        ("SET p.active = false", {"filter": {"active": True}}, "No Person passes `filter`"),
        ("SET p.active = false", {"numeric": "gender"}, "take it out of `numeric`"),
    ],
)
def test_data_that_the_job_cannot_use(people, change, settings, message):
    people.query(f"MATCH (p:Person) {change}")
    people.config(**settings)
    assert_refused(people, message)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"weight": "since"}, "'since' that is not a number. Convert"),
        ({"time": "since"}, "'since' that is not a number or an ISO date. Convert"),
    ],
)
def test_link_properties_that_the_job_cannot_use(people, settings, message):
    people.config(**settings)
    assert_refused(people, message)


def test_the_remedy_for_an_unindexed_key_works(people):
    people.query("MATCH (p:Person) SET p:Member, p.nick = 'm' + p.id")
    people.config(label="Member", key="nick")
    people.query(people.command("check").err.split("Run: ")[1])
    assert people.command("check").wait() == 0
    name = people.value("SHOW CONSTRAINTS YIELD name, properties WHERE properties = ['nick']")
    people.query(f"DROP CONSTRAINT {name}")
