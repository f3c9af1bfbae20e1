"""The nightly job on a real server."""

import networkx as nx
import numpy as np
import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support.neo import assert_whole
from tests.support.operating import configure
from unbubble import UnbubbleError
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.connector.neo4j import reader

GRAPH = generate(300, undeclared=0.1)


@pytest.fixture
def people(neo):
    neo.load(GRAPH)
    return neo


def targets(lists):
    return {person: [row["target"] for row in rows] for person, rows in lists.items()}


def test_a_run_publishes_what_the_python_api_computes(people):
    before = people.application_data()
    result = people.run()
    lists = people.lists()
    assert_whole(lists)
    graph = people.with_secret(GRAPH)
    expected = unbubble.suggest(graph, protected="gender", predictor="resource-allocation")
    for person in GRAPH.keys.tolist():
        rows = expected.suggestions.of_person(person)
        present = [{k: v for k, v in row.items() if v == v and k != "source"} for row in rows]
        assert lists[person] == [{**row, "job": "friends", "run": result.id} for row in present]
    assert people.application_data() == before
    (run,) = people.runs()
    assert (run["id"], run["status"], run["format"]) == (result.id, "published", 1)
    assert run["q_before"] == expected.summary.attributes[0].q_before
    assert {"q_after", "modred", "accepted_modred", "recall", "settings", "finished_at"} <= set(run)


@on_one_server
def test_stored_modred_equals_a_recomputation(people):
    people.run()
    rows = people.query("MATCH (a)-[:KNOWS]->(b) RETURN a.id, b.id, a.gender, b.gender")
    gender = {row[end]: row[end + 2] for row in rows for end in (0, 1) if row[end + 2]}
    known = nx.Graph([row[:2] for row in rows]).subgraph(gender).copy()
    groups = [{p for p in gender if gender[p] == g} for g in set(gender.values())]
    today = nx.community.modularity(known, groups)
    for person, rows in list(people.lists().items())[:6]:
        for row in rows:
            if {person, row["target"]} <= set(gender):
                after = nx.community.modularity(
                    nx.compose(known, nx.Graph([(person, row["target"])])), groups
                )
                assert row["modred"] == pytest.approx((today - after) / abs(today), abs=1e-10)
            else:
                assert "modred" not in row


def test_a_full_run_keeps_relationships_and_stamps_them(people):
    people.run()
    ids = "MATCH ()-[s:SUGGESTED]->() RETURN collect(elementId(s))"
    first, before = set(people.value(ids)), targets(people.lists())
    again = people.run(full=True)
    assert set(people.value(ids)) == first
    assert targets(people.lists()) == before
    assert {row["run"] for rows in people.lists().values() for row in rows} == {again.id}
    people.run(top_k=4, predictor="jaccard")
    assert_whole(people.lists(), k=4)


def test_repeats_loops_suggestions_and_paging_do_not_change_the_graph(people, monkeypatch):
    people.run()
    expected = targets(people.lists())
    people.query(
        "MATCH (a)-[:KNOWS]->(b) WHERE a.id < 100 "
        "CREATE (a)-[:KNOWS]->(b), (b)-[:KNOWS]->(a), (a)-[:KNOWS]->(a), (a)-[:KNOWS]->(:Pet)"
    )
    monkeypatch.setattr(reader, "PAGE", 37)
    people.run()
    assert targets(people.lists()) == expected


def test_what_the_job_does_not_own_is_left_alone(people):
    people.query(
        "MATCH (a:Person {id: 0}), (b:Person) WHERE 0 < b.id < 40 "
        "CREATE (a)-[:SUGGESTED]->(b), (a)-[:SUGGESTED {job: 'other', run: 'x', rank: 1}]->(b)"
    )
    before = people.application_data()
    people.run()
    people.run(top_k=3)
    assert people.application_data() == before


def test_blocked_and_dismissed_pairs_are_never_suggested(people):
    people.run(fairness="off")
    first, second, third, fourth = targets(people.lists())[0][:4]
    people.query(
        "MATCH (a:Person {id: 0}), (b:Person {id: $b}), (c:Person {id: $c}), (d:Person {id: $d}) "
        "CREATE (b)-[:BLOCKED]->(a), (a)-[:DISMISSED {job: 'friends'}]->(c), "
        "(a)-[:DISMISSED {job: 'other'}]->(d)",
        b=first,
        c=second,
        d=third,
    )
    config = configure(people, {"friends": {"fairness": "off", "exclude": "BLOCKED"}, "other": {}})
    unbubble.run(config, "friends", driver=people.driver)
    lists = people.lists()
    assert_whole(lists)
    assert targets(lists)[0][:2] == [third, fourth]
    assert 0 not in targets(lists)[first]


