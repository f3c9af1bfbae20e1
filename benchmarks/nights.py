"""Print how little later nights write, and how many hits their lists keep against `run --full`.

python -m benchmarks.nights second [GRAPH ...]
python -m benchmarks.nights month
python -m benchmarks.nights verdicts

second  The default job, in a real server. A tenth of the links is hidden, to count hits on. Night
        two has 1% more of the rest.
month   Thirty nights of facebook-wosn in memory, each with 0.25% more of the rows, by time.
        A hit is a link among the next 2%.
verdicts
        The same nights of nber-coauthors, protecting `program`: what each night reports, and the
        modred of the links that its standing lists really hit.
"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np

from benchmarks.datasets import load
from benchmarks.harness import print_markdown
from benchmarks.holdout import Hidden
from benchmarks.speed.graphs import add_links, without
from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.measures.accepted import Accepted
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.connector.local_server.server import LocalServer
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.standing_lists import read_standing_lists
from unbubble.graph import Edges, Graph
from unbubble.graph.adjacency import Adjacency
from unbubble.jobs.nightly.drift import Profile
from unbubble.jobs.nightly.model import StoredModel, digest
from unbubble.jobs.nightly.run import run_job
from unbubble.jobs.suggest import Recommendation, Store, recommend
from unbubble.jobs.suggest.renewal import compared_columns
from unbubble.settings.config import Connection, Job

GRAPHS = ("johnshopkins55", "deezer-europe", "cornell5")
JOB = Job(label="Person", key="id", relationships=["KNOWS"], protected=["gender"])
NIGHTS, EACH_NIGHT, AHEAD = 30, 0.0025, 0.02


class Memory(Store):
    """Keeps a model and lists by the job's own rules, with a day from one run to the next."""

    def __init__(self, job: Job) -> None:
        self.job, self.now, self.stored, self.standing = job, datetime(2000, 1, 1), None, None

    def night(self, graph: Graph) -> Recommendation:
        self.graph, self.now = graph, self.now + timedelta(days=1)
        return recommend(self, self.job)

    def read(self) -> Graph:
        return self.graph

    def fitted(self, graph, fit):
        profile = Profile.of(graph)
        self.reason = self.stored.outdated(self.job, profile, self.now) if self.stored else "first"
        if self.reason:
            self.stored = StoredModel(replace(fit(), at=self.now), profile, digest(self.job))
        return self.stored.fitted

    def keepable(self) -> Standing | None:
        return self.standing

    def check(self, recall: float | None) -> None:
        """Nothing is refused here."""

    def publish(self, made) -> None:
        columns = {name: made.columns[name] for name in ["rank", *compared_columns(self.job)]}
        self.standing = Standing(made.pairs, columns, np.zeros(made.graph.n, int))


def hits(graph: Graph, pairs: Edges, ahead: Adjacency) -> Accepted:
    return Accepted.of(graph, Edges(*pairs.take(ahead.contains(*pairs[:2]))[:2]))


def second(*names: str) -> Iterator[list[str]]:
    yield ["Graph", "Lists written", "Hits", "A full run's", "Ratio", "Written on night three"]
    for name in names or GRAPHS:
        hidden = Hidden(load(name, "gender"))
        first, links = without(hidden.graph, 0.01, seed=1), hidden.graph.edges
        with LocalServer().preload(first) as server, server.driver() as driver:
            database = Database(Connection(uri=server.uri), driver)
            run_job(database, "friends", JOB)
            add_links(database, first.keys, links.take(~first.outgoing.contains(*links[:2])))
            counts = run_job(database, "friends", JOB).counts
            standing = read_standing_lists(database, "friends", JOB, first.keys).pairs
            third = run_job(database, "friends", JOB).counts["written"]
            anew = run_job(database, "friends", JOB, dry_run=True, full=True).suggestions.pairs
        ours, full = (hits(first, pairs, hidden.links).total for pairs in (standing, anew))
        share = counts["lists_written"] / counts["lists"]
        yield [
            name,
            f"{share:.1%}",
            f"{ours:,.0f}",
            f"{full:,.0f}",
            f"{ours / full:.3f}",
            str(third),
        ]


def nights(whole: Graph, job: Job) -> Iterator[tuple[list[str], Recommendation, Graph, Adjacency]]:
    """Yield what each night did, its result, its graph and the links that form next."""
    # Times are given by month, so the rows of one month come in a random order.
    draws = np.random.default_rng(0).random(whole.events.size)
    rows = whole.events.take(np.lexsort((draws, whole.events.times)))
    each, more = round(EACH_NIGHT * rows.size), round(AHEAD * rows.size)
    first, store = rows.size - more - NIGHTS * each, Memory(job)
    store.night(whole.with_edges(rows.take(slice(first))))
    for at in range(1, NIGHTS + 1):
        now = first + at * each
        result = store.night(graph := whole.with_edges(rows.take(slice(now))))
        ahead = rows.take(slice(now, now + more)).simple(directed=False)
        did = [str(at), store.reason or "", f"{1 - result.suggestions.kept.mean():.1%}"]
        yield did, result, graph, ahead.rows(whole.n, directed=False)


def month() -> Iterator[list[str]]:
    job = JOB.changed({"protected": [], "time": "time", "fairness": "off"})
    yield ["Night", "Fitted", "Lists written", "Hits", "Of a full run's"]
    for did, result, graph, ahead in nights(load("facebook-wosn", time="timestamp"), job):
        both = (result, recommend(graph, job))
        ours, full = (hits(graph, one.suggestions.pairs, ahead).total for one in both)
        yield [*did, f"{ours:,.0f}", f"{ours / full:.3f}"]


def verdicts() -> Iterator[list[str]]:
    job = JOB.changed({"protected": ["program"], "time": "time"})
    whole = load("nber-coauthors", "program", time="timestamp")
    yield ["Night", "Fitted", "Lists written", "Hits", "Bound", "Reported modred", "Real modred"]
    for did, result, graph, ahead in nights(whole, job):
        (said,), (attribute,) = result.summary.attributes, graph.protected
        found = hits(graph, result.suggestions.pairs, ahead)
        real = segregation_of(graph, attribute).modred(found.segregation(attribute).value)
        yield [*did, f"{found.total:,.0f}", said.bound, said.accepted_modred.text(), f"{real:.2f}"]


if __name__ == "__main__":
    print_markdown(
        {"second": second, "month": month, "verdicts": verdicts}[sys.argv[1]](*sys.argv[2:])
    )
