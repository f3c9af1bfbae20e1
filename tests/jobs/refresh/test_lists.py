"""A refreshed list is the one that a run would make."""

import numpy as np
import pytest

from tests.conftest import on_one_server
from tests.support.operating import GRAPH
from tests.support.refreshing import ask, refresher, serve, sign_up, targets
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.cypher.pack import find_query
from unbubble.jobs.nightly.refresher import Published
from unbubble.jobs.refresh import exploration

SEGREGATED = generate(400, undeclared=0.2)
UNCAPPED = {"max_exposure": "off", "max_accuracy_loss": 0.3}
RULED = {
    "protected": ["gender", "age"],
    "numeric": ["age"],
    "directed": True,
    "within": ["tenant"],
    "filter": {"member": True},
    "suggestable": "findable",
    "recipients": "active",
    "exclude": ["BLOCKED"],
    "where": {"KNOWS": "r.pending IS NULL"},
    "computed": {"findable": "p.id % 7 > 0"},
    "control": 0.3,
}


def furnished(neo):
    neo.load(SEGREGATED)
    neo.query(
        "MATCH (p:Person) SET p.member = p.id % 11 > 0, p.tenant = p.id % 9 = 0, "
        "p.active = p.id % 13 > 0, p.town = p.id % 17, p.tags = [p.id % 19, p.id % 23], "
        "p.age = 20 + p.id / 97.0 + CASE WHEN p.gender = 'female' THEN 0 ELSE 3 END"
    )
    neo.query("MATCH (a)-[r:KNOWS]->(b) WHERE (a.id + b.id) % 16 = 0 SET r.pending = true")
    neo.query("MATCH (a:Person) MATCH (b:Person {id: a.id + 3}) CREATE (a)-[:BLOCKED]->(b)")


def refreshed(neo, keys):
    ask(neo, *keys)
    assert serve(refresher(neo)) == len(keys)
    return neo.lists()


def roughly(row):
    return {name: pytest.approx(x, rel=1e-4) if type(x) is float else x for name, x in row.items()}


def test_on_an_unchanged_graph_it_is_the_runs_own_list(neo):
    furnished(neo)
    run = neo.run(**UNCAPPED | RULED)
    before, keys = neo.lists(), [1, 2, 3, 4, 9, 11, 13, 18, 50, 120]
    after = refreshed(neo, keys)
    assert after.keys() == before.keys()
    assert any(row["rank"] != row["rank_before"] for key in keys for row in before.get(key, ()))
    for key, rows in before.items():
        assert all(bool(row.pop("refreshed_at", None)) == (key in keys) for row in after[key])
        assert after[key] == list(map(roughly, rows)), key
        assert rows[0]["run"] == run.id


@on_one_server
def test_the_default_predictor_with_time_and_all_kinds_of_evidence(neo):
    furnished(neo)
    neo.query(
        "MATCH (a)-[r:KNOWS]->(b) SET r.weight = a.id % 5, "
        "r.at = datetime('2020-01-01') + duration({hours: (a.id * 7919 + b.id * 104729) % 9973})"
    )
    neo.query(
        "MATCH (a)-[r:KNOWS]->(b) WHERE (a.id + b.id) % 3 = 0 "
        "CREATE (b)-[:MESSAGED {at: r.at - duration('P60D')}]->(a)"
    )
    neo.query(
        "MATCH (p:Person) WHERE p.id % 4 = 0 CREATE (p)-[:JOINED]->(club:Club {id: p.id}) WITH * "
        "MATCH (p)-[:KNOWS]-(friend) CREATE (friend)-[:JOINED]->(club)"
    )
    evidence = {"signals": ["MESSAGED"], "memberships": ["JOINED"], "properties": ["town", "tags"]}
    result = neo.run(predictor="learned", time="at", weight="weight", **evidence | UNCAPPED)
    assert result.summary.predictor == "learned"
    before, keys = neo.lists(), [1, 2, 50, 120]
    sign_up(neo, "member", town=3)
    neo.query("MATCH (p {id: 'member'}), (club:Club {id: 8}) CREATE (p)-[:JOINED]->(club)")
    after = refreshed(neo, [*keys, "member"])
    assert sum(len({*targets(before[key])} & {*targets(after[key])}) for key in keys) >= 38
    assert len(after["member"]) == 10
    assert "In common: JOINED" in [row["reason"] for row in after["member"]]


