"""What later nights keep, and what they must write again."""

import numpy as np
import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support.neo import assert_whole
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.jobs.nightly import store

GRAPH = generate(600, undeclared=0.1)
PAIR = "MATCH (a:Person {id: $a}), (b:Person {id: $b})"


@pytest.fixture
def people(neo):
    neo.load(GRAPH)
    return neo


def written_by(result, lists):
    return {person for person, rows in lists.items() if rows[0]["run"] == result.id}


def holders(lists, other):
    return {person for person, rows in lists.items() if other in [r["target"] for r in rows]}


def test_a_run_on_an_unchanged_graph_fits_and_writes_nothing(people):
    first = people.run()
    before = people.lists()
    again = people.run()
    assert people.lists() == before
    assert again.summary == first.summary
    fitting, keeping = people.runs()
    assert (fitting["fitted"], fitting["fit_reason"], keeping["fitted"]) == (
        True,
        "no model",
        False,
    )
    assert (keeping["written"], keeping["lists_written"], keeping["standing"]) == (0, 0, 6000)


@on_one_server
def test_a_list_that_is_no_longer_true_is_written_and_most_others_are_not(people):
    people.run()
    lists = people.lists()
    top = {person: rows[0] for person, rows in lists.items()}
    declared = [p for p in range(100, 200) if "modred" in top[p]]
    changes = {
        1: f"{PAIR} CREATE (a)-[:KNOWS]->(b)",
        20: f"{PAIR} CREATE (b)-[:DISMISSED]->(a)",
        40: f"{PAIR} DETACH DELETE b",
        60: f"{PAIR} MATCH (a)-[:KNOWS]-()-[k:KNOWS]-(b) WITH k LIMIT 1 DELETE k",
        80: f"{PAIR} MATCH (a)-[s:SUGGESTED]->(b) DELETE s",
        90: f"{PAIR} MATCH (a)-[s:SUGGESTED {{rank: 10}}]->() DELETE s",
        declared[0]: f"{PAIR} REMOVE b.gender",
        declared[-1]: f"{PAIR} MATCH (c) WHERE c.gender <> b.gender WITH b, c LIMIT 1 "
        "SET b.gender = c.gender",
    }
    for person, change in changes.items():
        people.query(change, a=person, b=top[person]["target"])
    result = people.run()
    after = people.lists()
    assert_whole(after)
    assert set(changes) <= written_by(result, after)
    assert result.changes.lists_written == len(written_by(result, after)) < 0.3 * GRAPH.n
    assert not people.runs()[-1]["fitted"]
    untrue = """
        MATCH (a)-[s:SUGGESTED]->(b)
        WHERE s.mutual > COUNT { (a)-[:KNOWS]-()-[:KNOWS]-(b) }
           OR EXISTS { (a)-[:KNOWS|DISMISSED]-(b) }
           OR (s.modred IS NULL) <> (a.gender IS NULL OR b.gender IS NULL)
           OR (s.modred < 0) <> (a.gender = b.gender)
        RETURN count(*)"""
    assert people.value(untrue) == 0
    assert people.run().counts["written"] == 0


@on_one_server
def test_a_reason_that_has_become_untrue_is_written_again(people):
    people.query(
        "MATCH (a:Person), (b:Person) WHERE a.id = 3 AND b.id > 590 CREATE (b)-[:KNOWS]->(a)"
    )
    people.run(directed=True)
    person, row = next(
        (person, row)
        for person, rows in people.lists().items()
        for row in rows
        if row["reason_code"] == "follows_you" and row["reason"] == "Follows you"
    )
    people.query(f"{PAIR} MATCH (b)-[k:KNOWS]->(a) DELETE k", a=person, b=row["target"])
    assert person in written_by(people.run(directed=True), people.lists())
    claims = "MATCH (a)-[s:SUGGESTED {reason_code: 'follows_you'}]->(b)"
    assert people.value(f"{claims} WHERE NOT (b)-[:KNOWS]->(a) RETURN count(*)") == 0


