"""How soon a newcomer has a list, and how long `live` takes beside a person with 100,000 links."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tomli_w
from neo4j import Driver

from benchmarks.harness import Row
from benchmarks.speed.graphs import generated
from benchmarks.speed.runs import JOB, run
from unbubble.connector.local_server.server import LocalServer
from unbubble.cypher.pack import find_query
from unbubble.graph import Graph

NEWCOMERS, HUB_LINKS, ASKED = 60, 100_000, 20
SIGN_UP = """CREATE (a:Person {id: $id}) WITH a UNWIND $friends AS friend
MATCH (b:Person {id: friend}) CREATE (a)-[:KNOWS]->(b)"""


def measure() -> Iterator[Row]:
    graph = generated(HUB_LINKS + 1_000)
    with LocalServer(heap="1g").preload(graph) as server:
        run(server)
        yield newcomers(server, graph)
        yield from live(server, graph)


def newcomers(server: LocalServer, graph: Graph, **settings: object) -> Row:
    """Time refreshes on a server where `run` has run with these settings. It adds people.

    The scheduler has its default options. Each newcomer links to three people, who are drawn in
    proportion to their links, and the clock stops when `suggestions` returns a full list.
    """
    rng, seconds = np.random.default_rng(0), []
    refresh, suggestions = (find_query(name).text for name in ("refresh", "suggestions"))
    with TemporaryDirectory() as folder, server.driver(notifications_min_severity="OFF") as driver:
        config, job = Path(folder, "config.toml"), JOB.model_dump(exclude_defaults=True) | settings
        config.write_text(tomli_w.dumps({"neo4j": {"uri": server.uri}, "jobs": {"friends": job}}))
        with subprocess.Popen(
            [sys.executable, "-m", "unbubble", "schedule", "--config", config],
            env=os.environ | {"NEO4J_PASSWORD": server.password},
            stderr=subprocess.PIPE,
            text=True,
        ) as scheduler:
            try:
                assert scheduler.stderr and any("ready for" in line for line in scheduler.stderr)
                for key in range(-NEWCOMERS, 0):
                    friends = graph.keys[rng.choice(graph.neighbors.indices, 3)].tolist()
                    driver.execute_query(SIGN_UP, id=key, friends=friends)
                    # Requests come at any moment between two of the scheduler's looks.
                    time.sleep(rng.random() / 5)
                    started = time.perf_counter()
                    driver.execute_query(refresh, job="friends", id=key)
                    while len(driver.execute_query(suggestions, job="friends", id=key)[0]) < 10:
                        assert time.perf_counter() - started < 60, "no list came"
                        time.sleep(0.02)
                    seconds.append(time.perf_counter() - started)
            finally:
                scheduler.terminate()
    work = f"`refresh` for a newcomer, {graph.n:,} people, 95th percentile"
    note = f"median {np.median(seconds):.2f} s, longest {max(seconds):.2f} s, of {NEWCOMERS}"
    return Row(work, "", float(np.quantile(seconds, 0.95)), None, "under 2 s", note)


def live(server: LocalServer, graph: Graph) -> Iterator[Row]:
    """Time `live` on a warm server. It adds a hub, so call it last."""
    rng, hub = np.random.default_rng(0), -(10**6)
    members = rng.permutation(graph.n)[:HUB_LINKS]
    linked = np.isin(np.arange(graph.n), members)
    strangers = np.flatnonzero(~linked & (graph.matrix() @ linked > 0))
    with server.driver(notifications_min_severity="OFF") as driver:
        driver.execute_query("CREATE (:Person {id: $id})", id=hub)
        for part in np.array_split(graph.keys[members], 20):
            text = SIGN_UP.replace("CREATE (a:", "MATCH (a:")
            driver.execute_query(text, id=hub, friends=part.tolist())
        _seconds(driver, graph.keys[members[-10 * ASKED :]].tolist())
        for role, people in (
            ("the asker", [hub] * ASKED),
            ("a friend", graph.keys[members[:ASKED]].tolist()),
            ("a candidate", graph.keys[rng.choice(strangers, ASKED)].tolist()),
        ):
            seconds = _seconds(driver, people)
            note = f"the longest of {ASKED}; median {np.median(seconds) * 1000:.0f} ms"
            yield Row(f"`live`, with a hub as {role}", "", max(seconds), None, "under 0.1 s", note)


def _seconds(driver: Driver, people: list[int]) -> list[float]:
    text, seconds = find_query("live").text, []
    for key in people:
        started = time.perf_counter()
        assert driver.execute_query(text, job="friends", id=key, limit=10).records
        seconds.append(time.perf_counter() - started)
    return seconds
