"""Read a job's subgraph, a page of people at a time.

The read is no snapshot. A person met twice is kept once, and a link to someone who was not met
is dropped and counted. Everything is read from the person's side, so a huge group costs no more
than its members' rows.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from unbubble.connector.builder import Schema, Tables, build_graph, concatenated
from unbubble.connector.neo4j.batches import Batches
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.preflight.expressions import naming_the_expression
from unbubble.connector.neo4j.rows import Rows, numbered, numbering
from unbubble.connector.neo4j.secret import read_secret
from unbubble.cypher import quoted, rule, statement
from unbubble.cypher.expressions import relationship, value
from unbubble.errors import UnbubbleError
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.runtime.progress import step
from unbubble.settings.config import Job

PAGE = 10_000
_LOWEST_KEYS = (-(2**63), "")


def read_graph(database: Database, name: str, job: Job) -> Graph:
    schema = Schema.of(job)
    with step("Reading the graph") as counts:
        with naming_the_expression(database, job):
            tables, dropped = _fetch(database, job, schema.person_columns)
        if job.filter:
            everyone = database.value(statement("sample/count", job, counts="count(p)"))
            tables = tables._replace(left_out={("filter", ""): max(everyone - len(tables.keys), 0)})
        graph = build_graph(tables, schema)
        counts.update(people=graph.n, links=graph.edges.size)
        if dropped:
            counts["links_to_others_dropped"] = dropped
    return replace(graph, secret=read_secret(database))


def _fetch(database: Database, job: Job, names: list[str]) -> tuple[Tables, int]:
    """Return the job's columns, and how many links ended at someone who was not met."""
    # The far end of a link may not have been met yet, so ends are numbered as they are first seen.
    numbers, label, key = numbering(), quoted(job.label), f"b.{quoted(job.key)}"

    def between_people(types: list[str]) -> Rows:
        pattern = f"(a)-{relationship(job, types, 'link')}->(b:{label})"
        return Rows(pattern, key, numbers, job.weight, job.time)

    def to_things(kind: str) -> Rows:
        # A thing needs no key of its own. At worst its id is reused, and two things count as one.
        pattern = f"(a)-{relationship(job, [kind], 'link')}-(b:!{label})"
        return Rows(pattern, "elementId(b)", numbering(), job.weight, job.time)

    links = between_people(job.relationships)
    signals = {kind: between_people([kind]) for kind in job.signals}
    memberships = {kind: to_things(kind) for kind in job.memberships}
    patterns = (
        find(job, "a", f"b:{label}", outgoing=True) for find in (rule.barrier, rule.pending)
    )
    barriers, *pending = (Rows(pattern, key, numbers) for pattern in patterns if pattern)
    kinds = [links, barriers, *pending, *signals.values(), *memberships.values()]
    fields = [*(rows.cypher() for rows in kinds), *(value(job, name, "a") for name in names)]
    keys: list[Any] = []
    people: dict[str, list[object]] = {name: [] for name in names}
    for page in _pages(database, statement("read/page", job, fields=",\n  ".join(fields))):
        met, *columns = zip(*page, strict=True)
        sources = np.arange(len(keys), len(keys) + len(met), dtype=np.int32)
        for rows, column in zip(kinds, columns, strict=False):
            rows.add(sources, column)
        for name, column in zip(names, columns[len(kinds) :], strict=True):
            people[name].extend(column)
        keys.extend(met)
    if not keys:
        raise UnbubbleError(f"No {job.label} was read, so nothing was changed. Check `filter`.")
    ends = numbered(numbers, keys)
    position = np.full(len(numbers), -1, np.int32)
    position[ends] = np.arange(len(keys))

    def among(rows: Rows) -> Edges:
        edges = concatenated(rows.pages)
        edges = edges._replace(targets=position[edges.targets])
        return edges.take(edges.targets >= 0)

    edges = among(links)
    unlinked = _unless_linked(among(*pending), edges, job.directed) if pending else NO_EDGES
    tables = Tables(
        keys,
        people,
        edges,
        among(barriers).joined(unlinked),
        {kind: among(rows) for kind, rows in signals.items()},
        {kind: concatenated(rows.pages) for kind, rows in memberships.items()},
    )
    return tables, sum(page.size for page in links.pages) - edges.size


def _pages(database: Database, text: str) -> Iterator[list[Any]]:
    """Yield a row for each person, once, with their key first."""
    batches, seen = Batches(PAGE, smallest=2), set[Any]()

    def read(first: int | str, size: int) -> list[Any]:
        return database.value(text, first=first, size=size)

    for first in _LOWEST_KEYS:
        while page := batches.run(partial(read, first)):
            if fresh := {row[0]: row for row in page if row[0] not in seen}:
                seen.update(fresh)
                yield list(fresh.values())
            if len(page) < batches.size:
                break
            first = page[-1][0]


def _unless_linked(pairs: Edges, links: Edges, directed: bool) -> Edges:
    """Drop the pairs that have a link too, such as a request that was later made again."""
    if directed or not pairs.size:
        return pairs
    linked, asked = (
        np.minimum(*ends[:2]).astype(np.int64) << 32 | np.maximum(*ends[:2])
        for ends in (links, pairs)
    )
    return pairs.take(~np.isin(asked, linked))
