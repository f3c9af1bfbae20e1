"""Graphs and pairs from CSV files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from unbubble.connector.columns import check_numeric
from unbubble.connector.files import parsing as cells
from unbubble.connector.files.tables import Rows, read_blocks, read_rows
from unbubble.errors import UnbubbleError
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.attribute import Value
from unbubble.runtime.progress import step

CHARACTERS_PER_KEY = 16
"""Blocks grow with the number of people, as each one indexes the keys anew."""


def read_graph(
    nodes: Path,
    edges: Path,
    *,
    protected: Sequence[str] = (),
    properties: Sequence[str] = (),
    numeric: Sequence[str] = (),
    declined: Sequence[Value] = (),
    directed: bool = False,
    weight: str | None = None,
    time: str | None = None,
    exclude: Path | None = None,
) -> Graph:
    """Read people (`id,...`), their links (`source,target`) and any pairs never to suggest."""
    names = [*protected, *properties]
    check_numeric(numeric, names)
    with step("Reading the files") as counts:
        people = read_rows(nodes, ["id", *names])
        if people.cells.is_empty():
            raise UnbubbleError(f"{nodes} has no rows below its header. Add one for each person.")
        keys = cells.keys_in(people)
        # Graph.build sorts text far more quickly when it is in order already.
        order = keys.arg_sort().to_numpy()
        keys = keys.gather(order)
        attributes = [
            cells.attribute_in(people, name, numeric=name in numeric, declined=declined).take(order)
            for name in names
        ]
        links = _read_edges(edges, keys, weight, time)
        _refuse_footer(people, keys, links)
        del people
        graph = Graph.build(
            keys.to_numpy(),
            links,
            directed=directed,
            protected=attributes[: len(protected)],
            properties=attributes[len(protected) :],
            excluded=_read_edges(exclude, keys) if exclude else NO_EDGES,
        )
        counts.update(people=graph.n, links=graph.edges.size)
    return graph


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
        (*cells.ends_in(rows, keys), *([cells.labels_in(rows)] if label else []))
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
        ends = cells.ends_in(rows, keys)
        weights = cells.numbers_in(rows, weight) if weight else None
        if weights is not None:
            rows.refuse(weights < 0, f"the {weight!r} is negative. Use weights from 0 up.")
        parts.append((*ends, weights, cells.times_in(rows, time) if time else None))
    sources, targets, *extras = zip(*parts, strict=True)
    optional = (None if column[0] is None else np.concatenate(column) for column in extras)
    return Edges(np.concatenate(sources), np.concatenate(targets), *optional)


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
