"""A database modelled as applications are: tenants, minors, opt-outs, requests and groups."""

import re
from itertools import permutations

import numpy as np
import pytest

from tests.conftest import on_one_server
from tests.support.neo import JOB
from tests.support.operating import database_of
from unbubble import UnbubbleError
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.connector.neo4j import reader
from unbubble.connector.neo4j.preflight import expressions, preflight
from unbubble.connector.neo4j.reader import read_graph
from unbubble.cypher import rule
from unbubble.cypher.pack import find_query, queries
from unbubble.jobs import suggest as line
from unbubble.settings.config import Job

GRAPH = generate(150)
IDS = range(GRAPH.n)
NOW = 1_700_000_000
MODEL = """
UNWIND range(0, 2) AS i CREATE (:Town {number: i})-[:IN]->(:Country {name: 'land ' + i})
CREATE (:Club {number: i})
WITH count(*) AS made
MATCH (p:Person)
SET p.tenant = CASE WHEN p.id % 11 > 0 THEN ['acme', 'ACME'][p.id % 2] END,
    p.birthday = date() - duration({years: CASE WHEN p.id % 5 = 0 THEN 15 ELSE 30 END}),
    p.discoverable = CASE p.id % 7 WHEN 0 THEN false WHEN 1 THEN true END,
    p.seen = CASE p.id % 13 WHEN 0 THEN 'no' WHEN 1 THEN null WHEN 2 THEN 1 ELSE 'Yes' END,
    p.languages = ['en', ['de', 'pt'][p.id / 2 % 2]]
WITH p MATCH (town:Town {number: p.id % 3}), (club:Club {number: p.id / 60})
CREATE (p)-[:LIVES_IN]->(town), (p)<-[:HAS_MEMBER {left: p.id % 10 = 9}]-(club)
WITH p MATCH (q:Person {id: p.id + 2})
FOREACH (_ IN CASE p.id % 4 WHEN 0 THEN [1] ELSE [] END |
  CREATE (p)-[:BLOCKED {lifted: CASE WHEN p.id % 16 <> 4 THEN p.id % 8 = 0 END}]->(q))
CREATE (p)-[:MESSAGED {at: $now + p.id}]->(q), (p)-[:MESSAGED {at: $now + p.id + 500}]->(q)
WITH count(*) AS made
MATCH (a)-[r:KNOWS]->(b)
SET r.status = CASE (a.id + b.id) % 9 WHEN 0 THEN 'pending' WHEN 1 THEN null ELSE 'accepted' END,
    r.at = $now - (a.id * 7919 + b.id * 104729) % 9999991
"""
RULES = {
    "protected": "country",
    "exclude": ["BLOCKED"],
    "within": ["tenant", "minor"],
    "suggestable": "findable",
    "recipients": "seen",
    "filter": {"enrolled": True},
    "signals": ["MESSAGED"],
    "memberships": ["HAS_MEMBER"],
    "properties": ["languages"],
    "where": {
        "KNOWS": "r.status = 'accepted'",
        "BLOCKED": "NOT r.lifted // for good",
        "HAS_MEMBER": "NOT r.left",
    },
    "computed": {
        # Our own statements use these variables too.
        "country": "head([(p)-[s:LIVES_IN]->(a)-[link:IN]->(b:Country) | b.name])",
        "minor": "p.birthday > date() - duration('P18Y')",
        "findable": "coalesce(p.discoverable, true) AND NOT EXISTS { (p)-[:BANNED_FROM]->(m) }",
        "enrolled": "p.id < 145",
    },
}
LINKS = {(a, b) for a, b in zip(*map(np.ndarray.tolist, GRAPH.edges[:2]), strict=True)}
ACCEPTED = {(a, b) for a, b in LINKS if (a + b) % 9 > 1}


@pytest.fixture
def app(neo):
    neo.load(GRAPH)
    neo.query(MODEL, now=NOW)
    return neo


def job_of(**changes):
    return Job(**JOB | RULES | changes)


