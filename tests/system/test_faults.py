"""Runs that are killed, stalled, cut off or starved, on a real server."""

import json
import random
import signal
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import cache

import psutil
import pytest

import unbubble
from tests.conftest import RELEASES, on_each_release
from tests.support.forked import BATCH
from tests.support.neo import Neo, assert_whole
from tests.support.operating import statuses, wait_for
from tests.support.proxy import Proxy
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.connector.local_server.server import LocalServer
from unbubble.connector.local_server.settings import OLDEST
from unbubble.connector.neo4j import database
from unbubble.jobs.suggest import fitted

GRAPH = generate(120, undeclared=0.1)
OUTSIDE_THE_WRITE = [
    ("lease/take", 1),
    ("runs/start", 1),
    ("read/page", 3),
    ("runs/note", 1),
    ("lists/owners", 1),
    ("runs/finish", 1),
]


@pytest.fixture
def people(neo):
    yield from loaded(neo)


@pytest.fixture
def proxy(server):
    with Proxy(server) as running:
        yield running


@pytest.fixture
def alone(request, server, tmp_path):
    """A server of the same release that the test may stop, and that allows small transactions."""
    version, cypher = RELEASES[request.node.callspec.params["server"]]
    limit = {"db.memory.transaction.max": "4m"}
    with LocalServer(version, cypher=cypher, settings=limit) as own, Neo(own, tmp_path) as neo:
        yield from loaded(neo)


def loaded(neo):
    """Load the graph for a test, and check afterwards that it is just as it was."""
    neo.load(GRAPH)
    before = neo.application_data()
    yield neo
    assert neo.application_data() == before


@cache
def computed(predictor, top_k, secret=None):
    table = unbubble.suggest(
        replace(GRAPH, secret=secret), protected="gender", predictor=predictor, top_k=top_k
    ).suggestions
    return {
        person: [(row["rank"], row["target"], row["score"]) for row in table.of_person(person)]
        for person in GRAPH.keys.tolist()
    }


def authors(neo):
    """Check that everyone has exactly the list that one run computed; return whose each is."""
    settings = {run["id"]: json.loads(run["settings"]) for run in neo.runs()}
    rows = neo.query(
        "MATCH (a:Person) RETURN a.id, [(a)-[s:SUGGESTED]->(b) | [s.run, s.rank, b.id, s.score]]"
    )
    found, secret = [], neo.with_secret(GRAPH).secret
    for person, stored in rows:
        (run,) = {row[0] for row in stored}
        expected = computed(settings[run]["predictor"], settings[run]["top_k"], secret)[person]
        assert sorted(tuple(row[1:]) for row in stored) == expected
        found.append(run)
    assert len(found) == GRAPH.n
    return found


def assert_finished(neo):
    last = neo.runs()[-1]
    assert last["status"] == "published"
    assert set(authors(neo)) == {last["id"]}
    assert "running" not in statuses(neo)


@contextmanager
def everyone_locked(neo):
    # Closing the session rolls back, and does not mind if the server has gone.
    with neo.driver.session(database="neo4j") as session:
        session.begin_transaction().run("MATCH (p:Person) SET p.locked = true").consume()
        yield


@on_each_release
def test_kill_9_at_twenty_points(people, proxy):
    rng = random.Random(0)
    batches = GRAPH.n // (BATCH // 9)
    points = [
        *OUTSIDE_THE_WRITE,
        *(("lists/publish", rng.randrange(3, batches - 2)) for _ in range(14)),
    ]
    rng.shuffle(points)
    variants = [("jaccard", 9), ("preferential-attachment", 12), ("resource-allocation", 10)]
    assert all(computed(*variants[0])[p] != computed(*variants[1])[p] for p in range(GRAPH.n))
    people.run()
    for turn, (statement, nth) in enumerate(points):
        predictor, top_k = variants[turn % 3]
        trap = proxy.trap(statement, nth)
        with people.start_run(proxy, predictor=predictor, top_k=top_k, lease_seconds=1) as run:
            trap.send()
            # The server is then about to start the statement, is inside it, or has committed it.
            time.sleep(rng.uniform(0, 0.02))
            run.signal(signal.SIGKILL)
            assert run.wait() == -signal.SIGKILL
        trap.release()
        wait_for(lambda: not any(link.open for link in proxy.links))
        wait_for(lambda: not people.job_transactions())
        found = authors(people)
        if statement == "lists/publish":
            killed = people.runs()[-1]
            assert killed["status"] == "running"
            assert 0 < found.count(killed["id"]) < GRAPH.n
    people.run()
    assert_finished(people)


def test_a_later_night_that_is_killed_is_finished_by_the_next(neo, proxy):
    neo.load(generate(600))
    settings = {"max_exposure": 12, "lease_seconds": 1}
    first = neo.run(**settings)
    accepted = neo.value(
        "MATCH (a:Person)-[:SUGGESTED {rank: 1}]->(b) WHERE a.id % 10 = 0 "
        "CREATE (a)-[:KNOWS]->(b) RETURN count(*)"
    )
    traps = [proxy.trap("lists/publish", 3) for _ in range(2)]
    with neo.start_run(proxy, **settings) as run:
        traps[1].wait()
        wait_for(lambda: not neo.job_transactions())
        run.signal(signal.SIGKILL)
    assert_whole(lists := neo.lists())
    assert len({rows[0]["run"] for rows in lists.values()}) == 2
    last = neo.run(**settings)
    assert_whole(lists := neo.lists())
    assert len({rows[0]["run"] for rows in lists.values()} - {first.id, last.id}) == 1
    assert 0 < last.changes.lists_written < 300
    assert accepted <= last.outcomes["real_accepted"] <= 2 * accepted
    assert neo.value("MATCH (a)-[:SUGGESTED]->(b)-[:KNOWS]-(a) RETURN count(*)") == 0
    assert neo.value("MATCH (b:Person) RETURN max(COUNT { ()-[:SUGGESTED]->(b) })") == 12
    assert neo.run(**settings).outcomes["real_accepted"] == 0


