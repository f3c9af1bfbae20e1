"""The allowed-pair rule: at the write, after a failed run and in the application's queries."""

import json
import re

import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support.neo import JOB, assert_whole
from tests.support.operating import GRAPH, configure, database_of, statuses
from unbubble import UnbubbleError
from unbubble.connector.neo4j.reader import read_graph
from unbubble.cypher.pack import find_query, queries
from unbubble.cypher.text import literal
from unbubble.jobs import suggest as line
from unbubble.jobs.results.summary import Estimate
from unbubble.jobs.suggest.evidence import Evidence
from unbubble.settings.config import Config, Job

RULE = {"filter": {"state": ["active", "on trial"]}, "exclude": ["BLOCKED"]}
STORING = RULE | {"infer": "one-hop", "store_inferred": True}
INFERRED = "MATCH (p) WHERE p.`unbubble.friends.gender.value` IS NOT NULL RETURN collect(p.id)"


@pytest.fixture
def people(neo):
    neo.load(GRAPH)
    neo.query("MATCH (p:Person) SET p.state = 'active'")
    relate(neo, 118, "BLOCKED", 119)
    return neo


def relate(neo, a, kind, b):
    match = "MATCH (a:Person {id: $a}), (b:Person {id: $b})"
    neo.query(f"{match} CREATE (a)-[:{kind}]->(b)", a=a, b=b)


def suspend(neo, ids):
    neo.query("MATCH (p:Person) WHERE p.id IN $ids SET p.state = 'suspended'", ids=list(ids))


def ranks(neo, job="friends"):
    return {(a, row["target"]): row["rank"] for a, rows in neo.lists(job).items() for row in rows}


def without(pairs, ids):
    return {pair: rank for pair, rank in pairs.items() if set(ids).isdisjoint(pair)}


def test_literals_are_read_as_the_values(neo):
    texts = ["", "it's", "\\", "\\'", "\\u0027", "\\\\u0027", "\\u", '"`$a {{b}} /* // \n\0 人🙂']
    values = [*texts, True, False, 0, -(2**63), 2**63 - 1, -0.5, 1e30, 1e-7, 3.0]
    assert repr(neo.value(f"RETURN {literal(values)}")) == repr(values)


@pytest.mark.parametrize("name", ["suggestions", "why"])
def test_the_packs_files_spell_out_the_rule(name):
    def words(text):
        return re.sub(r"/\* \w+ \*/|`", "", text).split()

    query = find_query(name)
    assert words(query.fitted(Job(**JOB, exclude=["BLOCKED"]), "gender")) == words(query.body)


def test_a_printed_statement_takes_only_its_listed_parameters():
    for query in queries().values():
        text = query.fitted(Job(**JOB | RULE), "gender")
        assert set(re.findall(r"\$(\w+)", text)) == set(query.parameters)


def test_application_queries_apply_the_rule_to_everyone_they_name(people):
    people.run(**RULE)
    job = configure(people, {"friends": RULE}).jobs["friends"]

    def ask(name, a, b=None):
        text = find_query(name).fitted(job, "gender")
        return [row.data() for row in people.query(text, job="friends", id=a, other=b, limit=99)]

    a, b = people.query(
        "MATCH (a)-[s:SUGGESTED]->(b) RETURN a.id, b.id ORDER BY s.mutual DESC, a.id, b.id"
    )[0]
    blocker, blocked, suspended, *rest = ask("why", a, b)[0]["through"]
    relate(people, blocker, "BLOCKED", a)
    relate(people, b, "BLOCKED", blocked)
    suspend(people, [suspended])
    assert rest and ask("why", a, b)[0]["through"] == rest

    others = [row["id"] for row in ask("suggestions", a) if row["id"] != b]
    suspend(people, [b])
    relate(people, others[0], "BLOCKED", a)
    relate(people, others[1], "KNOWS", a)
    relate(people, a, "DISMISSED", others[2])
    assert [row["id"] for row in ask("suggestions", a)] == others[3:]
    assert [other for other in [b, *others] if ask("why", a, other)] == others[3:]
    suspend(people, [a])
    assert not ask("suggestions", a) and not ask("why", a, others[3])


def test_someone_suspended_while_a_run_computes_is_not_written(people, monkeypatch):
    people.run(**STORING)
    gone, score = min(people.value(INFERRED)), line.score
    before = people.lists()
    assert any(b == gone for _, b in ranks(people))

    def suspend_then_score(*arguments):
        suspend(people, [gone])
        return score(*arguments)

    monkeypatch.setattr(line, "score", suspend_then_score)
    people.run(**STORING, full=True)
    assert ranks(people) == {
        (a, b): rank
        for a in set(before) - {gone}
        for rank, b in enumerate((row["target"] for row in before[a] if row["target"] != gone), 1)
    }
    assert gone not in people.value(INFERRED)


