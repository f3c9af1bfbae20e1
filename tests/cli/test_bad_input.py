"""Bad input gets one line of cause and remedy from the command, and nothing is written."""

import os
import re
import socket

import pytest

from tests.conftest import on_one_server
from tests.support.forked import finished
from tests.support.operating import configure, database_of
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.jobs.nightly.check import check_job
from unbubble.jobs.nightly.metrics import start_metrics
from unbubble.settings.config import load_config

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
    neo.forget_secret()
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


@pytest.mark.parametrize(("scheme", "message"), [("http", "not a Bolt address"), ("bolt+s", "TLS")])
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
        ("SET p.city = [1, 2]", {"properties": "city", "numeric": "city"}, "holds lists"),
        ("WHERE p.id = 3 SET p.id = [3]", {}, "neither strings nor integers"),
        ("-[r:KNOWS]->() DELETE r CREATE (p)-[:KNOWS]->(:Topic)", {}, "no links to read"),
        ("-[r:KNOWS]->() DELETE r CREATE (p)-[:KNOWS]->(p)", {}, "no links to read"),
        ("SET p.active = p.id = 0", {"filter": {"active": True}}, "No link joins two people"),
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


@pytest.mark.parametrize("meant", ["BLOCKED", "HAS_BLOCKED", "blockedUser", "IGNORES", "SPERRT"])
def test_an_exclude_type_that_goes_by_another_name(people, meant):
    people.query(f"MATCH (a)-[r:BLOCKED]->(b) DELETE r CREATE (a)-[:{meant}]->(b)")
    # That the name is in use between other things proves nothing.
    people.query("CREATE (:Task)-[:BLOCKS]->(:Task)")
    people.config(exclude=["BLOCKS"])
    assert_refused(people, f"'BLOCKS' joins two Person.*'{meant}'.*`not_yet_used`")


def test_an_unused_exclude_type_can_be_confirmed(people):
    people.query("MATCH (a)-[r:BLOCKED]->(b) DELETE r CREATE (a)-[:UNBLOCKED]->(b)")
    people.config(exclude=["BLOCKED"])
    assert_refused(people, "`not_yet_used`")
    assert people.run(exclude=["BLOCKED"], not_yet_used=["BLOCKED"]).id
    assert "Warning" not in people.command("check").out


def test_harmless_types_do_not_stop_a_job_whose_exclude_type_is_unused(people):
    people.query("MATCH (a)-[r:BLOCKED]->(b) DELETE r CREATE (a)-[:FOLLOWS]->(b)-[:LIKES]->(a)")
    assert people.run(exclude=["BLOCKED"]).id


def test_types_that_join_no_two_people_stop_nothing(people):
    people.query(
        "MATCH (a)-[r:BLOCKED]->(b) DELETE r "
        "CREATE (a)-[:BLOCKED]->(:Ad)-[:BLOCKED]->(b), (a)-[:KNOWS_OF]->(:Ad)"
    )
    for _ in range(2):
        assert people.run(exclude=["BLOCKS"], relationships=["KNOWS", "KNOW_OF"]).id


@pytest.mark.parametrize(
    ("change", "settings", "message"),
    [
        (
            "SET p.city = CASE p.id WHEN 299 THEN [1] ELSE p.id END",
            {"properties": "city", "numeric": "city"},
            "lists",
        ),
        ("SET p.age = 15 + p.id % 30", {"protected": "age", "numeric": "age"}, "`filter`"),
        ("SET p.score = p.id / 7.0", {"protected": "score"}, "under `numeric`"),
        ("-[r:KNOWS]->() SET r.w = -1", {"weight": "w"}, "negative or infinite"),
        (
            "SET p.score = p.id",
            {"protected": "score", "numeric": "score", "infer": "link"},
            "infers only groups",
        ),
    ],
)
def test_check_refuses_what_only_a_whole_read_shows(neo, change, settings, message):
    neo.load(generate(300))
    neo.query(f"MATCH (p:Person) {change}")
    neo.config(**settings)
    command = neo.command("check")
    assert command.wait() == 1
    assert re.match(f"Error: .*{message}", command.err.splitlines()[-1])


def test_check_sizes_up_only_those_who_pass_the_filter(people):
    people.query("MATCH (p:Person) SET p.active = p.id < 30")
    config = people.config(filter={"active": True}, top_k=3, keep_runs=2)
    census, _ = check_job(database_of(people), load_config(config).jobs["friends"])
    assert census.links == (GRAPH.edges.sources < 30).sum() < GRAPH.edges.size
    assert "adds up to 90 relationships and 10 nodes" in people.command("check").out
    for _ in range(3):
        assert people.command("run").wait() == 0
    assert people.value("MATCH ()-[s:SUGGESTED]->() RETURN count(s)") == 90
    assert people.value("MATCH (n:!Person) RETURN count(n)") <= 10


def test_a_metrics_file_that_would_never_be_collected(people):
    configure(people, {"friends": {}}, metrics_file="metrics.txt")
    assert_refused(people, "end in .prom.*Rename `metrics_file`", ("check", "schedule"))
    assert people.command("run").wait() == 0


def test_metrics_are_readable_by_all_before_any_run(people, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", people.server.password)
    config = configure(people, {"friends": {}}, metrics_file="m.prom")
    umask = os.umask(0o077)
    try:
        start_metrics(config)
    finally:
        os.umask(umask)
    assert config.metrics_file.stat().st_mode & 0o777 == 0o644
    never = 'last_success_timestamp_seconds{job_name="friends"} 0.0'
    assert never in config.metrics_file.read_text()


def test_check_refuses_anothers_name_and_shows_what_no_job_owns(people):
    people.query("MATCH (p:Person) SET p.tenant = p.id % 2")
    people.run(file="other.toml", filter={"tenant": 0})
    people.config(filter={"tenant": 1})
    assert_refused(people, "last ran here for other people", ["check"])
    people.config("colleagues", filter={"tenant": 1})
    assert "remove them with: unbubble clean friends" in people.command("check").out


def test_a_list_for_a_key_stops_nothing_outside_the_filter(people):
    people.query("MATCH (p:Person) SET p.active = p.id <> 1")
    people.query("MATCH (p:Person {id: 1}) SET p.id = [1]")
    people.config(filter={"active": True}, exclude=["BLOCKED"])
    assert "ready: 59 people" in people.command("check").out
