"""Explanations of the lists that stand in a database."""

import json
from collections import Counter

import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support.neo import SECRET
from tests.support.operating import GRAPH
from unbubble.jobs.experiment.assignment import CONTROL, HOLDOUT, Shares, arms_of
from unbubble.jobs.explain import rescoring

RULES = {
    "exclude": ["BLOCKED"],
    "signals": ["VIEWED"],
    "memberships": ["IN"],
    "where": {"KNOWS": "r.pending IS NULL"},
    "filter": {"active": True},
    "within": ["region", "tenant"],
    "suggestable": "findable",
    "recipients": "wants",
    "computed": {"wants": "p.asleep IS NULL"},
}


def explain(neo, person, other):
    return unbubble.explain(neo.folder / "config.toml", id=person, other=other, driver=neo.driver)


def join(neo, a, relationship, b):
    pair = "MATCH (a:Person {id: $a}), (b:Person {id: $b})"
    neo.query(f"{pair} CREATE (a)-[:{relationship}]->(b)", a=a, b=b)


def everything(neo):
    nodes = neo.query("MATCH (n) RETURN elementId(n), properties(n)")
    return dict(nodes), dict(neo.query("MATCH ()-[r]->() RETURN elementId(r), properties(r)"))


def test_a_listed_pair_and_then_each_thing_that_forbids_it_the_first_first(neo):
    neo.load(GRAPH)
    neo.query("MATCH (p:Person) SET p += {active: true, findable: true, tenant: 'x', region: 1}")
    neo.query("CREATE (c:Club) WITH c MATCH (p:Person) WHERE p.id < 40 CREATE (p)-[:IN]->(c)")
    join(neo, 50, "BLOCKED", 51), join(neo, 50, "VIEWED", 52)
    neo.run(**RULES)
    a, row = next((a, x) for a in range(40) for x in neo.lists()[a] if x["target"] < 40)
    b = row["target"]
    join(neo, b, "VIEWED", a)
    found = explain(neo, a, b)
    stored = ("rank", "rank_before", "score", "reason", "reason_code", "run")
    assert found.listed and found.model_dump(include=set(stored)) == {x: row[x] for x in stored}
    assert (found.evidence.mutual, found.evidence.memberships) == (row["mutual"], {"IN": 1})
    assert found.lines[0].startswith(f"{b} is number {row['rank']} in the list of {a}")
    assert "VIEWED" not in found.model_dump_json()
    assert (found.refreshed, found.written_at) == (False, neo.runs()[0]["started_at"].to_native())
    neo.query("MATCH ()-[s:SUGGESTED]->() SET s.refreshed_at = datetime('2040-01-02T03:04Z')")
    assert explain(neo, a, b).lines[-1].endswith("from a refresh (2040-01-02 03:04 UTC).")

    def changed(person, change):
        return lambda: neo.query(f"MATCH (p:Person {{id: {person}}}) {change}")

    for change, *expected in (
        (lambda: join(neo, b, "DISMISSED {job: 'friends'}", a), "dismissed", ["DISMISSED"], None),
        (lambda: join(neo, b, "BLOCKED", a), "blocked", ["BLOCKED"], None),
        (lambda: join(neo, b, "KNOWS {pending: true}", a), "pending", ["KNOWS"], None),
        (lambda: join(neo, b, "KNOWS", a), "linked", ["KNOWS"], None),
        (changed(b, "REMOVE p.tenant"), "within", ["tenant"], None),
        (changed(b, "REMOVE p.findable"), "suggestable", ["findable"], "other"),
        (changed(a, "SET p.asleep = true"), "recipients", ["wants"], "id"),
        (changed(b, "SET p.active = false"), "filter", ["active"], "other"),
        (changed(b, "DETACH DELETE p"), "no_such_person", [], "other"),
    ):
        change()
        found = explain(neo, a, b)
        assert [found.cause, found.names, found.about] == expected
        assert found.stored == (found.cause != "no_such_person")
    assert explain(neo, a, a).cause == "same_person"