@on_one_server
@pytest.mark.parametrize("stored", [False, True])
def test_inferences_steer_it_only_where_they_may_be_stored(neo, stored):
    neo.load(SEGREGATED)
    neo.run(infer="decoupled", store_inferred=stored, **UNCAPPED)
    before, silent = neo.lists(), np.flatnonzero(~SEGREGATED.protected[0].known)[:4].tolist()
    after = refreshed(neo, silent)
    for key in silent:
        if stored:
            assert len({*targets(before[key])} & {*targets(after[key])}) >= 8
            assert any(row["fair_score"] != pytest.approx(row["score"]) for row in after[key])
        else:
            assert not any("score" in row or "rank_before" in row for row in after[key])
            fair = [[row["fair_score"] for row in lists[key]] for lists in (before, after)]
            assert fair[1] == pytest.approx(fair[0])


@on_one_server
def test_newcomers_of_every_kind(neo):
    neo.load(GRAPH)
    neo.query("MATCH (p:Person) SET p.tenant = p.id % 2")
    neo.run(within=["tenant"], store_sensitive=False)
    sign_up(neo, "linked", [0, 2, 4], tenant=0, gender="a new group")
    sign_up(neo, "alone", tenant=1)
    sign_up(neo, "founder", [0], tenant="new", gender="female")
    sign_up(neo, "colleague", ["founder"], tenant="new", gender="male")
    sign_up(neo, "third", ["founder"], tenant="new", gender="male")
    sign_up(neo, "left")
    ask(neo, "left")
    neo.query("MATCH (p:Person {id: 'left'}) DELETE p")
    ask(neo, "linked", "alone", "founder", "colleague")
    assert serve(refresher(neo)) == 5
    lists = neo.lists()
    assert [key % 2 for key in targets(lists["linked"] + lists["alone"])] == [0] * 10 + [1] * 10
    assert lists["linked"][0]["reason_code"] == "mutual_connections"
    assert {row["reason_code"] for row in lists["alone"]} == {"getting_started"}
    assert targets(lists["colleague"]) == ["third"] and "founder" not in lists
    assert set(lists["linked"][0]) == set(lists[0][0]) | {"refreshed_at"}


@on_one_server
def test_the_holdout_gets_nothing_from_refresh_or_live(neo):
    neo.load(GRAPH)
    neo.run(holdout=0.4)
    newcomers = list(range(200, 208))
    for key in newcomers:
        sign_up(neo, key, [1, 2, 3])
    lists = refreshed(neo, [*newcomers, 1, 2, 3, 4])
    assert 0 < len(lists.keys() & newcomers) < len(newcomers)
    for key in [*range(20), *newcomers]:
        live = neo.query(find_query("live").text, job="friends", id=key, limit=3)
        assert bool(live) == (key in lists)
    neo.run(holdout=0.4)
    assert neo.lists().keys() == lists.keys()


@on_one_server
def test_what_was_seen_and_ignored_sinks(neo):
    neo.load(GRAPH)
    neo.run(max_exposure="off")
    before = neo.lists()[0]
    neo.query(find_query("seen").text, job="friends", id=0, others=targets(before)[:1])
    neo.query(
        "MATCH (seen:UnbubbleSeen) SET seen.others = [day IN range(1, 7) | seen.others[0]], "
        "seen.days = range(seen.days[0] - 6, seen.days[0])"
    )
    after = targets(refreshed(neo, [0])[0])
    assert after[:5] == targets(before)[1:6]


@on_one_server
def test_resource_allocation_stands_in_for_an_embedding(neo):
    neo.load(GRAPH)
    neo.run(fairness="off", predictor="deepwalk")
    sign_up(neo, 200, [1, 2, 3])
    rows = refreshed(neo, [200])[200]
    assert len(rows) == 10 and all(row["mutual"] and 0 < row["score"] < 1 for row in rows)


@on_one_server
def test_the_read_is_bounded_beside_a_hub(neo, monkeypatch):
    monkeypatch.setattr(exploration, "MOST_READ", 8_000)
    neo.load(GRAPH)
    neo.run()
    neo.query(
        "MATCH (hub:Person {id: 0}) UNWIND range(1000, 12999) AS id "
        "CREATE (hub)-[:KNOWS]->(:Person {id: id})"
    )
    sign_up(neo, 200, [0, 1, 2])
    requests = refresher(neo).requests
    published = Published.read(requests.database, "friends", requests.job)
    for key in (0, 200):
        graph = published.graph(key)
        assert graph.n < 3_000
        offered = graph.keys[published.score(graph).suggestions.pairs.targets].tolist()
        linked = neo.value("MATCH (:Person {id: $id})-[:KNOWS]-(b) RETURN collect(b.id)", id=key)
        assert len(offered) == 10 and not set(offered) & set(linked)
