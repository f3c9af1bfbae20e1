"""Print how many hidden links refreshed lists find, against the run's own lists.

python -m benchmarks.refresh [--people N] [GRAPH ...]

The default job runs in a real server, on a graph without a tenth of its links: the newest, where
they have times. Then a random sample of those who have a hidden link is refreshed. Hits are few in
a sample, so the table also compares the chances that the run's model gives both lists.
"""

import time
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.datasets import data_folder, load
from benchmarks.harness import print_markdown
from benchmarks.holdout import Hidden
from unbubble.connector.local_server.server import LocalServer
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.reader import read_graph
from unbubble.connector.neo4j.standing_lists import read_standing_lists
from unbubble.graph import Edges
from unbubble.jobs.nightly.refresher import Published
from unbubble.jobs.nightly.run import run_job
from unbubble.settings.config import Connection, Job

# What each protects, and its column of times.
GRAPHS = {
    "johnshopkins55": (["gender"], "off"),
    "deezer-europe": (["gender"], "off"),
    "cornell5": (["gender"], "off"),
    "lastfm-hetrec": ([], "off"),
    "collegemsg": ([], "timestamp"),
    "facebook-wosn": ([], "timestamp"),
    "mathoverflow": ([], "timestamp"),
}


def compare(name: str, count: int) -> list[str]:
    protected, column = GRAPHS[name]
    shared = next((data_folder() / name).glob("memberships.csv*"), None)
    hidden = Hidden(load(name, *protected, time=column, memberships=shared))
    graph, wanted = hidden.graph, np.diff(hidden.links.indptr)
    people = np.random.default_rng(0).permutation(np.flatnonzero(wanted * graph.degrees))[:count]
    job = Job(
        label="Person",
        key="id",
        relationships=["KNOWS"],
        memberships=list(graph.memberships),
        weight="weight" if graph.memberships else None,
        protected=protected,
        fairness="modred" if protected else "off",
        time=None if column == "off" else "time",
    )
    stored = graph if graph.events is None else replace(graph, edges=graph.events)
    with LocalServer().preload(stored) as server, server.driver() as driver:
        database = Database(Connection(uri=server.uri), driver)
        run_job(database, "friends", job)
        graph = read_graph(database, "friends", job)
        nightly = read_standing_lists(database, "friends", job, graph.keys).pairs
        nightly = nightly.take(np.isin(nightly.sources, people))
        published = Published.read(database, "friends", job)
        assert published is not None
        lists, seconds = [], []
        for key in graph.keys[people].tolist():
            started = time.perf_counter()
            lists.append(published.score(published.graph(key)).suggestions.table()["target"])
            seconds.append(time.perf_counter() - started)
    sources = np.repeat(people, list(map(len, lists))).astype(np.int32)
    fresh = Edges(sources, np.searchsorted(graph.keys, np.hstack(lists)).astype(np.int32))
    scorer, both = published.model.predictor.fit(graph), (nightly[:2], fresh[:2])
    hits = [hidden.links.contains(*pairs).sum() for pairs in both]
    chances = [published.model.calibration(scorer.pairs(*pairs)).sum() for pairs in both]
    same = nightly.simple(directed=True).rows(graph.n, directed=True).contains(*fresh[:2]).mean()
    return [
        *(name, str(len(people)), *map(str, hits)),
        *(f"{x:.3f}" for x in (hits[1] / hits[0], chances[1] / chances[0])),
        *(f"{same:.0%}", f"{np.median(seconds):.2f}"),
    ]


def table(names: Sequence[str], count: int) -> Iterator[list[str]]:
    hits = ["The run's hits", "Refreshed", "Ratio", "Ratio of expected hits"]
    yield ["Graph", "People", *hits, "Same suggestions", "Median seconds"]
    yield from (compare(name, count) for name in names)


if __name__ == "__main__":
    parser = ArgumentParser()
    parser.add_argument("graphs", nargs="*")
    parser.add_argument("--people", type=int, default=300)
    options = parser.parse_args()
    print_markdown(table(options.graphs or list(GRAPHS), options.people))
