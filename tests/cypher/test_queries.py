"""The query pack, as it stands and with a job's own names."""

import json
import re
from collections import Counter
from pathlib import Path

import py2neo
import pytest

from tests.conftest import on_one_server
from tests.support.operating import GRAPH, backdate, configure, database_of
from unbubble import UnbubbleError
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.connector.neo4j.reader import read_graph
from unbubble.cypher.pack import find_query, queries
from unbubble.jobs.query import ask

DOCS = Path(__file__).parents[2] / "docs"
USUAL = {"job": "friends", "id": 0, "other": 1, "limit": 500, "hours": 30, "declined": []}
USUAL["others"] = []


@pytest.fixture
def published(neo):
    neo.load(GRAPH)
    neo.run()
    return neo


def plain(neo, name, **parameters):
    """Run a file as it is."""
    return [row.data() for row in neo.query(find_query(name).text, **USUAL | parameters)]


def fitted(neo, name, settings, **given):
    job = configure(neo, {"friends": settings}).jobs["friends"]
    return ask(database_of(neo), "friends", job, find_query(name), USUAL | given)


def test_what_an_application_asks(published):
    offered = published.lists()[0]
    targets = [row["target"] for row in offered]
    assert plain(published, "suggestions") == [
        {"id": row["target"], **{name: row[name] for name in ("rank", "reason", "reason_code")}}
        for row in offered
    ]
    (why,) = plain(published, "why", other=targets[0])
    friends = "MATCH (:Person {id: $id})-[:KNOWS]-(m) RETURN collect(m.id)"
    mutual = set(published.value(friends, id=0)) & set(published.value(friends, id=targets[0]))
    assert (why["through"], why["mutual"]) == (sorted(mutual), len(mutual))
    for name in ("suggestions", "why", "dismiss"):
        assert not re.search(r"modred|score|rank_before|gender", find_query(name).body)

    published.query(
        "MATCH (a:Person {id: 0}) WITH a, COLLECT { MATCH (a)-[s:SUGGESTED]->(b) "
        "RETURN b ORDER BY s.rank } AS bs WITH a, bs[0] AS b, bs[1] AS c, bs[2] AS d, bs[3] AS e "
        "CREATE (b)-[:KNOWS]->(a), (c)-[:BLOCKED]->(a), (a)-[:DISMISSED]->(d), "
        "(a)-[:DISMISSED {job: 'other'}]->(e)"
    )
    assert plain(published, "dismiss", other=targets[4])[0]["removed"] >= 1
    assert plain(published, "dismiss", other=targets[4])[0]["removed"] == 0
    assert published.value("MATCH ()-[d:DISMISSED {job: 'friends'}]->() RETURN count(d)") == 1
    assert [row["id"] for row in plain(published, "suggestions")] == targets[5:]
    published.run()
    assert targets[4] not in [row["target"] for row in published.lists()[0]]


def test_what_an_analyst_asks(published):
    pairs = [(a, row["target"]) for a, rows in published.lists().items() for row in rows]
    shown = {row["id"]: row["lists"] for row in plain(published, "most-suggested")}
    assert shown == Counter(b for _, b in pairs)
    assert list(shown.values()) == sorted(shown.values(), reverse=True)
    (record,), (run,) = plain(published, "history"), published.runs()
    assert record == {name: run.get(name) for name in record}
    assert plain(published, "modularity") == [{"modularity": pytest.approx(run["q_before"])}]
    assert not plain(published, "stale")
    backdate(published, 31)
    assert plain(published, "stale") == [{"id": p, "run": run["id"]} for p in range(120)]

    published.query(
        "MATCH (p:Person) SET p.gender = CASE WHEN p.id < 9 THEN 'rare' WHEN p.id < 30 THEN 'No' "
        "WHEN p.id < 40 THEN 'few' ELSE ['a', ' A', 'b'][p.id % 3] END"
    )
    published.query(
        "MATCH (:Person {gender: 'few'})-[s:SUGGESTED]->(:Person {gender: 'b'}) "
        "WITH s SKIP 4 DELETE s"
    )
    counts = published.query(
        "MATCH (a)-[:SUGGESTED]->(b) WHERE a.id >= 30 AND b.id >= 30 "
        "RETURN toLower(trim(a.gender)), toLower(trim(b.gender)), count(*)"
    )
    assert ("few", "b", 4) in map(tuple, counts)
    mix = plain(published, "group-mix", declined=["no"])
    assert [tuple(row.values())[:3] for row in mix] == sorted(tuple(c) for c in counts if c[2] > 4)
    assert sum(row["share"] for row in mix if row["source"] == "few") == pytest.approx(1)