@on_one_server
def test_a_stored_fair_score_forgets_the_inferred_value_of_someone_who_declines(people):
    settings = {"infer": "zgl", "store_inferred": True, "declined": ["no"], "public": "gender"}
    people.run(**settings)
    steered = "MATCH (a)-[s:SUGGESTED]-() WHERE abs(s.fair_score / s.score - 1) > 0.01"
    person = people.value(f"{steered} AND a.gender IS NULL RETURN min(a.id)")
    people.query("MATCH (a:Person {id: $id}) SET a.gender = 'no'", id=person)
    assert people.run(**settings).changes.lists_written < GRAPH.n / 2
    assert people.value(f"{steered} AND a.id = $id RETURN count(*)", id=person) == 0


@on_one_server
def test_the_figures_the_cap_and_a_dry_run_describe_the_lists_that_stand(people):
    people.run(max_exposure=12)
    people.query(
        "MATCH (a:Person)-[:SUGGESTED {rank: 1}]->(b) WHERE a.id % 25 = 0 CREATE (a)-[:KNOWS]->(b)"
    )
    planned = people.run(max_exposure=12, dry_run=True)
    result = people.run(max_exposure=12)
    lists = people.lists()
    assert 0 < len(written_by(result, lists)) < GRAPH.n / 2
    assert (planned.changes, planned.summary) == (result.changes, result.summary)
    for person, rows in lists.items():
        present = (
            {k: v for k, v in row.items() if v == v and k != "source"}
            for row in planned.suggestions.of_person(person)
        )
        assert [row | {"job": "friends", "run": rows[0]["run"]} for row in present] == rows
    shown = np.bincount([row["target"] for rows in lists.values() for row in rows], minlength=600)
    assert shown.max() == result.summary.most_shown == 12
    assert (shown == 0).sum() == result.summary.never_shown


@on_one_server
def test_the_model_is_fitted_anew_when_old_drifted_or_asked_and_for_other_settings(people):
    def run(**settings):
        result = people.run(**settings)
        return people.runs()[-1].get("fit_reason"), result.changes.lists_written

    run()
    people.query("MATCH (m:UnbubbleModel) SET m.fitted_at = m.fitted_at - duration('P7D')")
    assert run(refit_days=8, keep_runs=50) == (None, 0)
    assert run() == ("age", 0)
    assert run(full=True) == ("full", GRAPH.n)
    assert run(store_sensitive=False) == ("settings", GRAPH.n)
    # As many links come as go.
    people.query(
        "MATCH (a:Person)-[k:KNOWS]->(b) WHERE a.id % 15 = 0 MATCH (c:Person {id: a.id + 1}) "
        "DELETE k CREATE (c)-[:KNOWS]->(b)"
    )
    assert run(store_sensitive=False)[0] == "drift"


@on_one_server
def test_lists_half_written_under_other_settings_are_not_kept(people, monkeypatch):
    people.run()
    before, publish = people.lists(), store.publish

    def die_halfway(*arguments):
        publish(*arguments[:-1], arguments[-1][:300])
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(store, "publish", die_halfway)
        people.run(store_sensitive=False)
    result = people.run()
    assert people.lists() == {
        person: [row | {"run": result.id} for row in rows] for person, rows in before.items()
    }


def test_leavers_lose_their_lists_and_a_kept_list_is_not_stale(people):
    people.run()
    people.query("MATCH (r:UnbubbleRun) SET r.started_at = r.started_at - duration('P3D')")
    assert len(unbubble.query(people.config(), "stale", driver=people.driver, limit=999)) == GRAPH.n
    people.query("MATCH (a:Person {id: 5}) REMOVE a:Person")
    assert people.run().counts["removed_from_leavers"] == 10
    assert_whole(lists := people.lists())
    assert len(lists) == GRAPH.n - 1 and not holders(lists, 5)
    assert not unbubble.query(people.config(), "stale", driver=people.driver)


@on_one_server
@pytest.mark.parametrize("other_job", [False, True])
def test_lists_that_someone_deleted_come_back(people, other_job):
    people.run()
    if other_job:
        people.run("other", top_k=1)
    people.query("MATCH ()-[s:SUGGESTED {job: 'friends'}]->() DELETE s")
    assert people.run().changes.lists_gained == GRAPH.n
    assert_whole(people.lists())