def is_eligible(a, b):
    """The rule for the two people, worked out from their ids alone."""
    homes = [(i % 2 if i % 11 else None, i % 5 == 0) for i in (a, b)]
    return homes[0] == homes[1] and max(a, b) < 145 and a % 13 > 1 and b % 7 > 0


def is_blocked(a, b):
    return abs(a - b) == 2 and min(a, b) % 8 == 4


def is_allowed(a, b, directed=False):
    linked = (a, b) in LINKS or ((b, a) in LINKS and not (directed and (b, a) in ACCEPTED))
    return is_eligible(a, b) and not linked and not is_blocked(a, b)


def ask(app, name, job, **given):
    query = find_query(name)
    text = query.fitted(job, "country")
    return app.query(text, **{"job": "friends", "limit": 99, "declined": []} | given)


def pairs(app):
    return {(a, row["target"]) for a, rows in app.lists().items() for row in rows}


@pytest.mark.parametrize("directed", [False, True])
def test_the_rule_and_modularity_are_the_same_in_cypher_and_in_arrays(app, directed):
    job = job_of(directed=directed)
    expected = {(a, b) for a, b in permutations(IDS, 2) if is_allowed(a, b, directed)}
    test = rule.allowed(job, "a", "b")
    text = f"MATCH (a:Person), (b:Person) WHERE a <> b AND {test} RETURN a.id, b.id"
    assert set(map(tuple, app.query(text))) == expected
    graph = read_graph(database_of(app), "friends", job)
    a, b = np.array(list(permutations(range(graph.n), 2)), np.int32).T.copy()
    ours = graph.allowed.eligible(a, b) & ~graph.blocked.contains(a, b)
    assert set(zip(a[ours].tolist(), b[ours].tolist(), strict=True)) == expected
    q = segregation_of(graph, graph.protected[0]).value
    assert ask(app, "modularity", job)[0][0] == pytest.approx(q, abs=1e-9)


def test_every_row_is_read_once_whatever_the_pages(app, monkeypatch):
    monkeypatch.setattr(reader, "PAGE", 7)
    app.query(
        "MATCH (a:Person {id: 6}), (b:Person {id: 140}) UNWIND [5, 9] AS at "
        "CREATE (b)-[:KNOWS {status: 'accepted', at: datetime({epochSeconds: $now + at})}]->(a)",
        now=NOW,
    )
    graph = read_graph(database_of(app), "friends", job_of(time="at"))
    events = list(zip(*map(np.ndarray.tolist, graph.events[:2]), strict=True))
    assert sorted(events[:-2]) == sorted(pair for pair in ACCEPTED if max(pair) < 145)
    assert (events[-2:], graph.events.times[-2:].tolist()) == ([(140, 6)] * 2, [NOW + 5, NOW + 9])
    messages = graph.signals["MESSAGED"]
    assert messages.size == 2 * 143 and (messages.targets == messages.sources + 2).all()
    assert set(messages.times - NOW - messages.sources) == {0, 500}
    assert sorted(np.bincount(graph.memberships["HAS_MEMBER"].targets)) == [23, 54, 54]
    assert graph.memberships["HAS_MEMBER"].times is None
    assert graph.memberships["languages"].size == 2 * 145
    assert [graph.protected[0].groups[c] for c in graph.protected[0].codes[:3]] == [
        f"land {i}" for i in range(3)
    ]


