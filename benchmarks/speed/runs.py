"""Whole runs on cornell5, with a tenth of its edges hidden, against GDS's pipeline.

Everything runs on one server, and each figure is the best of a few runs, so its JVM is warm.
"""

from collections.abc import Iterator
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tomli_w

from benchmarks.datasets import load
from benchmarks.harness import Finished, Row, unbubble
from benchmarks.peers import gds, plain
from benchmarks.speed.graphs import add_links, without
from unbubble.connector.local_server.server import LocalServer
from unbubble.connector.neo4j.database import Database
from unbubble.graph import Graph
from unbubble.settings.config import Connection, Job

JOB = Job(label="Person", key="id", relationships=["KNOWS"], protected=["gender"])
LISTS = "MATCH (a)-[:SUGGESTED]->(b) RETURN a.id, collect(b.id)"


def measure() -> Iterator[Row]:
    whole = load("cornell5", "gender")
    graph = without(whole, 0.1, seed=0)
    with gds.gds_server(graph) as server, server.driver() as driver:
        database = Database(Connection(uri=server.uri), driver)
        yield from _whole_runs(server, database, driver, whole, graph)


def run(server: LocalServer, *options: str, **settings: object) -> Finished:
    """Time `unbubble run` from process start."""
    with TemporaryDirectory() as folder:
        config, job = Path(folder, "config.toml"), JOB.model_dump(exclude_defaults=True) | settings
        config.write_text(tomli_w.dumps({"neo4j": {"uri": server.uri}, "jobs": {"friends": job}}))
        return unbubble(
            "run", *options, "--config", config, env={"NEO4J_PASSWORD": server.password}
        )


def _first_ten(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return [pair for _, own in groupby(pairs, itemgetter(0)) for pair in islice(own, 10)]


def _whole_runs(
    server: LocalServer, database: Database, driver, whole: Graph, graph: Graph
) -> Iterator[Row]:
    def hits(pairs: list[tuple[int, int]]) -> int:
        return int(
            whole.outgoing.contains(*np.searchsorted(whole.keys, np.transpose(pairs)).copy()).sum()
        )

    plain.delete(driver)
    # GDS samples its candidates without a seed, so its hits are a mean.
    seconds, lists = zip(*(gds.pipeline(server) for _ in range(3)), strict=True)
    peer, peer_hits = min(seconds), np.mean([hits(_first_ten(pairs)) for pairs in lists])
    gds.clear(server)
    for predictor, target in (
        ("resource-allocation", "2.5x, more hits"),
        ("learned", "1.5x, twice the hits"),
    ):
        runs = []
        for _ in range(2):
            plain.delete(driver)
            runs.append(run(server, "--full", predictor=predictor))
        found = hits([(a, b) for a, ends in driver.execute_query(LISTS).records for b in ends])
        best = min(runs)
        note = f"{found:,} hits against {peer_hits:,.0f}, or {found / peer_hits:.2f} times; "
        note += best.account()
        yield Row(
            f"`unbubble run`, {predictor}, cornell5",
            "GDS pipeline",
            best.seconds,
            peer,
            target,
            note,
        )
    # Two later nights, each with 1% more links.
    unseen = whole.edges.take(~graph.outgoing.contains(*whole.edges[:2]))
    order, each, runs = (
        np.random.default_rng(0).permutation(unseen.size),
        graph.edges.size // 100,
        [],
    )
    for night in range(2):
        add_links(database, graph.keys, unseen.take(order[night * each : (night + 1) * each]))
        runs.append(run(server))
    best = min(runs)
    yield Row("A later night, cornell5", "GDS pipeline", best.seconds, peer, "3x", best.account())
