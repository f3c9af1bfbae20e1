"""The default job with `time`, on a million people and ten million edges, against a 1 GB heap.

The second night has 1% more links. Then newcomers ask for lists, and a hub joins.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.harness import Row
from benchmarks.peers.gds import PAGE_CACHE
from benchmarks.speed.graphs import add_links, generated
from benchmarks.speed.refresh import live, newcomers
from benchmarks.speed.runs import run
from unbubble.connector.local_server.server import LocalServer
from unbubble.connector.neo4j.database import Database
from unbubble.settings.config import Connection


def measure() -> Iterator[Row]:
    whole = generated(1_000_000)
    times = np.random.default_rng(0).permutation(whole.edges.size) / whole.edges.size
    links = whole.edges._replace(times=times)
    graph = replace(whole, edges=links.take(times < 0.99))
    with LocalServer(heap="1g", settings=PAGE_CACHE).preload(graph) as server:
        first = run(server, time="time")
        work = "The first night, 1M people with time"
        yield Row(work, "", first.seconds, None, "451 s", first.account())
        with server.driver() as driver:
            database = Database(Connection(uri=server.uri), driver)
            add_links(database, graph.keys, links.take(times >= 0.99))
        later = run(server, time="time")
        yield Row("A later night", "The first", later.seconds, first.seconds, "3x", later.account())
        yield newcomers(server, whole, time="time")
        yield from live(server, whole)