@on_one_server
@pytest.mark.parametrize("read", ["the whole graph", "a neighbourhood"])
def test_what_keeps_someone_out_of_the_ranking(neo, read, monkeypatch):
    if read == "a neighbourhood":
        monkeypatch.setattr(rescoring, "MOST_READ_WHOLE", 0)
    neo.load(GRAPH)
    neo.query("CREATE (:Person {id: 1000})")
    settings = {"max_exposure": 5, "top_k": 4, "fairness": "modred", "target_modred": -10}
    neo.config(**settings)
    assert explain(neo, 0, 1000).cause == "no_model"
    neo.run("free", **settings | {"max_exposure": "off"})
    neo.run(**settings)
    lists, before = neo.lists(), everything(neo)
    named = {person: [row["target"] for row in rows] for person, rows in lists.items()}
    shown = Counter(target for targets in named.values() for target in targets)
    free = ((a, row["target"]) for a, rows in neo.lists("free").items() for row in rows)
    a, b = next((a, b) for a, b in free if b not in named[a])
    assert (explain(neo, a, b).cause, explain(neo, a, b).cap, shown[b]) == ("cap", 5, 5)
    assert explain(neo, a, 1000).cause == "not_a_candidate"
    candidates = neo.value(
        "MATCH (a:Person {id: $a})-[:KNOWS]-(m)-[:KNOWS]-(b) WHERE a <> b AND NOT (a)-[:KNOWS]-(b) "
        "WITH b, sum(1.0 / COUNT { (m)-[:KNOWS]-() }) AS score ORDER BY score DESC, b.id "
        "RETURN collect(b.id)",
        a=a,
    )
    ahead = [b for b in candidates[:-1] if shown[b] < 5 or b in named[a]]
    found = explain(neo, a, candidates[-1])
    assert (found.cause, found.rank_before) == ("too_low", len(ahead) + 1)
    assert found.score < min(row["score"] for row in lists[a])
    assert everything(neo) == before

    for (friend,) in neo.query("MATCH (:Person {id: $a})-[:KNOWS]-(m) RETURN m.id", a=a):
        join(neo, friend, "KNOWS", 1000)
    neo.query("MATCH ()-[s:SUGGESTED]->(:Person {id: 1000}) DELETE s")
    assert explain(neo, a, 1000).cause == "outdated"
    config = neo.config(**settings | {"top_k": 5})
    assert explain(neo, a, 1000).cause == "settings_changed"
    neo.run(**settings)
    assert explain(neo, a, 1000).listed

    for _ in range(8):
        unbubble.query(config, "seen", id=a, others=[1000], driver=neo.driver)
        neo.run(**settings)
        if not (found := explain(neo, a, 1000)).listed:
            break
    assert found.cause == "rotation"


@on_one_server
def test_the_command_with_arms_and_without_sensitive_properties(neo):
    neo.load(GRAPH)
    neo.run(holdout=0.2, control=0.2, store_sensitive=False, top_k=3)
    arms = arms_of(range(GRAPH.n), SECRET, "friends", Shares(0.2, 0.2)).tolist()
    without, control = arms.index(HOLDOUT), arms.index(CONTROL)
    other = neo.lists()[control][1]["target"]
    assert {explain(neo, without, b).cause for b in range(6)} <= {
        "holdout",
        "linked",
        "same_person",
    }
    command = neo.command("explain", "--id", control, "--other", other, "--json")
    assert command.wait() == 0, command.err
    found = json.loads(command.out)
    assert (found["cause"], found["rank"], found["arm"]) == ("listed", 2, "control")
    everyone = [explain(neo, control, b) for b in range(0, GRAPH.n, 24)]
    assert "too_low" in {found.cause for found in everyone}
    assert {(found.score, found.rank_before) for found in everyone} == {(None, None)}
    command = neo.command("explain", "friends", "--id", "nobody", "--other", other)
    assert command.wait() == 1 and "no such person as 'nobody'" in command.out
    with pytest.raises(unbubble.UnbubbleError, match="`top_k` would have no effect"):
        unbubble.explain(neo.folder / "config.toml", id=0, other=1, top_k=5)


@on_one_server
def test_a_rule_on_a_protected_attribute_gives_no_value_away(neo):
    neo.load(GRAPH)
    neo.run(within="side", computed={"side": "toUpper(p.gender)"}, fairness="off")
    a = int(GRAPH.protected[0].known.argmax())
    listed = {row["target"] for row in neo.lists()[a]}
    linked = set(neo.value("MATCH (:Person {id: $a})-[:KNOWS]-(b) RETURN collect(b.id)", a=a))
    found = {b: explain(neo, a, b) for b in set(range(0, GRAPH.n, 3)) - listed - linked - {a}}
    assert len(set(GRAPH.protected[0].codes[list(found)])) == 3
    assert (
        len({x.model_dump_json(exclude={"other", "evidence", "lines"}) for x in found.values()})
        == 1
    )
    assert {x.cause for x in found.values()} == {"withheld"}
    neo.config(within="gender", public="gender", fairness="off")
    assert "within" in {explain(neo, a, b).cause for b in found}