def test_no_forbidden_pair_is_in_the_lists_or_the_pack(app):
    app.run(**RULES, top_k=5)
    job, found = job_of(), pairs(app)
    assert all(is_allowed(a, b) for a, b in found)
    assert {a for a, _ in found} == {a for a, b in permutations(IDS, 2) if is_allowed(a, b)}
    friends = ACCEPTED | {(b, a) for a, b in ACCEPTED}
    hidden = 0
    for a, b in sorted(found)[::25]:
        mutual = [m for m in range(145) if {(a, m), (b, m)} <= friends]
        shown = [
            m for m in mutual if is_eligible(a, m) and not (is_blocked(a, m) or is_blocked(b, m))
        ]
        (row,) = ask(app, "why", job, id=a, other=b)
        assert (row["mutual"], row["through"]) == (len(mutual), shown)
        hidden += len(mutual) - len(shown)
    assert hidden
    listed = [row["id"] for row in ask(app, "suggestions", job, id=a)]
    app.query(
        "MATCH (a:Person {id: $a}), (b:Person {id: $ids[0]}), (c:Person {id: $ids[1]}), "
        "(d:Person {id: $ids[2]}) CREATE (b)-[:KNOWS]->(a) "
        "SET c.discoverable = false, d.tenant = 1",
        a=a,
        ids=listed,
    )
    assert [row["id"] for row in ask(app, "suggestions", job, id=a)] == listed[3:] != []
    for name in queries():
        rows = ask(app, name, job, id=a, other=listed[3], others=listed, hours=0)
        assert rows or name == "why", name
    assert {row["source"] for row in ask(app, "group-mix", job)} == {f"land {i}" for i in range(3)}


def change_some(app):
    app.query("MATCH (p:Person {id: 3}), (c:Club {number: 0}) CREATE (p)-[:BANNED_FROM]->(c)")
    app.query("MATCH (p:Person {id: 4}) SET p.seen = false")
    app.query("MATCH (p:Person {id: 6}) SET p.tenant = 'other'")
    app.query("MATCH (a:Person {id: 8})-[:SUGGESTED]->(b) CREATE (b)-[:KNOWS {status: 'new'}]->(a)")


def still_allowed(before):
    asked = {frozenset(pair) for pair in before if pair[0] == 8}
    kept = {(a, b) for a, b in before if b != 3 and a != 4 and 6 not in (a, b)}
    assert asked and any(b == 3 for _, b in before) and {4, 6} <= {a for a, _ in before}
    return {pair for pair in kept if frozenset(pair) not in asked}


@pytest.mark.parametrize("directed", [False, True])
def test_what_changes_while_a_run_computes_is_not_written(app, monkeypatch, directed):
    app.run(**RULES, directed=directed)
    before, score = pairs(app), line.score
    monkeypatch.setattr(line, "score", lambda *given: change_some(app) or score(*given))
    app.run(**RULES, directed=directed, full=True)
    assert pairs(app) == still_allowed(before)


@pytest.mark.parametrize("fault", [{"weight": "absent"}, {"where": {"KNOWS": "r.status ="}}])
def test_a_run_that_fails_withdraws_by_the_whole_rule(app, fault):
    app.run(**RULES)
    before = pairs(app)
    change_some(app)
    with pytest.raises(UnbubbleError):
        app.run(**RULES | fault)
    assert pairs(app) == still_allowed(before)


@on_one_server
def test_a_pending_request_is_no_accepted_suggestion(app):
    app.run(**RULES)
    for status, person in (("pending", 8), ("accepted", 9)):
        app.query(
            "MATCH (a:Person {id: $id})-[:SUGGESTED]->(b) WHERE NOT (b)-[:SUGGESTED]->(a) "
            "WITH a, b LIMIT 1 CREATE (a)-[:KNOWS {status: $status}]->(b)",
            id=person,
            status=status,
        )
    assert app.run(**RULES).outcomes["real_accepted"] == 1


def test_a_computed_attribute_is_inferred_and_forgotten_once_stated(app):
    app.query("MATCH (p:Person) SET p.stated = CASE WHEN p.id % 4 > 0 THEN p.gender END")
    settings = {"protected": "sex", "computed": {"sex": "p.stated"}, "infer": "one-hop"}
    text = "MATCH (p) WHERE p.`unbubble.friends.sex.value` IS NOT NULL RETURN collect(p.id)"
    app.run(**settings, store_inferred=True)
    first, *rest = inferred = sorted(app.value(text))
    assert all(i % 4 == 0 for i in inferred)
    app.query("MATCH (p:Person {id: $id}) SET p.stated = 'other'", id=first)
    with pytest.raises(UnbubbleError):
        app.run(**settings, store_inferred=True, weight="absent")
    assert sorted(app.value(text)) == rest


