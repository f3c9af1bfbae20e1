"""The pack's `seen`, and what runs make of it, on a real server."""

import json
import signal
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

import unbubble
from tests.conftest import on_one_server
from tests.support import datasets
from tests.support.forked import BATCH
from tests.support.operating import GRAPH, configure, database_of, wait_for
from tests.support.proxy import Proxy
from unbubble import UnbubbleError
from unbubble.algorithms.lists.fatigue import DEFAULT_DISCOUNT, SHAPE
from unbubble.algorithms.lists.impressions import REST_DAYS
from unbubble.connector.neo4j import seen
from unbubble.connector.neo4j.reader import read_graph
from unbubble.cypher.pack import find_query
from unbubble.jobs.nightly.rotation import with_discounts

SEEN = find_query("seen").text
OPEN = {"public": ["gender"]}


@pytest.fixture
def published(neo):
    neo.load(GRAPH)
    neo.run(**OPEN)
    return neo


def report(neo, person, others, job="friends"):
    return neo.query(SEEN, job=job, id=person, others=others)[0]["recorded"]


def targets(neo):
    return {person: [row["target"] for row in rows] for person, rows in neo.lists().items()}


def run(neo, **settings):
    neo.run(**OPEN | settings)
    return neo.runs()[-1]


def stored(neo):
    rows = neo.query("MATCH (s:UnbubbleSeen) RETURN s.person, properties(s)")
    return dict(map(tuple, rows))


def backdate(neo, days):
    neo.query("MATCH (s:UnbubbleSeen) SET s.days = [day IN s.days | day - $days]", days=days)


def test_seen_takes_anything_and_stores_little(neo):
    neo.load(GRAPH)
    assert report(neo, 0, [1, 2, 3]) == 0
    assert "real_impressions" not in run(neo)
    before, shown = neo.application_data(), targets(neo)[0]
    friend = int(GRAPH.neighbors.indices[0])
    assert report(neo, 0, []) == report(neo, 0, None) == report(neo, 0, shown, "misspelt") == 0
    assert report(neo, 0, [0, friend, None, -1, "x", [1], *range(1000, 20_000)]) == 0
    assert not neo.query(SEEN, job="friends", id=-1, others=shown) and not stored(neo)
    assert report(neo, 0, shown[:4] * 3) == 4
    assert report(neo, 0.0, [float(key) for key in shown]) == 6
    assert report(neo, 0, shown) == 0
    backdate(neo, 1)
    assert report(neo, 0, shown) == 10
    for _ in range(11):
        report(neo, 1, list(range(GRAPH.n)))
        backdate(neo, 1)
    assert len(stored(neo)[1]["others"]) == 1000
    assert run(neo)["real_impressions"] == 1020
    assert [len(node["others"]) for node in stored(neo).values()] == [0, 0]
    assert neo.application_data() == before
    unbubble.clean(neo.config(), "friends", driver=neo.driver)
    assert report(neo, 0, shown) == 0
    assert neo.value("MATCH (n:!Person) RETURN count(n)") == 0


@on_one_server
def test_seven_runs_change_the_lists_that_were_seen_and_no_others(neo):
    settings = {"fairness": "off"}
    neo.load(GRAPH)
    neo.query("CREATE (:Person {id: 500})")
    run(neo, **settings)
    first, viewers = neo.lists(), [0, 7, 119, 500]
    before = now = targets(neo)
    for _ in range(7):
        report(neo, 0, before[0])
        for person in viewers[1:]:
            report(neo, person, now[person])
        record, now = run(neo, **settings), targets(neo)
    for person in viewers:
        assert len(set(now[person]) - set(before[person])) >= 5
    last = neo.lists()
    assert [person for person in first if first[person] != last[person]] == sorted(
        viewers, key=list(first).index
    )
    assert (record["rotation_discount"], record["rotation_learned"]) == (DEFAULT_DISCOUNT, False)
    assert (record["real_impressions"], record["real_total_impressions"]) == (40, 280)
    memories = stored(neo)
    assert run(neo, **settings)["written"] == 0
    assert (neo.lists(), stored(neo)) == (last, memories)


