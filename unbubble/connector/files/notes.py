"""Say how a table of pairs was read, where the user did not choose it."""

import re
from collections.abc import Iterator

from unbubble.connector.builder import Schema
from unbubble.connector.files.pairs import Pairs

_DIRECTED = re.compile(r"^(% *asym|# *Directed graph)\b", re.MULTILINE)


def notes_on(role: str, table: Pairs, schema: Schema) -> Iterator[str]:
    top, option = table.top, table.top.origin.option
    if "time" in top.headings and schema.time is None:
        heading = top.headings["time"]
        column = f"column {heading}" if heading.isdigit() else f"the column {heading!r}"
        yield f"The {role} are dated by {column}. To ignore it, pass {option('time', 'off')}."
    if top.spare:
        unread = "1 column is" if top.spare == 1 else f"{top.spare} columns are"
        remedy = f"Give a time or a weight by number, as in {option('time', '3')}, or add"
        yield (
            f"The {role} have no header to say what follows the two ids, so {unread} not used. "
            f"{remedy if role == 'edges' else 'Add'} a line that names the columns."
        )
    if role != "edges":
        return
    if _DIRECTED.search(top.comments) and not schema.directed:
        yield (
            "The edges say that they are directed, and were read as mutual. If a link is one-way, "
            f"pass {option('directed')}."
        )
    if table.types is not None and (count := table.types.drop_nulls().n_unique()) > 1:
        yield (
            f"The edges are of {count} types, and all count as links. Move any that are not to "
            f"{option('exclude')} or {option('signals')}."
        )