@on_one_server
def test_plain_suggestions_need_no_protected_attribute(app):
    for _ in range(2):
        app.run(protected=[], fairness="off")
    assert len(app.lists()) == GRAPH.n
    for command in (
        ["check"],
        ["status"],
        ["query", "suggestions", "--id", 1],
        ["query", "history"],
    ):
        assert app.command(*command).wait() == 0
    assert "Set `protected`" in app.command("query", "modularity").err


def test_a_faulty_expression_is_named_and_changes_nothing(app, monkeypatch):
    monkeypatch.setattr(expressions, "_SAMPLES", (1,))
    app.query("MATCH (p:Person) SET p.faith = CASE p.id WHEN 140 THEN 'heterodox' ELSE 1 END")
    before = app.application_data()
    for table, name, expression, message in (
        ("computed", "minor", "p.birthday >", "`computed.minor` fails: Invalid input"),
        ("computed", "minor", "a.id > 3", "`computed.minor` fails: Variable `a_` not defined"),
        ("computed", "minor", "$job", "`computed.minor` fails: Expected param"),
        ("computed", "minor", "p.birthdy > date()", "`computed.minor` is null for everyone"),
        ("computed", "minor", "p.faith / 2 > 0", "`computed.minor` fails: .* on some value"),
        ("computed", "minor", "EXISTS { SET p.x = 1 }", "`computed.minor` fails"),
        ("computed", "minor", "1)) AS v CREATE (:X) RETURN 1 AS a, ((1", "`computed.minor` fails"),
        ("computed", "findable", "p.gender", "'findable' must be true or false"),
        ("where", "KNOWS", "r.status", "`where.KNOWS` is not always true, false or null"),
        ("where", "KNOWS", "r.status = 'acepted'", "No link passes its condition"),
    ):
        with pytest.raises(UnbubbleError, match=message) as caught:
            app.run(**RULES | {table: RULES[table] | {name: expression}})
        assert "heterodox" not in str(caught.value) + str(app.runs())
    assert app.application_data() == before and not app.lists()


@on_one_server
def test_check_warns_of_a_slow_expression_and_of_a_misspelt_name(app):
    app.query("MATCH (p:Person) WHERE p.id >= 100 DETACH DELETE p")
    computed = {
        "slow": "reduce(sum = 0, i IN range(0, 60000) | sum + (i + p.id) % 3)",
        "findable": "coalesce(p.discoverible, true) AND p.tenant <> 'p.quoted'",
    }
    job = Job(**JOB, computed=computed)
    text = "\n".join(preflight(database_of(app), job).warnings)
    assert re.findall(r"`(\S+)` is slow", text) == ["computed.slow"]
    assert re.findall(r"reads the \w+ '(\w+)'", text) == ["discoverible"]
    assert "Did you mean 'discoverable'" in text


@on_one_server
def test_types_and_features_that_are_not_what_they_are_listed_as(app):
    for changes, message in (
        ({"memberships": ["HAS_MEMBERS"]}, "Did you mean 'HAS_MEMBER'"),
        ({"memberships": ["MESSAGED"], "signals": []}, "list it under `signals`"),
        ({"signals": ["MESSAGE"]}, "Did you mean 'MESSAGED'"),
        ({"within": ["tennant"]}, "Did you mean 'tenant'"),
        ({"memberships": ["LIVES_IN"], "protected": "third"}, "'LIVES_IN' sorts people just as"),
    ):
        computed = RULES["computed"] | {"third": "p.id % 3"}
        with pytest.raises(UnbubbleError, match=message):
            app.run(**RULES | changes | {"where": {}, "computed": computed})


@on_one_server
def test_two_configs_whose_computed_filters_differ_do_not_share_a_name(app):
    app.run(filter={"ours": True}, computed={"ours": "p.id < 75"})
    with pytest.raises(UnbubbleError, match="for other people"):
        app.run(filter={"ours": True}, computed={"ours": "p.id >= 75"})