@on_one_server
def test_seven_runs_on_a_real_graph_with_the_defaults(neo):
    graph = datasets.load("caltech36", "dorm")
    neo.load(graph)
    settings = {"protected": "dorm", "predictor": "learned", "public": []}
    run(neo, **settings)
    before = now = targets(neo)
    viewers = set(graph.keys[np.argsort(graph.degrees)[:: graph.n // 30]].tolist())
    for _ in range(7):
        for person in viewers:
            report(neo, person, now[person])
        run(neo, **settings)
        now = targets(neo)
    assert {person for person in before if before[person] != now[person]} == viewers
    assert min(len(set(now[person]) - set(before[person])) for person in viewers) >= 5
    assert run(neo, **settings)["written"] == 0


@on_one_server
def test_once_everyone_has_rotated_under_a_cap_nothing_more_is_written(neo):
    neo.load(GRAPH)
    run(neo, max_exposure=13)
    for _ in range(2):
        for person, shown in targets(neo).items():
            report(neo, person, shown)
        assert run(neo, max_exposure=13)["written"] > 0.9 * GRAPH.n * 10
        assert run(neo, max_exposure=13)["written"] == 0
    assert np.bincount(np.ravel(list(targets(neo).values()))).max() == 13


@on_one_server
def test_a_suggestion_returns_after_a_rest_and_with_rotation_off(published):
    best = targets(published)[0][0]
    for _ in range(6):
        report(published, 0, [best])
        backdate(published, 1)
    backdate(published, REST_DAYS)
    assert run(published)["rotation_resting"] == 1
    assert best not in targets(published)[0]
    record = run(published, rotation=False)
    assert best == targets(published)[0][0]
    assert record["real_total_impressions"] == 6 and "rotation_discount" not in record
    run(published)
    assert best not in targets(published)[0]
    report(published, 0, targets(published)[0][:1])
    assert run(published)["rotation_resting"] == 0
    assert best == targets(published)[0][0]


@on_one_server
def test_acceptance_is_counted_per_impression_and_once(published):
    before = published.lists()[0]
    shown = [row["target"] for row in before]
    published.query(
        "MATCH (a:Person {id: 0}), (b:Person {id: $b}) CREATE (a)-[:KNOWS]->(b)", b=shown[0]
    )
    report(published, 0, shown)
    dry = published.run(dry_run=True, **OPEN)
    result = published.run(**OPEN)
    assert dry.outcomes == result.outcomes
    assert result.outcomes["real_acceptance_per_impression"] == 0.1
    assert "10 impressions led to 1 accepted suggestion (10.00%)" in " ".join(result.notes)
    assert report(published, 0, shown[:2]) == 1
    record = run(published)
    assert (record["real_impressions"], record["real_accepted_seen"]) == (1, 0)
    assert (record["real_impressions_by_repeat"], record["real_accepted_by_repeat"]) == (
        [10, 1],
        [1, 0],
    )


@on_one_server
def test_a_run_uses_the_discount_that_its_tally_shows(published):
    tally = np.zeros(SHAPE, int)
    tally[:, 5, :3] = [[8000, 8000, 8000], [800, 400, 200]]
    published.query("MATCH (r:UnbubbleRotation) SET r.tally = $all", all=tally.ravel().tolist())
    best = published.lists()[0][0]
    report(published, 0, targets(published)[0])
    record = run(published)
    assert (record["rotation_discount"], record["rotation_learned"]) == (0.5, True)
    (now,) = (row for row in published.lists()[0] if row["target"] == best["target"])
    assert (now["score"], now["fair_score"]) == pytest.approx(
        (best["score"], best["fair_score"] / 2)
    )


def test_keys_of_both_types_and_people_who_leave(neo, monkeypatch):
    monkeypatch.setattr(seen, "PEOPLE_PER_PAGE", 2)
    neo.load(GRAPH)
    odd = ["1", "'1", "a.b", "友", ""]
    neo.query("UNWIND $keys AS key CREATE (:Person {id: key})", keys=odd)
    run(neo)
    neo.run("friends2", **OPEN)
    strangers = [key for key in range(2, 60) if not GRAPH.blocked.contains(*np.int32([[1], [key]]))]
    for person in [1, *odd]:
        assert report(neo, person, [1, strangers[0], *odd]) == 6
    assert report(neo, 1, odd, "friends2") == 5
    assert run(neo)["rotation_discounted"] == 36

    report(neo, "1", [1])
    job, database = configure(neo, {"friends": OPEN}).jobs["friends"], database_of(neo)
    graph = read_graph(database, "friends", job)
    sources, others, weights, _ = with_discounts(database, "friends", job, graph, "1").discounts
    assert set(graph.keys[sources]) == {"1"}
    assert dict(zip(graph.keys[others], weights, strict=True)) == pytest.approx(
        dict.fromkeys([strangers[0], *odd[1:]], DEFAULT_DISCOUNT) | {1: DEFAULT_DISCOUNT**2}
    )
    found = with_discounts(database, "friends", job, GRAPH, 1).discounts
    assert found.targets.tolist() == strangers[:1]

    size = len(stored(neo)["1"]["memory"])
    neo.query("MATCH (p:Person) WHERE p.id IN $keys DETACH DELETE p", keys=odd[2:])
    assert run(neo)["rotation_discounted"] == 9
    assert set(stored(neo)) == {1, *odd[:2]} and len(stored(neo)["1"]["memory"]) == size / 2
    neo.query("MATCH (p:Person) WHERE p.id IS :: STRING OR p.id > 30 DETACH DELETE p")
    with pytest.raises(UnbubbleError, match="under half"):
        run(neo)
    assert set(stored(neo)) == {1}


def test_nothing_is_lost_while_the_application_reports_during_runs(published):
    shown, done = targets(published), Event()
    people = list(range(6))

    def reload(turn):
        # No retry hides a deadlock, as between calls that name unknown people in opposite orders.
        others = [*range(1000, 1400), shown[50][turn % 10]][:: (-1) ** turn]
        with published.driver.session(database="neo4j") as session:
            return session.run(SEEN, job="friends", id=50, others=others).single()["recorded"]

    def browse(first):
        recorded = turn = 0
        while not done.wait(0.002):
            person = people[(turn := turn + 1) % len(people)]
            recorded += report(published, person, shown[person][(first + turn) % 10 :][:2])
        return recorded

    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(reload, range(50))) == 10
        browsers = [pool.submit(browse, first) for first in range(3)]
        try:
            records = [run(published) for _ in range(2)]
        finally:
            done.set()
        recorded = 10 + sum(browser.result() for browser in browsers)
    records.append(run(published))
    assert all(record["real_impressions"] for record in records[:2])
    assert sum(record["real_impressions"] for record in records) == recorded


@on_one_server
@pytest.mark.parametrize("killed", [True, False])
def test_a_kill_or_a_lost_reply_counts_nothing_twice_and_loses_nothing(published, killed):
    shown, batch = targets(published), BATCH // 10
    for person in range(3 * batch):
        report(published, person, shown[person][:2])
    link = "MATCH (a:Person {id: $a}), (b:Person {id: $b}) CREATE (a)-[:KNOWS]->(b)"
    for person in range(3 * batch):
        if shown[person][0] >= 3 * batch:
            published.query(link, a=person, b=shown[person][0])
    expected = published.run(dry_run=True, **OPEN).outcomes
    assert expected["real_accepted_seen"] > 10

    def saved():
        return sum("memory" in node for node in stored(published).values())

    with Proxy(published.server) as proxy:
        trap = proxy.trap("seen/save", 2)
        with published.start_run(proxy, **OPEN, lease_seconds=1) as command:
            trap.send()
            wait_for(lambda: saved() == 2 * batch)
            if killed:
                command.signal(signal.SIGKILL)
            for connection in proxy.links:
                connection.cut()
            assert command.wait() == (-signal.SIGKILL if killed else 0), command.err
    record = run(published) if killed else published.runs()[-1]
    assert saved() == 3 * batch
    assert {name: record[name] for name in expected} == expected
    after = run(published)
    assert (after["real_impressions"], after["real_accepted_seen"]) == (0, 0)
    assert after["real_impressions_by_repeat"] == [6 * batch]


@on_one_server
def test_the_command_and_python_with_other_settings(neo):
    neo.load(GRAPH)
    neo.query("MATCH (p:Person) SET p.id = 'p' + p.id, p.tenant = p.id % 2")
    neo.query("MATCH ()-[r:KNOWS]->() SET r.ok = true")
    settings = {"directed": True, "within": ["tenant"], "store_sensitive": False, "top_k": 4}
    settings |= {"where": {"KNOWS": "r.ok"}, "public": []}
    run(neo, **settings)
    before, config = targets(neo)["p0"], neo.folder / "config.toml"
    command = neo.command("query", "seen", "--id=p0", f"--others={before[0]},gone", "--json")
    assert json.loads(command.out) == [{"id": "p0", "recorded": 1}]
    for recorded in (3, 4, 4, 4, 4, 4):
        found = unbubble.query(config, "seen", id="p0", others=before, driver=neo.driver)
        assert found == [{"id": "p0", "recorded": recorded}]
        backdate(neo, 1)
    assert run(neo, **settings)["rotation_resting"] == 4
    now = targets(neo)["p0"]
    assert len(set(now) - set(before)) == 4 and {int(key[1:]) % 2 for key in now} == {0}
