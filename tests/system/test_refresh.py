"""Requests for one list, beside runs, other schedulers, kills and the application's own writes."""

import logging
from concurrent.futures import ThreadPoolExecutor

import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support.neo import assert_whole
from tests.support.operating import GRAPH, Background, backdate, wait_for
from tests.support.refreshing import (
    PENDING,
    ask,
    link,
    most_exposure,
    refresher,
    serve,
    sign_up,
    targets,
)
from unbubble.cypher.pack import find_query
from unbubble.jobs.nightly.refresher import MOST_ATTEMPTS, Published
from unbubble.jobs.nightly.store import JobStore

CAP = 12
SETTINGS = {"max_exposure": CAP, "refresh_seconds": 600}
LAPSE = (
    "MATCH (request:UnbubbleRefresh) WHERE request.claimed_until > 0 SET request.claimed_until = 1"
)


@pytest.fixture
def scheduler(neo):
    """What serves the requests of a job that has run."""
    neo.load(GRAPH)
    neo.run(**SETTINGS)
    return refresher(neo)


def before(monkeypatch, owner, method, action):
    """Do something, once, just before a method is called."""
    original = getattr(owner, method)

    def interrupted(*arguments, **keywords):
        monkeypatch.setattr(owner, method, original)
        action()
        return original(*arguments, **keywords)

    monkeypatch.setattr(owner, method, interrupted)


def rested(neo):
    neo.query("MATCH (r:UnbubbleRefresh) SET r.served_at = r.served_at - duration('PT1H')")


def test_requests_are_merged_rate_limited_and_cleared_away(neo, scheduler, monkeypatch):
    sign_up(neo, 200, [1, 2, 3])
    ask(neo, 5, 6, 7, 8, 200, 200, 5)
    assert scheduler.requests.waiting()[1][:2] == ["friends.200", "friends.5"]
    assert serve(scheduler) == 5
    ask(neo, 200)
    assert serve(scheduler) == 0
    rested(neo)
    before(monkeypatch, Published, "score", lambda: ask(neo, 200))
    assert (serve(scheduler), neo.value(PENDING)) == (1, 1)
    backdate(neo, 31)
    stale = neo.query(find_query("stale").text, job="friends", hours=30, limit=500)
    assert {row["id"] for row in stale} == set(range(120)) - {5, 6, 7, 8}
    rested(neo)
    neo.query("MATCH (r:UnbubbleRefresh) SET r.requested_at = r.requested_at - duration('PT1H')")
    ask(neo, 9)
    neo.run(**SETTINGS)
    assert neo.value("MATCH (r:UnbubbleRefresh) RETURN collect(r.person)") == [9]


@on_one_server
def test_requests_wait_for_a_run_with_the_schedulers_own_settings(neo, caplog):
    neo.load(GRAPH)
    neo.config()
    early = refresher(neo)
    ask(neo, 1)
    with caplog.at_level(logging.WARNING, "unbubble"):
        assert serve(early) == serve(early) == 0
    assert caplog.text.count("wait for a run") == 1
    neo.run()
    assert serve(early) == 1
    neo.config(top_k=5)
    changed = refresher(neo)
    ask(neo, 2)
    assert serve(changed) == 0
    neo.run(top_k=5)
    assert (serve(early), serve(changed)) == (0, 1)
    assert_whole(neo.lists(), 5)


@on_one_server
def test_accepted_suggestions_are_counted_once_although_a_refresh_removed_them(
    neo, scheduler, monkeypatch
):
    lists = neo.lists()
    own, others, late = (targets(lists[key])[key - 1] for key in (1, 2, 3))
    link(neo, 1, own), link(neo, 2, others)
    linked = "MATCH (a)-[s:SUGGESTED]->(b) WHERE EXISTS { (a)-[:KNOWS]-(b) } RETURN s.rank"
    ranks = [row[0] for row in neo.query(linked)]
    ask(neo, 1, others)
    serve(scheduler)
    assert not neo.query(linked)
    mirrored = 3 in targets(neo.lists()[late]) and late in targets(neo.lists()[3])

    def accept_one_more():
        link(neo, 3, late), ask(neo, 3, late), serve(scheduler)

    before(monkeypatch, JobStore, "publish", accept_one_more)
    by_rank = neo.run(**SETTINGS).outcomes["real_accepted_by_rank"]
    assert by_rank == [ranks.count(rank) for rank in range(1, 11)]
    assert neo.run(**SETTINGS).outcomes["real_accepted"] == 1 + mirrored
    assert neo.run(**SETTINGS).outcomes["real_accepted"] == 0


def test_a_run_leaves_alone_what_was_refreshed_since_its_read(neo, scheduler, monkeypatch):
    neo.query("MATCH (p:Person) WHERE p.id % 3 = 0 MATCH (p)-[r:KNOWS]->() DELETE r")
    people, meanwhile = [1, 2, *range(200, 206)], {}

    def refresh():
        for key in people[2:]:
            sign_up(neo, key, [key - 199, key - 190, 50])
        ask(neo, *people)
        assert serve(scheduler) == len(people)
        meanwhile.update(neo.lists())

    before(monkeypatch, JobStore, "publish", refresh)
    unbubble.run(neo.config(**SETTINGS), driver=neo.driver, full=True)
    lists = neo.lists()
    assert most_exposure(lists) == most_exposure(meanwhile) == CAP
    assert all(row in meanwhile[key] for key in people for row in lists.get(key, ()))
    crowded_out = [key for key in people if lists.get(key) != meanwhile[key]]
    assert crowded_out and serve(scheduler) == len(crowded_out)
    assert_whole(lists := neo.lists())
    assert len(lists) == 126 and most_exposure(lists) == CAP


