"""Graphs from networkx and scipy."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from unbubble.connector.builder import Schema, Tables, build_graph
from unbubble.connector.columns import seconds_of
from unbubble.errors import UnbubbleError, near_match
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute.values import NO_VALUE, spelling

if TYPE_CHECKING:
    import networkx as nx

Build = Callable[[Tables, Schema], Graph]
"""`build_graph`, or something that adds to the tables first."""


def from_networkx(g: "nx.Graph", build: Build = build_graph, **columns: Any) -> Graph:
    """Convert any networkx graph whose nodes are strings or integers. `columns` are a Schema's."""
    schema = Schema(**columns | {"directed": g.is_directed()})
    position = {key: place for place, key in enumerate(g)}
    nodes = [data for _, data in g.nodes(data=True)]
    links = list(g.edges(data=True))
    sources, targets = (np.array([position[e[end]] for e in links], np.int32) for end in (0, 1))
    if not g.is_directed():
        # networkx turns such a link by the order in which its people came, which says nothing.
        rank = np.argsort(np.argsort(list(map(repr, position))))
        turned = rank[sources] > rank[targets]
        sources, targets = np.where(turned, targets, sources), np.where(turned, sources, targets)
    details = [data for *_, data in links]
    weights = _weights(details, schema.weight) if schema.weight else None
    times = _times(details, schema.time) if schema.time not in (None, "off") else None
    people = {name: _values(nodes, name, "node") for name in schema.person_columns}
    edges = Edges(sources, targets, weights, times)
    return build(Tables(list(position), people, edges), schema)


def from_matrix(
    matrix: Any, attributes: Mapping[str, Sequence] = {}, build: Build = build_graph, **columns: Any
) -> Graph:
    """Convert a square adjacency matrix. Keys are row numbers, and a stored zero is no link.

    `columns` are a Schema's. With any `weight`, the entries are the weights.
    """
    from scipy.sparse import csr_array

    schema = Schema(**columns)
    if absent := [name for name in schema.person_columns if name not in attributes]:
        raise UnbubbleError(
            f"A matrix needs attributes={{{absent[0]!r}: a value for each row}}. "
            + near_match(absent[0], attributes)
        )
    shape = np.shape(matrix)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise UnbubbleError(
            f"The matrix has the shape {shape}. Give a square one, with a row and a column for "
            "each person."
        )
    entries = csr_array(matrix).tocoo()
    if np.isnan(entries.data).any():
        raise UnbubbleError("The matrix holds NaN. Write 0 where there is no link.")
    weights = entries.data.astype(np.float64) if schema.weight else None
    edges = Edges(entries.row, entries.col, weights).take(entries.data != 0)
    return build(Tables(np.arange(shape[0]), attributes, edges), schema)


def _values(records: list[dict], name: str, kind: str) -> list:
    if records and not any(name in record for record in records):
        names = {str(other) for record in records for other in record}
        raise UnbubbleError(f"No {kind} has the attribute {name!r}. {near_match(name, names)}")
    return [record.get(name) for record in records]


def _weights(links: list[dict], name: str) -> np.ndarray:
    values = _values(links, name, "edge")
    if not all(value is None or isinstance(value, Real) for value in values):
        raise UnbubbleError(f"Some edges' {name!r} is not a number. Use numbers from 0 up.")
    return np.array(values, np.float64)


def _times(links: list[dict], name: str) -> np.ndarray:
    values = _values(links, name, "edge")
    text = [v.isoformat() if isinstance(v, date) else str(v) for v in values]
    seconds = seconds_of(pl.Series(text, dtype=pl.String))
    if any(spelling(values[row]) not in NO_VALUE for row in np.flatnonzero(np.isnan(seconds))):
        raise UnbubbleError(
            f"Some edges' {name!r} is not a time. Use numbers, dates or text like 2024-12-31."
        )
    return seconds
