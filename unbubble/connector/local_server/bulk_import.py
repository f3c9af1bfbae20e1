"""Write a graph in the form that Neo4j's `database import full` reads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute

NEO4J_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}


def import_arguments(graph: Graph, folder: Path) -> list[str]:
    """Write the import files into a folder, and return the arguments that name them."""
    attributes = {attribute.name: attribute for attribute in graph.protected + graph.properties}
    people = pl.DataFrame(
        [pl.Series(":ID", np.arange(graph.n)), *map(_column, attributes.values())]
    )
    # A column has one type, and integer keys come first.
    integers = (
        sum(type(key) is int for key in graph.keys) if graph.keys.dtype == object else graph.n
    )
    tables = [
        ("--nodes=Person", people[part].with_columns(_typed("id", graph.keys[part].tolist())))
        for part in (slice(integers), slice(integers, None))
        if len(graph.keys[part])
    ]
    multiline = any(
        column.str.contains("[\r\n]").any()
        for _, table in tables
        for column in table.select(pl.col(pl.String))
    )
    tables.append(("--relationships=KNOWS", _links(graph.edges)))
    if graph.excluded.size:
        tables.append(("--relationships=BLOCKED", _links(graph.excluded)))
    first = graph.n
    for kind, rows in graph.memberships.items():
        # People and groups share one space of import ids.
        numbers = np.unique(rows.targets).astype(np.int64)
        tables.append(("--nodes=Group", pl.DataFrame({":ID": first + numbers})))
        tables.append(
            (f"--relationships={kind}", _links(rows._replace(targets=first + rows.targets)))
        )
        first += int(numbers.max(initial=0)) + 1
    arguments = ["--id-type=integer", f"--multiline-fields={str(multiline).lower()}"]
    for number, (option, table) in enumerate(tables):
        table.write_csv(folder / f"{number}.csv")
        arguments.append(f"{option}={folder / f'{number}.csv'}")
    return arguments


def _column(attribute: Attribute) -> pl.Series:
    if attribute.numbers is not None:
        return pl.Series(f"{attribute.name}:double", attribute.numbers, nan_to_null=True)
    codes = pl.Series(attribute.codes)
    return _typed(attribute.name, attribute.groups).gather(codes.set(codes < 0, None))


def _typed(name: str, values: Sequence[object]) -> pl.Series:
    """Return a column whose name states its type. Values of mixed types become text."""
    kinds = set(map(type, values))
    if len(kinds) == 1:
        return pl.Series(f"{name}:{NEO4J_TYPES[kinds.pop()]}", values)
    return pl.Series(f"{name}:string", list(map(str, values)), pl.String)


def _links(edges: Edges) -> pl.DataFrame:
    names = (":START_ID", ":END_ID", "weight:double", "time:double")
    columns = {name: part for name, part in zip(names, edges, strict=True) if part is not None}
    return pl.DataFrame(columns, nan_to_null=True)