def test_people_who_leave_lose_their_lists_and_their_places(people):
    people.query("MATCH (p:Person) SET p.active = true")
    people.run(filter={"active": True})
    people.query("MATCH (p:Person) WHERE p.id < 10 SET p.active = false")
    people.query("MATCH (p:Person {id: 10}) REMOVE p:Person")
    people.run(filter={"active": True})
    lists = targets(people.lists())
    assert set(lists) == set(range(11, 300))
    assert min(map(min, lists.values())) == 11


@on_one_server
def test_newcomers_get_marked_fallbacks(people):
    people.query("CREATE (:Person {id: 'newcomer'})")
    people.run()
    lists = people.lists()
    assert_whole(lists)
    assert all(row["fallback"] and row["mutual"] == 0 for row in lists["newcomer"])
    assert np.mean([row["fallback"] for rows in lists.values() for row in rows]) < 0.05


@pytest.mark.parametrize("values", [(True, False), (1, 2, 3), ("a", "b", "c", "d", "e")])
def test_string_keys_and_any_groups(people, values):
    people.query(
        "MATCH (p:Person) SET p.gender = $values[p.id % size($values)], p.id = 'p' + p.id",
        values=values,
    )
    (figures,) = people.run().summary.attributes
    assert [group.name for group in figures.groups] == sorted(map(str, values))
    assert_whole(people.lists())


@on_one_server
def test_a_shrunken_or_empty_read_keeps_the_old_lists(people):
    people.run()
    before = people.lists()
    people.query("MATCH (a:Person)-[r:KNOWS]->() WHERE a.id % 4 > 0 DELETE r")
    with pytest.raises(UnbubbleError, match="under half"):
        people.run()
    with pytest.raises(UnbubbleError, match="filter"):
        people.run(filter={"id": -1}, force=True)
    assert people.lists() == before
    assert [run["status"] for run in people.runs()] == ["published", "failed", "failed"]
    people.run(force=True)
    assert people.lists() != before


@on_one_server
def test_a_collapse_in_recall_keeps_the_old_lists(people):
    people.run()
    before = people.lists()
    people.query("MATCH ()-[r:KNOWS]->() DELETE r")
    people.query(
        "UNWIND $pairs AS p MATCH (a:Person {id: p[0]}), (b:Person {id: p[1]}) "
        "CREATE (a)-[:KNOWS]->(b)",
        pairs=np.random.default_rng(0).integers(300, size=(3000, 2)).tolist(),
    )
    with pytest.raises(UnbubbleError, match=r"recall .* under half .*--force"):
        people.run()
    assert people.lists() == before
    assert people.run(seed=1).id, "other settings are not compared"


@on_one_server
def test_a_dry_run_writes_nothing(people):
    people.forget_secret()
    assert people.run(dry_run=True).summary.suggestions == 3000
    assert people.value("MATCH (n) RETURN count(n)") == 300
    assert not people.lists()


def test_old_records_are_pruned_but_never_the_last_published(people):
    kept = people.run().id
    people.query("MATCH (a:Person)-[r:KNOWS]->() WHERE a.id % 4 > 0 DELETE r")
    for _ in range(3):
        with pytest.raises(UnbubbleError):
            people.run(keep_runs=2)
    runs = people.runs()
    assert [run["status"] for run in runs] == ["published", "failed", "failed"]
    assert runs[0]["id"] == kept


def test_directed_links_with_weights_and_times(people):
    people.query(
        "MATCH (a)-[r:KNOWS]->(b) SET r.strength = a.id % 5, r.since = CASE a.id % 6 "
        "WHEN 0 THEN date('2020-01-01') WHEN 1 THEN datetime('2021-01-01T00:00+01:00') "
        "WHEN 2 THEN localdatetime('2022-01-01T10:00') WHEN 3 THEN '2023-05-06' WHEN 4 THEN 5 END"
    )
    people.run(directed=True, weight="strength", time="since")
    assert_whole(people.lists())
    count = "MATCH (a)-[:SUGGESTED]->(b) WHERE EXISTS {{ (a){}(b) }} RETURN count(*)"
    assert people.value(count.format("-[:KNOWS]->")) == 0
    assert people.value(count.format("<-[:KNOWS]-")) > 0, "following back may be suggested"
