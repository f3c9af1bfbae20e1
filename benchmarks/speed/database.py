"""Reading and writing cornell5, without a tenth of its edges, against GDS and the plain recipes.

Everything runs on one server, and each figure is the best of a few runs, so its JVM is warm.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.datasets import load
from benchmarks.harness import Row, best_of
from benchmarks.peers import gds, plain
from benchmarks.speed.graphs import without
from benchmarks.speed.runs import JOB
from benchmarks.speed.scoring import top_ten
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.publisher import publish
from unbubble.connector.neo4j.reader import read_graph
from unbubble.graph import Graph
from unbubble.jobs.suggest import recommend
from unbubble.settings.config import Connection


def measure() -> Iterator[Row]:
    graph = without(load("cornell5", "gender"), 0.1, seed=0)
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
        ours, peer = top_ten(graph, "jaccard", 5), gds.node_similarity(server)
        yield Row("Top-10 Jaccard, cornell5", "gds.nodeSimilarity", ours, peer, "100x")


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
