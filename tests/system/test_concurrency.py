"""A run beside an application that never stops writing, and a reader that never stops reading."""

import random
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Condition, Event

import pytest

from tests.conftest import on_each_release
from tests.support.neo import assert_whole
from tests.support.operating import wait_for
from tests.support.proxy import PATIENCE, Proxy
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.connector.neo4j import publisher, reader
from unbubble.connector.neo4j.database import Database
from unbubble.jobs.nightly.store import JobStore

GRAPH = generate(300, undeclared=0.1)
LISTS = (
    "MATCH (a:Person) RETURN a.id, "
    "[(a)-[s:SUGGESTED {job: 'friends'}]->(b) | [s.rank, b.id, s.run]]"
)


class Loop:
    """Repeats a step in a thread, and lets others wait for it to be taken."""

    def __init__(self, step):
        self._step, self._steps, self._moved, self._done = step, 0, Condition(), Event()

    def __enter__(self):
        self._thread = ThreadPoolExecutor(1)
        self._result = self._thread.submit(self._repeat)
        self._result.add_done_callback(lambda _: self._count(float("inf")))
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.shutdown()
        self._result.result()

    def wait_for_steps(self, steps):
        with self._moved:
            goal = self._steps + steps
            assert self._moved.wait_for(lambda: self._steps >= goal, PATIENCE)

    def _repeat(self):
        while not self._done.is_set():
            self._step()
            self._count(1)

    def _count(self, steps):
        with self._moved:
            self._steps += steps
            self._moved.notify_all()


class Application:
    """Changes the graph at random, and remembers what the graph should now be."""

    def __init__(self, neo):
        self._neo, self._rng, self._ids = neo, random.Random(0), count(GRAPH.n)
        self.people, self.gone = set(range(GRAPH.n)), set()
        ends = (GRAPH.keys[end].tolist() for end in GRAPH.edges[:2])
        self._first_links = [(u, "KNOWS", v) for u, v in zip(*ends, strict=True)]
        self.links, self.joined = set(self._first_links), {}
        self.planned = []
        self._turns = count()

    def step(self):
        changes = (self._link, self._arrive, self._link, self._unlink, self._link, self._leave)
        changes[next(self._turns) % len(changes)]()

    def _arrive(self):
        new, friend = next(self._ids), self._rng.choice(sorted(self.people))
        self._neo.query(
            "MATCH (b:Person {id: $friend}) "
            "CREATE (:Person {id: $new, gender: 'male'})-[:KNOWS]->(b)",
            new=new,
            friend=friend,
        )
        self.people.add(new)
        self.links.add((new, "KNOWS", friend))

    def _leave(self):
        # However slow the run is, enough of the graph stays for it to pass its checks.
        originals = len(self.gone) < GRAPH.n // 6
        person = self._rng.choice([p for p in sorted(self.people) if originals or p >= GRAPH.n])
        self._neo.query("MATCH (p:Person {id: $id}) DETACH DELETE p", id=person)
        self.people.remove(person)
        self.gone.add(person)
        self.links = {link for link in self.links if person not in link[::2]}

    def _link(self):
        """Join a pair that the run is about to suggest, if that is known yet."""
        if self.planned:
            pair = self._rng.sample(self._rng.choice(self.planned), 2)
        else:
            pair = self._rng.sample(sorted(self.people), 2)
        kind = self._rng.choice(["KNOWS", "BLOCKED", "DISMISSED"])
        if self.people.issuperset(pair) and frozenset(pair) not in self.joined:
            match = "MATCH (a:Person {id: $pair[0]}), (b:Person {id: $pair[1]})"
            self._neo.query(f"{match} MERGE (a)-[:{kind}]->(b)", pair=pair)
            self.links.add((pair[0], kind, pair[1]))
            self.joined[frozenset(pair)] = time.monotonic()

    def _unlink(self):
        link = u, _, v = self._rng.choice(self._first_links[::5])
        if frozenset((u, v)) not in self.joined:
            text = "MATCH (:Person {id: $u})-[r:KNOWS]->(:Person {id: $v}) DELETE r"
            self._neo.query(text, u=u, v=v)
            self.links.discard(link)


