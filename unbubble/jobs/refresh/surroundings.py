"""One person's neighbourhood as a graph that the stored model can score."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from unbubble.connector.builder.memberships import from_lists
from unbubble.connector.builder.rules import partition_name
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.refresh.neighborhood import Key, Neighborhood
from unbubble.connector.neo4j.secret import read_secret
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.clock import AmbiguousTimes, cleaned
from unbubble.graph.rules import Rules
from unbubble.jobs.refresh.exploration import explore, partition_of
from unbubble.jobs.refresh.overview import Overview
from unbubble.settings.config import Job


def read_surroundings(
    database: Database,
    name: str,
    job: Job,
    overview: Overview,
    person: Key,
    *,
    cap: int,
    also: Sequence[Key] = (),
) -> Graph:
    """Return a graph with the person as its only recipient. It takes no lease and writes nothing.

    Only candidates whom the rules and the cap allow are suggestable. `also` are read in any case.
    """
    near = Neighborhood(database, name, job, person)
    candidates = explore(near, overview, cap, also)
    tables, partition = near.tables(), partition_of(near)
    people, n = np.arange(len(tables.keys)), len(tables.keys)
    # Those who were not read share one row, which has no values.
    rows, row_of = [{}, *near.values.values()], np.zeros(n, np.int64)
    row_of[list(near.values)] = np.arange(1, len(rows))
    number = overview.partition(partition)
    # The groups of other partitions play no part in a list.
    inside = [row if partition_name(map(row.get, job.within)) == partition else {} for row in rows]

    def attribute(name: str) -> Attribute:
        values, numeric = [row.get(name) for row in rows], name in job.numeric
        return Attribute.from_values(name, values, numeric=numeric, declined=job.declined)

    listed = {x: from_lists(x, tables.people[x], job.declined) for x in overview.listed}
    graph = Graph.build(
        tables.keys,
        _timed(tables.links) if overview.timed else tables.links._replace(times=None),
        directed=job.directed,
        protected=[a.excerpt(inside, number, job).take(row_of) for a in overview.attributes],
        properties=[attribute(x).take(row_of) for x in job.properties if x not in listed],
        rules=Rules(None, np.isin(people, candidates), people == 0),
        signals={kind: _timed(rows) for kind, rows in tables.signals.items()},
        memberships={kind: _timed(rows) for kind, rows in tables.memberships.items()} | listed,
    )
    secret = read_secret(database)
    return replace(graph, secret=secret, whole=overview.whole, partition_names=(partition,))


def _timed(rows: Edges) -> Edges:
    """Clean the times. Many people's earlier links are unread, which is no sign of an import."""
    if rows.times is not None and rows.size:
        # The run found the unit beyond doubt, so doubt comes from having few of the times.
        with suppress(AmbiguousTimes):
            return rows._replace(times=cleaned(rows, 0, links=False)[0])
    return rows
