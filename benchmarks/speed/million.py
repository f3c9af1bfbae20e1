"""The default run on a million people and ten million edges, against a 1 GB heap.

GDS gets a 10 GB heap, and is stopped once it has taken a fifth longer than the whole run did.
"""

import time
from collections.abc import Iterator
from threading import Timer

from neo4j.exceptions import DriverError

from benchmarks.harness import Row
from benchmarks.peers import gds
from benchmarks.speed.database import run
from benchmarks.speed.graphs import generated
from unbubble.connector.local_server.server import LocalServer
from unbubble.graph import Graph


def measure() -> Iterator[Row]:
    graph = generated(1_000_000)
    with LocalServer(heap="1g", settings=gds.PAGE_CACHE).preload(graph) as server:
        ours = run(server)
    steps = ours.step_seconds()
    write, read = steps["Publishing"], steps["Reading the graph"]
    note = f"{ours.megabytes:,.0f} MB; reading took {read:.0f} s more"
    yield Row(
        "Computing, 1M people",
        "Its own first write",
        ours.seconds - write - read,
        write,
        "1x, under 4 GB",
        note,
    )
    peer, note = pipeline_within(graph, 1.2 * ours.seconds)
    yield Row("`unbubble run`, 1M people", "GDS pipeline", ours.seconds, peer, "1x", note)


def pipeline_within(graph: Graph, seconds: float) -> tuple[float, str]:
    with gds.gds_server(graph, heap="10g") as server:
        started, stop = time.perf_counter(), Timer(seconds, server.kill)
        stop.start()
        try:
            return gds.pipeline(server)[0], ""
        except DriverError:
            if time.perf_counter() - started < seconds:
                raise
            return seconds, "GDS was stopped unfinished, so the ratio is a floor"
        finally:
            stop.cancel()
            stop.join()