@pytest.mark.parametrize("statement", ["lists/publish", "runs/finish"])
@on_each_release
def test_a_commit_whose_reply_is_lost_is_replayed_safely(people, proxy, statement):
    trap = proxy.trap(statement)
    with people.start_run(proxy) as run:
        trap.send()
        wait_for(
            people.lists
            if statement == "lists/publish"
            else lambda: "published" in statuses(people)
        )
        for link in proxy.links:
            link.cut()
        assert run.wait() == 0, run.err
    assert statuses(people) == ["published"]
    assert_finished(people)


@on_each_release
def test_a_restart_in_the_read_and_in_the_write_and_too_little_memory(alone):
    """These share a test because a server takes long to start."""
    server = alone.server
    with Proxy(server) as proxy:
        with alone.start_run(proxy, small_steps=False, top_k=20) as run:
            assert run.wait() == 0, run.err
        assert "short of memory" in run.err
        assert_finished(alone)

        reading, writing = proxy.trap("read/page", 3), proxy.trap("lists/publish", 4)
        with alone.start_run(proxy, predictor="jaccard", lease_seconds=600) as run:
            reading.send()
            server.kill()
            reading.release()
            assert "Reading the graph" not in run.err
            server.start()
            writing.wait()
            assert len(set(authors(alone))) == 2
            with everyone_locked(alone):
                writing.release()
                wait_for(alone.job_is_blocked)
                # A clean stop takes Neo4j ten seconds, so the other configurations crash again.
                (server.stop if server.version == OLDEST else server.kill)()
            assert "Publishing" not in run.err
            server.start()
            assert run.wait() == 0, run.err
    assert statuses(alone) == ["published", "published"]
    assert_finished(alone)


@pytest.mark.parametrize("silently", [False, True])
@on_each_release
def test_a_connection_cut_while_idle(people, proxy, monkeypatch, silently):
    fit, idle = fitted.fit, []

    def cut_then_fit(*arguments):
        idle.extend(link for link in proxy.links if link.open)
        for link in idle:
            link.silent = silently
            if not silently:
                link.cut()
        return fit(*arguments)

    monkeypatch.setattr(fitted, "fit", cut_then_fit)
    monkeypatch.setenv("NEO4J_PASSWORD", people.server.password)
    if silently:
        # Only waiting can tell that a silent connection is dead, so the waits are shortened.
        monkeypatch.setattr(database, "IDLE_SECONDS", 0)
        monkeypatch.setattr(database, "CONNECT_SECONDS", 3)
    unbubble.run(people.config(connection={"uri": proxy.uri}, lease_seconds=600))
    assert idle
    assert len(proxy.links) > len(idle)
    assert any(link.swallowed for link in idle) == silently
    assert_finished(people)


def test_a_run_that_stalls_past_its_lease_writes_nothing_when_it_wakes(people, proxy):
    people.run()
    # Two batches are under way at a time, so it takes two traps to hold a run still.
    late = [proxy.trap("lists/publish", 8) for _ in range(2)]
    with people.start_run(proxy, predictor="jaccard", top_k=12, lease_seconds=1) as stalled:
        late[1].wait()
        stalled.signal(signal.SIGSTOP)
        wait_for(lambda: psutil.Process(stalled.pid).status() == psutil.STATUS_STOPPED)
        wait_for(lambda: not people.job_transactions())
        halfway = [proxy.trap("lists/publish", 3) for _ in range(2)]
        with people.start_run(proxy, predictor="preferential-attachment") as successor:
            halfway[1].wait()
            wait_for(lambda: not people.job_transactions())
            before = authors(people)
            assert len(set(before)) == 3
            stalled.signal(signal.SIGCONT)
            for trap in late:
                trap.release()
            assert stalled.wait() == 1
            assert "stalled past its lease" in stalled.err
            assert authors(people) == before
            assert statuses(people) == ["published", "failed", "running"]
            for trap in halfway:
                trap.release()
            assert successor.wait() == 0, successor.err
    assert_finished(people)


def test_a_second_run_exits_when_the_holder_renews_its_lease(people, proxy):
    early = proxy.trap("lists/publish", 2)
    with people.start_run(proxy, lease_seconds=600) as holder:
        early.wait()
        later = proxy.trap("lists/publish", 3)
        with people.start_run(proxy, predictor="jaccard") as second:
            wait_for(lambda: "holds the lease" in second.err)
            early.release()
            assert second.wait() == 1
        assert "is at work" in second.err
        assert statuses(people) == ["running"]
        later.release()
        assert holder.wait() == 0, holder.err
    assert_finished(people)