@on_each_release
def test_a_run_beside_a_busy_application(neo, monkeypatch):
    neo.load(GRAPH)
    neo.run(predictor="jaccard", top_k=8)
    old, app = dict(neo.query(LISTS)), Application(neo)
    polls, writes, changed_in_the_read = [], {}, []

    def poll():
        started, rows = time.monotonic(), neo.query(LISTS)
        polls.append((started, time.monotonic(), rows))

    read, write, publish = Database.read, Database.write, JobStore.publish

    def read_amid_changes(database, text, /, **parameters):
        if "first" in parameters:
            writer.wait_for_steps(3)
            changed_in_the_read.append(len(app.gone))
        return read(database, text, **parameters)

    def tell_and_publish(store, suggestions):
        table = suggestions.table()
        app.planned = list(zip(table["source"].tolist(), table["target"].tolist(), strict=True))
        publish(store, suggestions)

    def write_amid_changes(database, text, /, **parameters):
        if "targets" not in parameters:
            return write(database, text, **parameters)
        writer.wait_for_steps(4)
        poller.wait_for_steps(4)
        started, rows = time.monotonic(), write(database, text, **parameters)
        writes.update(dict.fromkeys(parameters["people"], (started, time.monotonic())))
        return rows

    monkeypatch.setattr(Database, "read", read_amid_changes)
    monkeypatch.setattr(Database, "write", write_amid_changes)
    monkeypatch.setattr(JobStore, "publish", tell_and_publish)
    monkeypatch.setattr(reader, "PAGE", 50)
    monkeypatch.setattr(publisher, "RELATIONSHIPS_PER_BATCH", 300)
    with Loop(app.step) as writer, Loop(poll) as poller:
        result = neo.run(exclude=["BLOCKED"])
    new = dict(neo.query(LISTS))

    def staying(rows):
        return sorted(row for row in rows if row[1] is not None and row[1] not in app.gone)

    stayers, half_written = app.people & set(writes), 0
    for started, ended, rows in polls:
        runs = set()
        for person, seen in rows:
            if person in stayers:
                begun, committed = writes[person]
                runs.update(row[2] for row in seen)
                if ended < begun:
                    assert staying(seen) == staying(old.get(person, []))
                elif started > committed:
                    assert staying(seen) == staying(new[person])
        half_written += len(runs - {None}) == 2
    # Ten batches go two at a time. Each of the four pauses between pairs holds three whole polls.
    assert half_written >= 9
    assert len(set(changed_in_the_read)) > 1

    barred = 0
    for person, target in app.planned:
        if {person, target} <= stayers:
            joined = app.joined.get(frozenset((person, target)))
            suggested = target in [row[1] for row in new[person]]
            if joined is None:
                assert suggested
            elif joined < writes[person][0]:
                assert not suggested
                barred += 1
    assert barred
    assert {row[2] for rows in new.values() for row in rows} == {result.id}
    assert all(len({row[1] for row in rows}) == len(rows) for rows in new.values())

    assert set(new) == app.people
    links = neo.query("MATCH (a)-[r:!SUGGESTED]->(b) RETURN a.id, type(r), b.id")
    assert sorted(map(tuple, links)) == sorted(app.links)
    monkeypatch.undo()
    neo.run(exclude=["BLOCKED"], force=True)
    assert_whole(neo.lists())


def test_later_nights_beside_a_busy_application_leave_nothing_untrue(neo, monkeypatch):
    neo.load(GRAPH)
    neo.run(exclude=["BLOCKED"])
    app, write = Application(neo), Database.write
    app.planned = [(a, row["target"]) for a, rows in neo.lists().items() for row in rows]

    def write_amid_changes(database, text, /, **parameters):
        if "targets" in parameters:
            writer.wait_for_steps(2)
        return write(database, text, **parameters)

    for _ in range(6):
        app.step()
    with monkeypatch.context() as patch, Loop(lambda: (app.step(), time.sleep(0.05))) as writer:
        patch.setattr(Database, "write", write_amid_changes)
        assert neo.run(exclude=["BLOCKED"]).changes.lists_written < GRAPH.n
    neo.run(exclude=["BLOCKED"])
    assert_whole(lists := neo.lists())
    assert set(lists) == app.people
    assert neo.value("MATCH (a)-[:SUGGESTED]->(b)-[:!SUGGESTED]-(a) RETURN count(*)") == 0
    assert neo.run(exclude=["BLOCKED"]).counts["written"] == 0


@pytest.mark.parametrize("earlier", [None, "jaccard"])
def test_people_who_are_deleted_while_a_write_waits_for_them(neo, earlier):
    neo.load(generate(120))
    if earlier:
        neo.run(predictor=earlier)
    with Proxy(neo.server) as proxy:
        trap = proxy.trap("lists/publish")
        with neo.start_run(proxy, small_steps=False, lease_seconds=600) as run:
            trap.wait()
            with (
                neo.driver.session(database="neo4j") as session,
                session.begin_transaction() as app,
            ):
                app.run("MATCH (p:Person) WHERE p.id % 10 = 0 DETACH DELETE p").consume()
                trap.release()
                wait_for(neo.job_is_blocked)
                app.commit()
            assert run.wait() == 0, run.err
    lists, last = neo.lists(), neo.runs()[-1]["id"]
    assert set(lists) == {person for person in range(120) if person % 10}
    for rows in lists.values():
        assert [row["rank"] for row in rows] == list(range(1, len(rows) + 1))
        assert {row["run"] for row in rows} == {last}
        assert len({row["target"] for row in rows} & set(lists)) == len(rows)
