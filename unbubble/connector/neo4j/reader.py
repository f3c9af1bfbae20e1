"""Read a job's subgraph, a page of people at a time.

The read is no snapshot. A person met twice is kept once, and a link to someone who was not met
is dropped and counted.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, count
from typing import Any

import numpy as np

from unbubble.connector.builder import Schema, Tables, build_graph, concatenated
from unbubble.connector.neo4j.batches import Batches
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.secret import read_secret
from unbubble.cypher import quoted, rule, statement
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.runtime.progress import step
from unbubble.settings.config import Job

PAGE = 10_000
_LOWEST_KEYS = (-(2**63), "")
_KEY, _LINKS, _BARRIERS, _ATTRIBUTES = range(4)


def read_graph(database: Database, name: str, job: Job) -> Graph:
    schema = Schema.of(job)
    with step("Reading the graph") as counts:
        tables, dropped = _fetch(database, job, schema.person_columns)
        graph = build_graph(tables, schema)
        counts.update(people=graph.n, links=graph.edges.size)
        if dropped:
            counts["links_to_others_dropped"] = dropped
    return replace(graph, secret=read_secret(database))


def _fetch(database: Database, job: Job, names: list[str]) -> tuple[Tables, int]:
    """Return the job's columns, and how many links ended at someone who was not met."""
    # Keys are numbered as they are first seen, whether as a person or as the end of a link.
    numbers: dict[Any, int] = defaultdict(count().__next__)
    met, links, barriers = [], [], []
    columns: dict[str, list[object]] = {name: [] for name in names}
    for page in _pages(database, job, names):
        met.append(_numbered(numbers, [person[_KEY] for person in page]))
        links.append(_edges(numbers, met[-1], [person[_LINKS] for person in page], job))
        barriers.append(_edges(numbers, met[-1], [person[_BARRIERS] for person in page]))
        for at, column in enumerate(columns.values(), _ATTRIBUTES):
            column.extend(person[at] for person in page)
    if not met:
        raise UnbubbleError(f"No {job.label} was read, so nothing was changed. Check `filter`.")
    people, rows = np.unique(np.concatenate(met), return_index=True)
    position = np.full(len(numbers), -1, np.int32)
    position[people] = np.arange(len(people))
    keys = list(numbers)
    tables = Tables(
        [keys[person] for person in people.tolist()],
        {name: [column[row] for row in rows.tolist()] for name, column in columns.items()},
        _among(position, links),
        _among(position, barriers),
    )
    return tables, sum(part.size for part in links) - tables.links.size


def _pages(database: Database, job: Job, columns: list[str]) -> Iterator[list[Any]]:
    link = f"b.{quoted(job.key)}"
    if job.weight or job.time:
        weight = link_value(job.weight) if job.weight else "null"
        time = link_value(job.time, dates=True) if job.time else "null"
        link = f"[{link}, {weight}, {time}]"
    attributes = ", ".join(f"a.{quoted(column)}" for column in columns)
    barrier = rule.barrier(job, "a", f"b:{quoted(job.label)}", outgoing=True)
    text = statement("read/page", job, link=link, barrier=barrier, attributes=attributes)
    batches = Batches(PAGE, smallest=2)

    def read(first: int | str, size: int) -> list[Any]:
        return database.value(text, first=first, size=size)

    for first in _LOWEST_KEYS:
        while page := batches.run(partial(read, first)):
            yield page
            if len(page) < batches.size:
                break
            first = page[-1][_KEY]


def _numbered(numbers: dict[Any, int], keys: Sequence[Any]) -> np.ndarray:
    # A link may end at someone outside the filter, whose key can be anything. Python would take
    # 3.0 and true for the keys 3 and 1, and cannot look up a list.
    if not set(map(type, keys)) <= {int, str}:
        keys = [key if type(key) in (int, str) else None for key in keys]
    return np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys))


def _edges(
    numbers: dict[Any, int], people: np.ndarray, rows: list[list[Any]], job: Job | None = None
) -> Edges:
    sources = np.repeat(people, list(map(len, rows)))
    ends = list(chain.from_iterable(rows))
    if job is None or not (job.weight or job.time):
        return Edges(sources, _numbered(numbers, ends))
    keys, weights, times = ([end[at] for end in ends] for at in range(3))
    return Edges(
        sources,
        _numbered(numbers, keys),
        link_numbers(weights, job.weight) if job.weight else None,
        link_numbers(times, job.time, dates=True) if job.time else None,
    )


def link_value(name: str, *, dates: bool = False) -> str:
    """Return the Cypher that reads a property of the link `r`, for `link_numbers` to convert."""
    return statement("read/seconds", time=quoted(name)) if dates else f"r.{quoted(name)}"


def link_numbers(values: list[Any], name: str, *, dates: bool = False) -> np.ndarray:
    try:
        return np.array(_without_text(values) if dates else values, float).reshape(len(values))
    except (TypeError, ValueError):
        raise UnbubbleError(
            f"Some links have a {name!r} that is not a number{' or an ISO date' * dates}. "
            "Convert them, or name another property."
        ) from None


def _without_text(times: list[Any]) -> list[Any]:
    """Replace the dates that are stored as text with their seconds."""
    if not (texts := [time for time in times if isinstance(time, str)]):
        return times
    import polars as pl

    from unbubble.connector.columns import seconds_of

    seconds = iter(np.asarray_chkfinite(seconds_of(pl.Series(texts))).tolist())
    return [next(seconds) if isinstance(time, str) else time for time in times]


def _among(position: np.ndarray, parts: list[Edges]) -> Edges:
    """Join the pages' edges, and keep those that end at someone who was met."""
    edges = concatenated(parts)
    edges = edges._replace(sources=position[edges.sources], targets=position[edges.targets])
    return edges.take(edges.targets >= 0)