@on_one_server
def test_a_list_refreshed_under_the_old_settings_does_not_outlast_them(neo, scheduler, monkeypatch):
    before(monkeypatch, JobStore, "publish", lambda: (ask(neo, 1), serve(scheduler)))
    neo.run(top_k=5)
    assert serve(refresher(neo)) == 1
    assert_whole(neo.lists(), 5)


@on_one_server
def test_two_schedulers_and_a_run_under_a_flood(neo, scheduler):
    people = [*range(0, 12), *range(200, 208)]
    for key in people[12:]:
        sign_up(neo, key, [1, 2, 3])
    ask(neo, *people)
    with ThreadPoolExecutor(3) as pool:
        run = pool.submit(unbubble.run, neo.config(**SETTINGS), driver=neo.driver, full=True)
        counts = pool.map(serve, [scheduler, refresher(neo)])
        ask(neo, *people)
        assert min(counts) > 0 and run.result().id
    rested(neo), serve(scheduler)
    assert_whole(lists := neo.lists())
    assert (len(lists), most_exposure(lists), neo.value(PENDING)) == (128, CAP, 0)


@on_one_server
def test_a_scheduler_that_was_overtaken_writes_nothing(neo, scheduler, monkeypatch):
    sign_up(neo, 200, [1, 2, 3])
    scheduler.serve(), ask(neo, 200)
    rival, written = refresher(neo), {}

    def stall():
        assert serve(rival) == 0
        neo.query(LAPSE)
        assert serve(rival) == 1
        written.update(neo.lists())

    before(monkeypatch, Published, "score", stall)
    scheduler.serve()
    assert neo.lists() == written and len(written[200]) == 10


@on_one_server
def test_what_changes_while_a_list_is_made_is_checked_at_the_write(neo, scheduler, monkeypatch):
    scheduler.serve(), ask(neo, 1)
    linked, dismissed, deleted, *others = targets(neo.lists()[1])

    def change():
        link(neo, 1, linked)
        neo.query(find_query("dismiss").text, job="friends", id=dismissed, other=1)
        neo.query("MATCH (p:Person {id: $id}) DETACH DELETE p", id=deleted)

    before(monkeypatch, Published, "score", change)
    serve(scheduler)
    assert_whole({1: (rows := neo.lists()[1])})
    assert {*targets(rows)} & {*others} and not {*targets(rows)} & {linked, dismissed, deleted}


@on_one_server
def test_a_locked_person_and_a_failing_one_hold_up_nobody(neo, scheduler, caplog):
    sign_up(neo, 200), sign_up(neo, 201), sign_up(neo, 202, [1, 2])
    ask(neo, 200, 201, 202)
    neo.query("MATCH (r:UnbubbleRefresh {person: 201}) SET r.person = [201]")
    with neo.driver.session(database="neo4j") as session, session.begin_transaction() as lock:
        lock.run("MATCH (p:Person {id: 200}) SET p.locked = true").consume()
        scheduler.serve()
        assert neo.lists().keys() & {200, 201, 202} == {202}
    for _ in range(MOST_ATTEMPTS):
        neo.query(LAPSE), serve(scheduler)
    assert 200 in neo.lists() and not neo.value(PENDING)
    assert caplog.text.count("A refresh of friends failed.") == MOST_ATTEMPTS


@on_one_server
def test_clean_removes_it_all_and_stops_a_refresh_under_way(neo, scheduler, monkeypatch):
    link(neo, 1, targets(neo.lists()[1])[0])
    ask(neo, 1), serve(scheduler), ask(neo, 2, 3)
    config = neo.folder / "config.toml"
    before(
        monkeypatch,
        Published,
        "score",
        lambda: unbubble.clean(config, "friends", driver=neo.driver),
    )
    serve(scheduler)
    assert not neo.lists() and not neo.query("MATCH (n:!Person) RETURN n")
    assert not neo.query("SHOW INDEXES YIELD name WHERE name STARTS WITH 'Unbubble'")


@on_one_server
def test_the_command_serves_requests_and_a_successor_takes_over_after_a_kill(neo):
    neo.load(GRAPH)
    neo.run(lease_seconds=2)
    sign_up(neo, 200, [1, 2, 3]), sign_up(neo, 201, [4, 5, 6])
    with Background(neo, "schedule") as command:
        ask(neo, 200)
        wait_for(lambda: 200 in neo.lists())
        with neo.driver.session(database="neo4j") as session, session.begin_transaction() as lock:
            lock.run("MATCH (lease:UnbubbleLease) SET lease.locked = true").consume()
            ask(neo, 201)
            wait_for(neo.job_is_blocked)
            command.kill_all()
            wait_for(lambda: not neo.job_transactions())
            lock.rollback()
    assert 201 not in neo.lists()
    successor = refresher(neo)
    wait_for(successor.serve)
    assert_whole(lists := neo.lists())
    assert len(lists) == 122 and len(neo.runs()) == 1
