"""Print how little later nights write, and how many hits their lists keep against `run --full`.

python -m benchmarks.nights second [GRAPH ...]
python -m benchmarks.nights month [GRAPH]

The default job runs in a real server. The full run is made beside it in memory, on the same graph.

second  A tenth of the links is hidden, to count hits on. Night two has 1% more of the rest.
month   Thirty nights, each with 0.25% more of a graph's rows, in order of time. A hit is a link
        among the next 2%. The verdict is judged on the links that the standing lists really hit.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from benchmarks.datasets import load
from benchmarks.harness import print_markdown
from benchmarks.holdout import Hidden
from benchmarks.speed.graphs import add_links, without
from unbubble.algorithms.measures.accepted import Accepted
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.connector.local_server.server import LocalServer
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.secret import read_secret
from unbubble.connector.neo4j.standing_lists import read_standing_lists
from unbubble.graph import Edges, Graph
from unbubble.graph.adjacency import Adjacency
from unbubble.jobs.nightly.run import run_job
from unbubble.jobs.suggest import recommend
from unbubble.settings.config import Connection, Job

GRAPHS = ("johnshopkins55", "deezer-europe", "cornell5")
JOB = Job(label="Person", key="id", relationships=["KNOWS"], protected=["gender"])
NIGHTS, EACH_NIGHT, AHEAD = 30, 0.0025, 0.02


@contextmanager
def loaded(graph: Graph) -> Iterator[Database]:
    with LocalServer().preload(graph) as server, server.driver() as driver:
        yield Database(Connection(uri=server.uri), driver)


def night(database: Database, job: Job, graph: Graph, ahead: Adjacency):
    """Run the job, and return its result and the hits of its lists and of a full run's."""
    result = run_job(database, "friends", job)
    full = recommend(replace(graph, secret=read_secret(database)), job).suggestions.pairs
    standing = read_standing_lists(database, "friends", job, graph.keys).pairs
    found = (pairs.take(ahead.contains(*pairs[:2])) for pairs in (standing, full))
    return result, *(Accepted.of(graph, Edges(*pairs[:2])) for pairs in found)


def second(names: Sequence[str]) -> Iterator[list[str]]:
    yield ["Graph", "Lists written", "Hits", "A full run's", "Ratio", "Written on night three"]
    for name in names or GRAPHS:
        hidden = Hidden(load(name, "gender"))
        first, links = without(hidden.graph, 0.01, seed=1), hidden.graph.edges
        with loaded(first) as database:
            run_job(database, "friends", JOB)
            new = links.take(~first.outgoing.contains(*links[:2]))
            add_links(database, first.keys, new)
            result, ours, full = night(database, JOB, hidden.graph, hidden.links)
            third = run_job(database, "friends", JOB).counts["written"]
        share = result.counts["lists_written"] / result.counts["lists"]
        hits = (f"{x.total:,.0f}" for x in (ours, full))
        yield [name, f"{share:.1%}", *hits, f"{ours.total / full.total:.3f}", str(third)]


def month(names: Sequence[str]) -> Iterator[list[str]]:
    (name,) = names or ["facebook-wosn"]
    protected = ["gender"] * (name == "nber-coauthors")
    whole = load(name, *protected, time="timestamp")
    job = JOB.changed(
        {"protected": protected, "time": "time"} | ({} if protected else {"fairness": "off"})
    )
    # Times are given by month, so the rows of one month come in a random order.
    draws = np.random.default_rng(0).random(whole.events.size)
    rows = whole.events.take(np.lexsort((draws, whole.events.times)))
    each, more = round(EACH_NIGHT * rows.size), round(AHEAD * rows.size)
    first = rows.size - more - NIGHTS * each
    yield ["Night", "Fitted", "Lists written", "Hits", "Ratio", "Reported modred", "Real modred"]
    with loaded(replace(whole, edges=rows.take(slice(first)))) as database:
        run_job(database, "friends", job)
        for at in range(1, NIGHTS + 1):
            now = first + at * each
            add_links(database, whole.keys, rows.take(slice(now - each, now)))
            graph = whole.with_edges(rows.take(slice(now)))
            ahead = rows.take(slice(now, now + more)).simple(directed=False)
            # The nights pass in minutes, so the model's age is counted in them.
            database.write(
                "MATCH (m:UnbubbleModel) SET m.fitted_at = m.fitted_at - duration('P1D')"
            )
            result, ours, full = night(database, job, graph, ahead.rows(whole.n, directed=False))
            said = real = ""
            for figures, attribute in zip(result.summary.attributes, graph.protected, strict=True):
                modred = segregation_of(graph, attribute).modred(ours.segregation(attribute).value)
                said, real = figures.accepted_modred.text(), f"{modred:.2f}"
            share = result.counts["lists_written"] / result.counts["lists"]
            yield [
                *(str(at), result.fit["fit_reason"] or "", f"{share:.1%}", f"{ours.total:,.0f}"),
                *(f"{ours.total / full.total:.3f}", said, real),
            ]


if __name__ == "__main__":
    print_markdown({"second": second, "month": month}[sys.argv[1]](sys.argv[2:]))
