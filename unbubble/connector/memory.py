"""Graphs from networkx and scipy."""

from collections.abc import Mapping, Sequence
from datetime import date
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from unbubble.connector.columns import check_numeric, seconds_of
from unbubble.errors import UnbubbleError, near_match
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute, Value
from unbubble.graph.attribute.values import NO_VALUE, spelling

if TYPE_CHECKING:
    import networkx as nx


def from_networkx(
    g: "nx.Graph",
    *,
    protected: Sequence[str] = (),
    properties: Sequence[str] = (),
    numeric: Sequence[str] = (),
    declined: Sequence[Value] = (),
    weight: str | None = None,
    time: str | None = None,
) -> Graph:
    """Convert any networkx graph whose nodes are strings or integers. Parallel edges collapse."""
    check_numeric(numeric, [*protected, *properties])
    position = {key: place for place, key in enumerate(g)}
    people = [data for _, data in g.nodes(data=True)]
    links = list(g.edges(data=True))
    sources, targets = (np.array([position[e[end]] for e in links], np.int32) for end in (0, 1))
    details = [data for *_, data in links]

    def attributes(names: Sequence[str]) -> list[Attribute]:
        columns = {name: _values(people, name, "node") for name in names}
        return _attributes(columns, len(people), numeric, declined)

    weights = _weights(_values(details, weight, "edge"), weight) if weight else None
    times = _times(_values(details, time, "edge"), time) if time else None
    return Graph.build(
        list(position),
        Edges(sources, targets, weights, times),
        directed=g.is_directed(),
        protected=attributes(protected),
        properties=attributes(properties),
    )


def from_matrix(
    matrix: Any,
    *,
    protected: Mapping[str, Sequence] = {},
    properties: Mapping[str, Sequence] = {},
    numeric: Sequence[str] = (),
    declined: Sequence[Value] = (),
    directed: bool = False,
    weighted: bool = False,
) -> Graph:
    """Convert a square adjacency matrix. Keys are row numbers, and a stored zero is no link."""
    from scipy.sparse import csr_array

    check_numeric(numeric, [*protected, *properties])
    shape = np.shape(matrix)
    if len(shape) != 2 or shape[0] != shape[1]:
        raise UnbubbleError(
            f"The matrix has the shape {shape}. Give a square one, with a row and a column for "
            "each person."
        )
    entries = csr_array(matrix).tocoo()
    if np.isnan(entries.data).any():
        raise UnbubbleError("The matrix holds NaN. Write 0 where there is no link.")
    edges = Edges(entries.row, entries.col, entries.data.astype(np.float64) if weighted else None)
    return Graph.build(
        np.arange(shape[0]),
        edges.take(entries.data != 0),
        directed=directed,
        protected=_attributes(protected, shape[0], numeric, declined),
        properties=_attributes(properties, shape[0], numeric, declined),
    )


def _attributes(
    columns: Mapping[str, Sequence], n: int, numeric: Sequence[str], declined: Sequence[Value]
) -> list[Attribute]:
    for name, values in columns.items():
        if len(values) != n:
            raise UnbubbleError(
                f"The attribute {name!r} has {len(values):,} values for {n:,} people. Give one "
                "for each row, with None where it is unknown."
            )
    return [
        Attribute.from_values(name, values, numeric=name in numeric, declined=declined)
        for name, values in columns.items()
    ]


def _values(records: list[dict], name: str, kind: str) -> list:
    if records and not any(name in record for record in records):
        names = {str(other) for record in records for other in record}
        raise UnbubbleError(f"No {kind} has the attribute {name!r}. {near_match(name, names)}")
    return [record.get(name) for record in records]


def _weights(values: list, name: str) -> np.ndarray:
    if not all(value is None or isinstance(value, Real) for value in values):
        raise UnbubbleError(f"Some edges' {name!r} is not a number. Use numbers from 0 up.")
    return np.array(values, np.float64)


def _times(values: list, name: str) -> np.ndarray:
    text = [v.isoformat() if isinstance(v, date) else str(v) for v in values]
    seconds = seconds_of(pl.Series(text, dtype=pl.String))
    if any(spelling(values[row]) not in NO_VALUE for row in np.flatnonzero(np.isnan(seconds))):
        raise UnbubbleError(
            f"Some edges' {name!r} is not a time. Use numbers, dates or text like 2024-12-31."
        )
    return seconds
