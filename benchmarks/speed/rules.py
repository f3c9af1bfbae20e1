"""What the rules cost: the job on cornell5 with none, and with all, leaving few people out."""

from collections.abc import Iterator

from benchmarks.datasets import load
from benchmarks.harness import Row
from benchmarks.peers import plain
from benchmarks.speed.runs import run
from unbubble.connector.local_server.server import LocalServer

MODEL = (
    "MATCH (p:Person) SET p.one = 'all', p.small = p.id % 2000, p.status = 'active', "
    "p.birthday = date() - duration({years: CASE WHEN p.id % 50 = 1 THEN 15 ELSE 30 END}), "
    "p.discoverable = p.id % 50 <> 2, "
    "p.seen = datetime() - duration({days: CASE WHEN p.id % 50 = 3 THEN 99 ELSE 1 END})",
    "MATCH (a)-[r:KNOWS]->(b) CALL (a, r, b) { SET r.status = "
    "CASE WHEN (a.id + b.id) % 50 = 0 THEN 'pending' ELSE 'accepted' END } IN TRANSACTIONS",
)
RULES = {
    "suggestable": "findable",
    "recipients": "active",
    "where": {"KNOWS": "r.status = 'accepted'"},
    "computed": {
        "minor": "p.birthday > date() - duration('P18Y')",
        "findable": "coalesce(p.discoverable, true) AND p.status = 'active'",
        "active": "p.seen > datetime() - duration('P30D')",
    },
}
CASES = {
    "No rule": {},
    "Every rule, one tenant": RULES | {"within": ["one", "minor"]},
    "Every rule, 2,000 tenants": RULES | {"within": ["small", "minor"]},
}


def measure() -> Iterator[Row]:
    with LocalServer().preload(load("cornell5", "gender")) as server, server.driver() as driver:
        with driver.session(database="neo4j") as session:
            for text in MODEL:
                session.run(text).consume()
        runs = {name: [] for name in CASES}
        for _ in range(3):
            for name, settings in CASES.items():
                plain.delete(driver)
                driver.execute_query("MATCH (run:UnbubbleRun) DELETE run")
                runs[name].append(run(server, **settings))
    none, *others = ((name, min(found)) for name, found in runs.items())
    for name, best in others:
        steps = ", ".join(f"{step} {s:.1f}" for step, s in best.step_seconds().items())
        yield Row(f"{name}, cornell5", none[0], best.seconds, none[1].seconds, "0.83x", steps)