def test_a_refused_run_removes_what_is_no_longer_allowed(people):
    people.run(**STORING)
    people.run("other", top_k=1)
    before, others, inferred = ranks(people), ranks(people, "other"), people.value(INFERRED)
    suspend(people, range(70))
    people.query("MATCH (p:Person {id: 70}) REMOVE p.state")
    people.query("MATCH (p:Person {id: 71}) REMOVE p:Person")
    left = without(before, range(72))
    blocked, dismissed, accepted = [pair for pair in sorted(left) if pair[0] < pair[1]][:3]
    for (a, b), kind in ((blocked, "BLOCKED"), (dismissed, "DISMISSED"), (accepted, "KNOWS")):
        relate(people, b, kind, a)
    with pytest.raises(UnbubbleError, match="under half"):
        people.run(**STORING)
    left = {pair: rank for pair, rank in left.items() if {*pair} not in ({*blocked}, {*dismissed})}
    assert ranks(people) == left and ranks(people, "other") == others
    assert set(people.value(INFERRED)) == {person for person in inferred if person > 71}
    assert people.runs()[-1]["withdrawn"] == len(before) - len(left)
    assert people.run(**STORING, force=True).outcomes["real_accepted"] >= 1


@on_one_server
def test_a_misspelling_removes_only_the_suspended_and_status_shows_it(people):
    people.run(**RULE)
    before = ranks(people)
    typos = [{"label": "Persn"}, {"key": "ID"}, {"filter": {"stat": 1}}, {"filter": {"state": "a"}}]
    for person, typo in enumerate(typos):
        suspend(people, [person])
        with pytest.raises(UnbubbleError, match=r"Did you mean|passes `filter`"):
            people.run(**RULE | typo)
        assert ranks(people) == without(before, range(person + 1))
    assert statuses(people) == ["published", *["failed"] * 4]
    text, data = people.command("status"), people.command("status", "--json", "--runs", 0)
    assert (text.wait(), data.wait()) == (1, 1)
    assert text.out.startswith("Job friends failed in its last run")
    assert "passes `filter`" in text.out and json.loads(data.out)["jobs"]["friends"]["failed"]
    people.run(**RULE)
    assert people.command("status").wait() == 0

    suspend(people, range(120))
    with pytest.raises(UnbubbleError, match="passes `filter`"):
        people.run(**RULE)
    assert not people.lists()


@on_one_server
def test_runs_that_crash_or_are_stopped_remove_the_suspended_too(people, monkeypatch):
    people.run(**RULE)
    before = ranks(people)

    def run_until(error):
        def fail(*_):
            raise error

        monkeypatch.setattr(line, "score", fail)
        with pytest.raises(error):
            people.run(**RULE)

    suspend(people, [0])
    run_until(MemoryError)
    assert ranks(people) == without(before, [0])
    suspend(people, [1])
    run_until(KeyboardInterrupt)
    run_until(KeyboardInterrupt)
    assert ranks(people) == without(before, [0, 1])


@on_one_server
def test_inferences_go_before_the_preflight(people):
    people.run(**STORING)
    assert people.value(INFERRED)
    with pytest.raises(UnbubbleError, match="Did you mean 'Person'"):
        people.run(**STORING | {"store_inferred": False, "label": "Persn"})
    assert not people.value(INFERRED)
    assert_whole(people.lists())


@on_one_server
def test_every_way_to_have_no_value_gets_an_inference(people):
    people.query(
        "MATCH (p:Person) WHERE p.id < 4 SET p.gender = ['N/A', ' null', '', $nan][p.id]",
        nan=float("nan"),
    )
    people.run(**STORING)
    assert set(people.value(INFERRED)) > set(range(4))


@on_one_server
def test_a_recall_that_was_not_measured_is_absent_and_blocks_nothing(people, monkeypatch):
    assert people.run().summary.recall.value > 0
    with monkeypatch.context() as patch:
        patch.setattr(Evidence, "recall", lambda *_: Estimate())
        people.run(full=True)
    assert "recall" not in people.runs()[-1]
    for stored in (0.0, float("nan")):
        people.query("MATCH (r:UnbubbleRun) SET r.recall = $stored", stored=stored)
        people.run(full=True)
    assert statuses(people) == ["published"] * 4


def test_a_dismissal_counts_unless_it_is_for_another_job_of_the_config(people):
    people.run("old", fairness="off")
    first, second = (row["target"] for row in people.lists("old")[0][:2])
    relate(people, 0, "DISMISSED {job: 'old'}", first)
    relate(people, 0, 'DISMISSED {job: "it\'s"}', second)
    config = Config(jobs={"new": JOB | {"fairness": "off"}, "it's": JOB})
    unbubble.run(config, "new", driver=people.driver)
    assert people.lists("new")[0][0]["target"] == second
    text = find_query("suggestions").fitted(config.jobs["new"].changed({"seed": 1}), "gender")
    assert people.query(text, job="old", id=0)[0]["id"] == second


@on_one_server
def test_links_to_outsiders_with_odd_keys_are_dropped(people):
    job = Job(**JOB | RULE)
    before = read_graph(database_of(people), "friends", job)
    people.query(
        "MATCH (a:Person {id: 0}) UNWIND [[1, 2], true, 2.5] AS key "
        "CREATE (a)-[:KNOWS]->(b:Person {id: key}), (a)-[:BLOCKED]->(b)"
    )
    after = read_graph(database_of(people), "friends", job)
    assert (after.edges.size, after.excluded.size) == (before.edges.size, 1)