@pytest.mark.parametrize("directed", [False, True])
def test_modularity_in_cypher_equals_ours(neo, directed):
    neo.load(GRAPH)
    neo.query(
        "MATCH (a)-[:KNOWS]->(b) WHERE a.id % 3 = 0 "
        "CREATE (a)-[:KNOWS]->(b), (b)-[:LIKES]->(a), (a)-[:KNOWS]->(a), (a)-[:KNOWS]->(:Pet)"
    )
    values = ["Straße", " STRASSE", 1, 1.0, "1", 2.5, True, "", float("nan"), None, "Secret", -1]
    values += [float("inf"), 1e30]
    neo.query(
        "MATCH (p:Person) SET p.gender = $values[p.id % size($values)], p.active = p.id % 7 > 0",
        values=values,
    )
    settings = {
        "relationships": ["KNOWS", "LIKES"],
        "declined": ["secret ", -1.0],
        "filter": {"active": True},
        "directed": directed,
    }
    job = configure(neo, {"friends": settings}).jobs["friends"]
    graph = read_graph(database_of(neo), "friends", job)
    ours = segregation_of(graph, graph.protected[0]).value
    assert fitted(neo, "modularity", settings) == [{"modularity": pytest.approx(ours, abs=1e-12)}]


def test_every_query_takes_a_jobs_own_names(neo):
    label, key, link, attribute = "Us`er :KNOWS", "a.gender $id", "(b:Person) 友", "<b>a.id</b>"
    neo.load(GRAPH, label, key, link)
    neo.query(f"MATCH (p) SET p.`{attribute}` = p.gender, p.`{key}` = toString(p.`{key}`)")
    neo.query("MATCH (p) REMOVE p.gender")
    settings = {"label": label, "key": key, "relationships": [link], "protected": attribute}
    neo.run(**settings)
    backdate(neo, 31)
    other = neo.lists(key=key)["0"][0]["target"]
    for name in reversed(queries()):
        rows = fitted(neo, name, settings, id="0", other=other, others=[other, "nobody"])
        assert rows and None not in list(rows[0].values())[:4], name
    with pytest.raises(UnbubbleError, match="Check the key"):
        fitted(neo, "suggestions", settings, id="00")
    with pytest.raises(UnbubbleError, match="Pass --id"):
        fitted(neo, "suggestions", settings, id=None)


def test_py2neo_reads_the_results(published):
    graph = py2neo.Graph(published.server.uri, auth=("neo4j", published.server.password))
    try:
        rows = graph.run(find_query("suggestions").text, job="friends", id=0).data()
    finally:
        graph.service.connector.close()
    assert [row["id"] for row in rows] == [row["target"] for row in published.lists()[0]]


def test_every_query_is_documented_with_its_parameters():
    page = (DOCS / "queries.md").read_text("utf-8")
    for query in queries().values():
        assert f"| `{query.name}` |" in page
        (example,) = re.findall(r"// :param (.*)", query.text)
        assert set(re.findall(r"(\w+):", example)) == set(query.parameters)


@on_one_server
def test_the_command(published):
    published.query("MATCH (p:Person) WHERE p.id > 0 SET p.id = '[red]\u001b' + p.id")
    rows = json.loads(published.cli("query", "suggestions", "--id", 0, "--json").stdout)
    assert rows == plain(published, "suggestions")
    table = published.cli("query", "suggestions", "--id", 0).stdout
    assert repr(rows[0]["id"]) in table and len(table.splitlines()) == 11
    printed = published.cli("query", "suggestions", "--print").stdout
    assert [row.data() for row in published.query(printed, **USUAL)] == rows
    assert "group-mix" in published.cli("query").stdout
    for unused in ("history --id=1", "why --attribute=gender", "--limit=3", "why --print --json"):
        command = published.command("query", *unused.split())
        assert command.wait() == 1 and "has no effect" in command.err
