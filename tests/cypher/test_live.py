"""The queries `live` and `refresh`, and `reason_code`."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conftest import on_one_server
from tests.support.operating import GRAPH, configure, database_of
from unbubble.connector.neo4j.reader import read_graph
from unbubble.cypher.pack import find_query

RULED = {
    "exclude": ["BLOCKED"],
    "filter": {"member": True},
    "within": ["tenant"],
    "suggestable": "listed",
    "recipients": "active",
    "where": {"KNOWS": "r.pending IS NULL"},
}


def asked(neo, name, job, **parameters):
    text = find_query(name).fitted(job, "")
    return [row.data() for row in neo.query(text, job="friends", **parameters)]


def with_rules(neo):
    neo.load(GRAPH)
    neo.query(
        "MATCH (p:Person) SET p.member = p.id % 11 > 0, p.tenant = p.id % 5 = 0, "
        "p.listed = p.id % 7 > 0, p.active = p.id % 13 > 0"
    )
    neo.query("MATCH (a)-[r:KNOWS]->(b) WHERE (a.id + b.id) % 6 = 0 SET r.pending = true")
    neo.query("MATCH (a)-[:KNOWS]->(b) WHERE a.id % 4 = 0 CREATE (a)-[:KNOWS]->(b)")
    neo.query(
        "MATCH (a:Person), (b:Person) WHERE a.id + 3 = b.id "
        "FOREACH (_ IN range(1, a.id % 2) | CREATE (a)-[:BLOCKED]->(b)) "
        "FOREACH (_ IN range(1, b.id % 2) | CREATE (a)-[:DISMISSED]->(b))"
    )


@pytest.mark.parametrize("directed", [False, True])
def test_live_gives_the_friends_of_friends_that_the_rule_allows(neo, directed):
    with_rules(neo)
    job = configure(neo, {"friends": RULED | {"directed": directed}}).jobs["friends"]
    graph = read_graph(database_of(neo), "friends", job)
    links, codes = graph.matrix(), Counter()
    mutual = (links @ links).toarray().astype(int)
    for u in range(0, graph.n, 7):
        expected = {}
        for v in mutual[u].nonzero()[0]:
            barred = graph.blocked.indices[graph.blocked.indptr[u] : graph.blocked.indptr[u + 1]]
            if v != u and v not in barred and graph.allowed.eligible(u, v):
                counted = f"{mutual[u, v]} mutual connection{'s' * int(mutual[u, v] > 1)}"
                expected[graph.keys[v]] = "Follows you" if links[u, v] else counted
        rows = asked(neo, "live", job, id=int(graph.keys[u]), limit=500)
        assert {row["id"]: row["reason"] for row in rows} == expected
        assert [row["rank"] for row in rows] == list(range(1, len(expected) + 1))
        assert asked(neo, "live", job, id=int(graph.keys[u]), limit=3) == rows[:3]
        codes.update(row["reason_code"] for row in rows)
    assert set(codes) == {"mutual_connections", *["follows_you"] * directed}
    assert not asked(neo, "live", job, id=11, limit=5)


def test_live_does_no_more_work_beside_a_larger_hub(neo):
    def work(plan):
        return plan.get("dbHits", 0) + sum(map(work, plan.get("children", ())))

    neo.load(GRAPH)
    job = configure(neo, {"friends": {"where": RULED["where"]}}).jobs["friends"]
    text = "PROFILE " + find_query("live").fitted(job, "")
    friend = neo.value("MATCH (:Person {id: 0})-[:KNOWS]-(m) RETURN min(m.id)")
    neo.query("MATCH (m:Person {id: $id}) CREATE (m)-[:KNOWS]->(:Person {id: -1})", id=friend)
    costs = []
    for first, last in ((1000, 2500), (2501, 12_000)):
        neo.query(
            "MATCH (hub:Person {id: 0}) UNWIND range($first, $last) AS id "
            "CREATE (hub)-[:KNOWS]->(:Person {id: id})",
            first=first,
            last=last,
        )
        results = [
            neo.driver.execute_query(text, job="friends", id=key, limit=50) for key in (0, 1000, -1)
        ]
        assert 0 in [row["id"] for row in results[2].records]
        costs.append([work(result.summary.profile) for result in results])
    assert all(large < 1.2 * small for small, large in zip(*costs, strict=True)), costs


def test_refresh_takes_a_person_out_of_the_lists_that_may_not_name_them(neo):
    with_rules(neo)
    neo.run(**RULED)
    job = configure(neo, {"friends": RULED}).jobs["friends"]

    def naming(key):
        return [a for a, rows in neo.lists().items() if key in [row["target"] for row in rows]]

    ((key, _),) = Counter(r["target"] for x in neo.lists().values() for r in x).most_common(1)
    blocker, friend, asking, moved, *others = naming(key)
    neo.query(
        "MATCH (p:Person {id: $key}), (a:Person {id: $ids[0]}), (b:Person {id: $ids[1]}), "
        "(c:Person {id: $ids[2]}), (d:Person {id: $ids[3]}) SET d.tenant = 'new' "
        "CREATE (p)-[:BLOCKED]->(a), (b)-[:KNOWS]->(p), (c)-[:KNOWS {pending: true}]->(p)",
        key=key,
        ids=[blocker, friend, asking, moved],
    )
    assert asked(neo, "refresh", job, id=key)[0]["removed"] == 4
    assert sorted(naming(key)) == sorted(others)
    remembered = neo.value("MATCH (n:UnbubbleAccepted {other: $k}) RETURN collect(n.person)", k=key)
    assert sorted(remembered) == sorted([friend, asking])
    neo.query("MATCH (p:Person {id: $key}) REMOVE p.listed", key=key)
    assert asked(neo, "refresh", job, id=key)[0]["removed"] == len(others) > 0
    assert not naming(key)


@on_one_server
def test_requests_for_one_person_are_merged_even_before_the_first_run(neo):
    neo.load(GRAPH)
    neo.query("DROP CONSTRAINT UnbubbleRefresh_name IF EXISTS")
    neo.query("CREATE (:Person {id: '1'})")

    def ask(key):
        return neo.query(find_query("refresh").text, job="friends", id=key)[0]["waiting_since"]

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(ask, [1] * 24))) == 1
    ask("1"), ask(2)
    assert not neo.query(find_query("refresh").text, job="friends", id="nobody")
    assert neo.value("MATCH (request:UnbubbleRefresh) RETURN count(*)") == 3


@on_one_server
def test_a_list_from_before_reason_codes_has_them_all_the_same(neo):
    neo.load(GRAPH)
    neo.query("MATCH (p:Person) WHERE p.id < 9 DETACH DELETE p")
    neo.query("UNWIND range(0, 8) AS id CREATE (:Person {id: id})")
    neo.run(directed=True)
    neo.query(
        "UNWIND [[1, 'In common: club', 'in_common'], [2, 'In your wider network', "
        "'wider_network']] AS row MATCH (:Person {id: row[0]})-[s:SUGGESTED]->() "
        "SET s.reason = row[1], s.reason_code = row[2], s.fallback = false"
    )
    stored = {key: [row["reason_code"] for row in rows] for key, rows in neo.lists().items()}
    assert len({code for codes in stored.values() for code in codes}) == 5
    neo.query("MATCH ()-[s:SUGGESTED]->() REMOVE s.reason_code")
    job = configure(neo, {"friends": {"directed": True}}).jobs["friends"]
    for key in range(30):
        rows = asked(neo, "suggestions", job, id=key)
        assert [row["reason_code"] for row in rows] == stored[key]
    (why,) = asked(neo, "why", job, id=key, other=rows[0]["id"], limit=1)
    assert why["reason_code"] == stored[key][0]
