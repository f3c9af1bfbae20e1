"""Memberships from list-valued properties, and one numbering of what people share."""

from collections.abc import Sequence

import numpy as np

from unbubble.connector.builder.tables import LISTS, Column, Encoded, distinct_of
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute, Value


def holds_lists(column: Column) -> bool:
    values = column.distinct if isinstance(column, Encoded) else column
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype != object:
        return False
    return any(issubclass(kind, LISTS) for kind in set(map(type, values)))


def from_lists(name: str, column: Column, declined: Sequence[Value]) -> Edges:
    """Return a row for each entry of each person's list. Entries compare as groups do.

    >>> from_lists("languages", [["en", "de"], None, "EN"], [])[:2]
    (array([0, 0, 2], dtype=int32), array([0, 1, 1], dtype=int32))
    """
    distinct, places = distinct_of(name, column)
    lists = [list(value) if isinstance(value, LISTS) else [value] for value in distinct]
    held = [lists[place] for place in places.tolist()]
    people = np.repeat(np.arange(len(held), dtype=np.int64), list(map(len, held)))
    entries = Attribute.from_values(name, [x for one in held for x in one], declined=declined)
    rows = np.unique((people << 32 | entries.codes)[entries.known])
    return Edges((rows >> 32).astype(np.int32), rows.astype(np.int32))


def in_fixed_order(rows: Edges) -> Edges:
    """Number the things by their rows, so that neither their names nor the rows' order can show."""
    draws = np.random.default_rng(0).integers(2**63, size=rows.sources.max(initial=0) + 1)
    marks = draws.astype(np.uint64)[rows.sources]
    for column in (rows.weights, rows.times):
        if column is not None:
            bits = np.nan_to_num(column.astype(float), nan=-1).view(np.uint64)
            marks = (marks >> np.uint64(7)) + marks * bits.byteswap()
    things, thing = np.unique(rows.targets, return_inverse=True)
    sums = np.zeros(len(things), np.uint64)
    np.add.at(sums, thing, marks)
    rows = rows._replace(targets=np.argsort(np.argsort(sums)).astype(np.int32)[thing])
    if rows.times is not None:
        return rows.by_time()
    return rows.take(np.lexsort((marks, rows.sources.astype(np.int64) << 32 | rows.targets)))
