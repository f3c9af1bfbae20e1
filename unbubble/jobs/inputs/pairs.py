"""Turn given pairs, in a file or a frame or as rows of keys, into positions in a graph."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from unbubble.algorithms.predictors.base import Examples
from unbubble.connector.table_like import TableLike, is_table
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph

PairsLike = TableLike | Iterable[Sequence[Any]]


def load_pairs(
    source: PairsLike, graph: Graph, options: Mapping[str, Any] = {}, *, bare: bool = False
) -> Edges:
    """Read `source,target`. Any further column, a label included, is never read.

    `options` may name other columns for the two.
    With `bare`, rows given in memory must hold the two keys alone.
    """
    return Edges(*_columns(source, graph, options, label=False, bare=bare))


def load_examples(
    source: PairsLike | None, graph: Graph, options: Mapping[str, Any] = {}
) -> Examples | None:
    """Read `source,target,label`."""
    return None if source is None else Examples(*_columns(source, graph, options, label=True))


def _columns(
    source: Any, graph: Graph, options: Mapping[str, Any], *, label: bool, bare: bool = False
) -> tuple[np.ndarray, ...]:
    if is_table(source):
        from unbubble.connector.files.reader import read_pairs

        named = {name: options.get(name) for name in ("source_column", "target_column")}
        return read_pairs(source, graph, label=label, **named)
    place = {key: at for at, key in enumerate(graph.keys.tolist())}
    try:
        rows = list(source)
        if bare and any(len(row) != 2 for row in rows):
            raise TypeError
        ends = tuple(np.array([place[row[end]] for row in rows], np.int32) for end in (0, 1))
        labels = [row[2] for row in rows] if label else []
    except KeyError as error:
        raise UnbubbleError(
            f"A pair names {error.args[0]!r}, but nobody has that key. Check its spelling and type."
        ) from None
    except (IndexError, TypeError):
        shape = "(source, target, label)" if label else "(source, target)"
        raise UnbubbleError(f"Some rows have the wrong shape. Give each as {shape}.") from None
    if any(value not in (0, 1) for value in labels):
        raise UnbubbleError("Some labels are not 0 or 1. Use 1 for a link and 0 for a non-link.")
    return (*ends, np.array(labels, bool)) if label else ends
