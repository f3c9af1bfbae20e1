"""The job on cornell5, with a tenth of its edges hidden, against GDS and the plain recipes.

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
from benchmarks.harness import Finished, Row, best_of, unbubble
from benchmarks.peers import gds, plain
from benchmarks.speed.graphs import without
from benchmarks.speed.scoring import top_ten
from unbubble.connector.local_server.server import LocalServer
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.publisher import publish
from unbubble.connector.neo4j.reader import read_graph
from unbubble.graph import Graph
from unbubble.jobs.suggest import recommend
from unbubble.settings.config import Connection, Job

JOB = Job(label="Person", key="id", relationships=["KNOWS"], protected=["gender"])
LISTS = "MATCH (a)-[:SUGGESTED]->(b) RETURN a.id, collect(b.id)"


def measure() -> Iterator[Row]:
    whole = load("cornell5", "gender")
    graph = without(whole, 0.1, seed=0)
    with gds.gds_server(graph) as server, server.driver() as driver:
        database = Database(Connection(uri=server.uri), driver)
        ours = best_of(lambda: read_graph(database, "friends", JOB))
        yield Row(
            "Reading cornell5",
            "A row for each edge",
            ours,
            best_of(lambda: plain.read(driver), 2),
            "10x",
        )
        yield from _writes(database, driver, graph)
        yield from _whole_runs(server, driver, whole)
        ours, peer = top_ten(graph, "jaccard", 5), gds.node_similarity(server)
        yield Row("Top-10 Jaccard, cornell5", "gds.nodeSimilarity", ours, peer, "100x")


def run(server: LocalServer, **settings: object) -> Finished:
    """Time `unbubble run` from process start."""
    with TemporaryDirectory() as folder:
        config, job = Path(folder, "config.toml"), JOB.model_dump(exclude_defaults=True) | settings
        config.write_text(tomli_w.dumps({"neo4j": {"uri": server.uri}, "jobs": {"friends": job}}))
        return unbubble("run", "--config", config, env={"NEO4J_PASSWORD": server.password})


def _writes(database: Database, driver, graph: Graph) -> Iterator[Row]:
    # Half a percent of the edges go, and another half a percent come.
    first, second = (recommend(without(graph, 0.005, seed), JOB).suggestions for seed in (1, 2))
    counts = {}

    def write(night) -> None:
        with Lease(database, "friends", 60) as lease:
            counts.update(publish(lease, JOB, graph.keys, night.pairs, night.columns))

    timings = []
    for _ in range(3):
        plain.delete(driver)
        ours = [best_of(lambda night=night: write(night), 1) for night in (first, second)]
        timings.append([*ours, best_of(lambda: plain.write(driver, second.table()), 1)])
    fresh, again, peer = np.min(timings, axis=0)
    recipe, kept = "Delete all, then MERGE", counts["kept"] / counts["written"]
    yield Row("The first write, cornell5", recipe, fresh, peer, "1x")
    yield Row(
        "The write after 1% of the edges changed",
        recipe,
        again,
        peer,
        "2x",
        f"{kept:.1%} of the suggestions stay",
    )


def _first_ten(pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    return [pair for _, own in groupby(pairs, itemgetter(0)) for pair in islice(own, 10)]


def _whole_runs(server: LocalServer, driver, whole: Graph) -> Iterator[Row]:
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
        ("resource-allocation", "2x, more hits"),
        ("learned", "1x, twice the hits"),
    ):
        runs = []
        for _ in range(2):
            plain.delete(driver)
            runs.append(run(server, predictor=predictor))
        found = hits([(a, b) for a, ends in driver.execute_query(LISTS).records for b in ends])
        best = min(runs)
        note = f"{found:,} hits against {peer_hits:,.0f}, or {found / peer_hits:.2f} times; "
        note += f"{best.megabytes:,.0f} MB; {best.step_seconds()['Publishing']:.1f} s of it writing"
        yield Row(
            f"`unbubble run`, {predictor}, cornell5",
            "GDS pipeline",
            best.seconds,
            peer,
            target,
            note,
        )
