"""A job shares people with the application, which locks them and annotates their suggestions."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from neo4j import Query

from tests.conftest import on_one_server
from tests.support.neo import assert_whole
from tests.support.operating import GRAPH, database_of, statuses, wait_for
from tests.support.proxy import Proxy
from unbubble.connector.neo4j import batches
from unbubble.connector.neo4j.database import Locked
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.publisher import delete_suggestions
from unbubble.errors import UnbubbleError

# The application keeps its lock for as long as a test needs, so any bound tells a wait from none.
SECONDS = 10
STORING = {"infer": "one-hop", "store_inferred": True}
STAMP = "`unbubble.friends.gender.run`"
HOLDER = "MATCH (l:UnbubbleLease {job: 'friends'}) WHERE l.expires > timestamp() RETURN l.run"


@pytest.fixture
def people(neo):
    neo.load(GRAPH)
    return neo


@contextmanager
def locked(neo, person):
    with neo.driver.session(database="neo4j") as session:
        lock = session.begin_transaction()
        lock.run("MATCH (p:Person {id: $id}) SET p.busy = true", id=person).consume()
        yield


@contextmanager
def meanwhile(neo, person, work):
    """Do the work in a thread while the person is locked, and to its end after that."""
    with ThreadPoolExecutor(1) as pool:
        with locked(neo, person):
            working = pool.submit(work)
            yield working
            assert not working.done()
        working.result()


def assert_others_can_be_written(neo, person):
    # A managed transaction, as an application's: it is tried again if it loses a deadlock.
    query = Query("MATCH (p:Person) WHERE p.id <> $id SET p.busy = 1", timeout=SECONDS)
    neo.query(query, id=person)


def least_suggested(lists):
    targets = [row["target"] for rows in lists.values() for row in rows]
    return min(set(targets), key=targets.count)


def naming(lists, person):
    named = {a for a, rows in lists.items() if person in [row["target"] for row in rows]}
    return named | {person}


def test_the_applications_properties_stay_and_our_old_ones_go(people):
    people.query("MATCH (p:Person) SET p.city = ['north', 'south'][p.id % 2]")
    people.run(protected=["gender", "city"])
    before = people.lists()
    assert {"score", "modred", "modred_city"} <= {k for r in before.values() for k in r[0]}
    people.query("MATCH ()-[s:SUGGESTED]->(b) SET s.seenAt = b.id")
    result = people.run(store_sensitive=False)
    rows = [
        (row, row["target"] in [old["target"] for old in before[person]])
        for person, rows in people.lists().items()
        for row in rows
    ]
    assert {stayed for _, stayed in rows} == {True, False}
    for row, stayed in rows:
        assert row.get("seenAt") == (row["target"] if stayed else None)
        assert row["run"] == result.id
        assert not {"score", "fair_score", "rank_before", "modred", "modred_city"} & set(row)


@pytest.mark.parametrize("first", [True, False])
def test_lists_are_written_round_a_locked_person(people, first):
    people.run(top_k=3)
    expected = people.lists()
    person = least_suggested(expected)
    free = set(expected) - naming(expected, person)
    if first:
        people.query("MATCH ()-[s:SUGGESTED]->() DELETE s")

    def written():
        old = expected[person][0]["run"]
        return {a for a, rows in people.lists().items() if rows[0]["run"] != old}

    with meanwhile(people, person, lambda: people.run(top_k=3, lease_seconds=3, full=not first)):
        wait_for(people.job_is_blocked)
        assert_others_can_be_written(people, person)
        wait_for(lambda: written() >= free, 60)
        for _ in range(16):
            assert people.query(HOLDER)
            time.sleep(0.25)
        assert_others_can_be_written(people, person)
    assert written() == set(expected)
    assert_whole(people.lists(), k=3)


def test_a_sweep_goes_round_a_locked_person(people):
    people.run(top_k=3)
    lists = people.lists()
    person = least_suggested(lists)
    with (
        Lease(database_of(people), "friends", 60) as lease,
        meanwhile(people, person, lambda: delete_suggestions(lease, "true")) as sweep,
    ):
        wait_for(lambda: set(people.lists()) == naming(lists, person), 60)
        assert_others_can_be_written(people, person)
    assert sweep.result() == 3 * GRAPH.n
    assert not people.lists()


@on_one_server
def test_inferences_are_written_round_a_locked_person(people):
    def stamps():
        return dict(people.query(f"MATCH (p) WHERE p.{STAMP} IS NOT NULL RETURN p.id, p.{STAMP}"))

    old = people.run(suggest=False, **STORING).id
    everyone = sorted(stamps())
    person = everyone[len(everyone) // 2]
    with meanwhile(people, person, lambda: people.run(suggest=False, **STORING)) as run:
        wait_for(lambda: [p for p, stamp in stamps().items() if stamp == old] == [person], 60)
    assert stamps() == dict.fromkeys(everyone, run.result().id)


@on_one_server
@pytest.mark.parametrize("settings", [{}, {"suggest": False, **STORING}])
def test_a_signal_ends_the_wait_and_frees_our_locks(people, settings):
    person = people.value("MATCH (p:Person) WHERE p.gender IS NULL RETURN max(p.id)")
    with (
        Proxy(people.server) as proxy,
        locked(people, person),
        people.start_run(proxy, small_steps=False, **settings) as run,
    ):
        wait_for(lambda: any(s.startswith("Blocked") for s in people.job_transactions()))
        run.signal(signal.SIGTERM)
        signalled = time.monotonic()
        assert run.wait() == 130, run.err
        assert time.monotonic() - signalled < SECONDS
        assert not people.job_transactions()
        assert not people.query(HOLDER)
    assert statuses(people) == ["failed"]


@on_one_server
def test_a_lone_write_gives_way_and_tries_again(people):
    text = "MATCH (p:Person) WITH p ORDER BY p.id SET p.seen = true"
    with meanwhile(people, GRAPH.n - 1, lambda: database_of(people).write(text)):
        wait_for(people.job_is_blocked)
        assert_others_can_be_written(people, GRAPH.n - 1)
    assert people.value("MATCH (p:Person {seen: true}) RETURN count(*)") == GRAPH.n


@on_one_server
def test_a_lock_that_never_ends_fails_the_run_with_the_remedy(people, monkeypatch):
    monkeypatch.setattr(batches, "LOCKED_SECONDS", 0)
    person = people.value("MATCH (p:Person) WHERE p.gender IS NULL RETURN max(p.id)")
    with locked(people, person), pytest.raises(UnbubbleError, match="SHOW TRANSACTIONS"):
        people.run(suggest=False, **STORING)
    assert people.runs()[0]["error"] == str(Locked())
