"""Graphs and pairs from files and data frames."""

from typing import Any

import numpy as np
import polars as pl

from unbubble.connector.builder import Schema, Tables, build_graph
from unbubble.connector.columns import ABSENT
from unbubble.connector.files import parsing
from unbubble.connector.files.headings import ID, Column
from unbubble.connector.files.notes import notes_on
from unbubble.connector.files.numbering import Collected, Known, things_in
from unbubble.connector.files.pairs import PairColumns, Pairs, pair_blocks, read_whole
from unbubble.connector.files.rows import Rows
from unbubble.connector.files.table import read_rows
from unbubble.connector.table_like import TableLike, is_frame
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.runtime.progress import step

_UNTYPED = {"signals": "signal", "memberships": "membership"}
"""The type of the rows that state none."""


def read_graph(
    nodes: TableLike | None,
    edges: TableLike,
    exclude: TableLike | None = None,
    *,
    signals: TableLike | None = None,
    memberships: TableLike | None = None,
    id_column: str | None = None,
    source_column: str | None = None,
    target_column: str | None = None,
    **columns: Any,
) -> Graph:
    """Read people (`id,...`), their links (`source,target`) and the other tables of pairs.

    Without `nodes`, the people are all those in the links, signals and memberships. `columns` are
    a Schema's. Unless `time` names a column or is "off", a `timestamp` or `time` column is used.
    """
    schema = Schema(**columns)
    named = PairColumns(source_column, target_column, schema.weight, schema.time)
    given = {"edges": edges, "signals": signals, "memberships": memberships}
    paired = {role: table for role, table in given.items() if table is not None}
    with step("Reading the files") as counts:
        if nodes is None:
            tables = _without_nodes(paired, named, schema, id_column)
        else:
            tables = _with_nodes(nodes, paired, named, schema, id_column)
        if exclude is not None:
            # Without nodes, someone who is named nowhere else is in no list anyway.
            people = Known.of(tables.keys, lenient=nodes is None)
            pairs = read_whole(exclude, "exclude", named.of_pairs(), people).rows
            tables = tables._replace(excluded=pairs.take(np.minimum(*pairs[:2]) != ABSENT))
        graph = build_graph(tables, schema)
        counts.update(people=graph.n, links=graph.edges.size)
    return graph


def with_evidence(
    tables: Tables,
    schema: Schema,
    *,
    source_column: str | None = None,
    target_column: str | None = None,
    **paired: TableLike,
) -> Tables:
    """Add tables of `signals` and `memberships` to what another reader fetched."""
    named = PairColumns(source_column, target_column, schema.weight, schema.time)
    return _joined(tables, _read_paired(paired, named, Known.of(tables.keys)), schema)


def _with_nodes(
    nodes: TableLike,
    paired: dict[str, TableLike],
    named: PairColumns,
    schema: Schema,
    id_column: str | None,
) -> Tables:
    wanted = {ID: Column((id_column,) if id_column else (ID, "id"), setting="id_column")}
    wanted |= {name: Column((name,)) for name in schema.person_columns}
    rows = read_rows(nodes, "nodes", wanted)
    if rows.cells.is_empty():
        raise UnbubbleError(f"{rows.origin} has no rows. Add one for each person.")
    keys = parsing.keys_in(rows)
    # Graph.build sorts text far more quickly when it is in order already.
    order = keys.arg_sort().to_numpy()
    keys = keys.gather(order)
    people = {name: parsing.values_in(rows, name, order, schema) for name in schema.person_columns}
    read = _read_paired(paired, named, Known(keys))
    _refuse_footer(rows, keys, read["edges"].rows)
    return _joined(Tables(keys.to_numpy(), people, read["edges"].rows), read, schema)


def _without_nodes(
    paired: dict[str, TableLike], named: PairColumns, schema: Schema, id_column: str | None
) -> Tables:
    if needed := [*schema.person_columns, *filter(None, [id_column])]:
        remedy = "Files(nodes, edges)" if is_frame(paired["edges"]) else "--nodes"
        raise UnbubbleError(
            f"{needed[0]!r} would be a column of the nodes, and none were given. Pass {remedy}."
        )
    people = Collected()
    read = _read_paired(paired, named, people)
    keys, position = people.settled()
    if keys.is_empty():
        raise UnbubbleError(f"{read['edges'].top.origin} has no rows. Add one for each link.")
    people.refuse_strays(keys)
    for role, table in read.items():
        for end in table.rows[:1] if role == "memberships" else table.rows[:2]:
            end[:] = position[end]
    return _joined(Tables(keys.to_numpy(), {}, read["edges"].rows), read, schema)


def _read_paired(
    paired: dict[str, TableLike], named: PairColumns, people: Known | Collected
) -> dict[str, Pairs]:
    read = {}
    for role, table in paired.items():
        wanted = named.of_links() if role == "edges" else named.of_evidence()
        things = Collected() if role == "memberships" else None
        read[role] = read_whole(table, role, wanted, people, things)
        if things is not None:
            targets = read[role].rows.targets
            targets[:] = things_in(things)[targets]
    return read


def _joined(tables: Tables, read: dict[str, Pairs], schema: Schema) -> Tables:
    """Add the signals and memberships that were read, and what is known of each table."""
    signals, memberships = (
        {kind: table.rows.take(rows) for kind, rows in table.by_type(_UNTYPED[role]).items()}
        if (table := read.get(role))
        else {}
        for role in _UNTYPED
    )

    def locate(field: str, kind: str, rows: np.ndarray) -> str:
        if field == "links":
            return read["edges"].place(rows) if "edges" in read else "The graph's edges"
        return read[field].place(read[field].by_type(_UNTYPED[field])[kind][rows])

    notes = [note for role, table in read.items() for note in notes_on(role, table, schema)]
    return tables._replace(signals=signals, memberships=memberships, locate=locate, notes=notes)


def read_pairs(
    table: TableLike,
    graph: Graph,
    *,
    label: bool = False,
    source_column: str | None = None,
    target_column: str | None = None,
) -> tuple[np.ndarray, ...]:
    """Return int32 sources and targets in row order, and with `label` a boolean for each pair."""
    people, wanted = (
        Known.of(graph.keys),
        dict(PairColumns(source_column, target_column).of_pairs()),
    )
    if label:
        wanted["label"] = Column(("label",))
    parts = [
        (*people.positions(rows), *([parsing.labels_in(rows)] if label else []))
        for rows in pair_blocks(table, "training" if label else "pairs", wanted, people)
    ]
    return tuple(np.concatenate(column) for column in zip(*parts, strict=True))


def _refuse_footer(people: Rows, keys: pl.Series, links: Edges) -> None:
    """Refuse a totals or units row, which would become a person and turn every id into text."""
    if people.origin.typed or keys.dtype != pl.String or len(keys) < 3:
        return
    ids = people.cells[ID]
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
