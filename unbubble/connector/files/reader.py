"""Graphs and pairs from CSV files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbubble.connector.builder import Schema, Tables, build_graph, concatenated
from unbubble.connector.files import parsing
from unbubble.connector.files.tables import Rows, read_blocks, read_rows
from unbubble.errors import UnbubbleError
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.runtime.progress import step

CHARACTERS_PER_KEY = 16
"""Blocks grow with the number of people, as each one indexes the keys anew."""


def read_graph(nodes: Path, edges: Path, exclude: Path | None = None, **columns: Any) -> Graph:
    """Read people (`id,...`), their links (`source,target`) and any pairs never to suggest.

    `columns` are a Schema's.
    """
    schema = Schema(**columns)
    with step("Reading the files") as counts:
        graph = build_graph(_fetch(nodes, edges, exclude, schema), schema)
        counts.update(people=graph.n, links=graph.edges.size)
    return graph


def _fetch(nodes: Path, edges: Path, exclude: Path | None, schema: Schema) -> Tables:
    rows = read_rows(nodes, ["id", *schema.person_columns])
    if rows.cells.is_empty():
        raise UnbubbleError(f"{nodes} has no rows below its header. Add one for each person.")
    keys = parsing.keys_in(rows)
    # Graph.build sorts text far more quickly when it is in order already.
    order = keys.arg_sort().to_numpy()
    keys = keys.gather(order)
    people = {name: parsing.values_in(rows, name, order, schema) for name in schema.person_columns}
    links = _read_edges(edges, keys, schema.weight, schema.time)
    _refuse_footer(rows, keys, links)
    excluded = _read_edges(exclude, keys) if exclude else NO_EDGES
    return Tables(keys.to_numpy(), people, links, excluded)


def read_pairs(path: Path, graph: Graph, *, label: bool = False) -> tuple[np.ndarray, ...]:
    """Return int32 sources and targets in file order, and with `label` a boolean for each pair."""
    if graph.keys.dtype == object:
        keys = pl.Series(list(map(str, graph.keys)))
        if keys.n_unique() < graph.n:
            raise UnbubbleError(
                f"Some keys differ only in type, like 1 and '1', so {path} cannot tell those "
                "people apart. Give all keys one type."
            )
    else:
        keys = pl.Series(graph.keys)
    parts = [
        (*parsing.ends_in(rows, keys), *([parsing.labels_in(rows)] if label else []))
        for rows in _pair_blocks(path, keys, "label" if label else None)
    ]
    return tuple(np.concatenate(column) for column in zip(*parts, strict=True))


def _pair_blocks(path: Path, keys: pl.Series, *more: str | None) -> Iterator[Rows]:
    columns = ["source", "target", *filter(None, more)]
    return read_blocks(path, columns, CHARACTERS_PER_KEY * len(keys))


def _read_edges(
    path: Path, keys: pl.Series, weight: str | None = None, time: str | None = None
) -> Edges:
    parts = []
    for rows in _pair_blocks(path, keys, weight, time):
        ends = parsing.ends_in(rows, keys)
        weights = parsing.numbers_in(rows, weight) if weight else None
        if weights is not None:
            rows.refuse(weights < 0, f"the {weight!r} is negative. Use weights from 0 up.")
        parts.append(Edges(*ends, weights, parsing.times_in(rows, time) if time else None))
    return concatenated(parts)


def _refuse_footer(people: Rows, keys: pl.Series, links: Edges) -> None:
    """Refuse a totals or units row, which would become a person and turn every id into text."""
    if keys.dtype != pl.String or len(keys) < 3:
        return
    ids = people.cells["id"]
    for row, rest in ((0, ids[1:]), (-1, ids[:-1])):
        word = ids[row]
        wordy = not any(map(str.isdigit, word)) and rest.str.contains(r"^-?\d+$").all()
        if wordy or word.casefold() in ("total", "totals", "grand total", "```"):
            person = keys.index_of(word)
            if person not in links.sources and person not in links.targets:
                raise people.error(
                    row,
                    f"the id {word!r} has no links and looks like a total or a note, not a person. "
                    "Delete the row, or move it among the others if it is a person.",
                )
