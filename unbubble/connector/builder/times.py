"""Clean the times of links, signals and memberships, and say what was found."""

import numpy as np

from unbubble.connector.builder.tables import Tables
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges
from unbubble.graph.clock import AmbiguousTimes, cleaned

_ROWS_NAMED = 5


def with_clean_times(tables: Tables) -> tuple[Tables, list[str]]:
    notes: list[str] = []

    def clean(field: str, kind: str, rows: Edges) -> Edges:
        what = f"{kind} {field}".strip()
        # A job names one weight and one time for all its types, and many have neither.
        if field != "links":
            rows = Edges(*rows[:2], _if_any(rows.weights), _if_any(rows.times))
            if rows.weights is not None and (np.isinf(rows.weights) | (rows.weights < 0)).any():
                raise UnbubbleError(
                    f"Some weights of the {what} are negative or infinite. Use weights from 0 up."
                )
        if rows.times is None or not rows.size:
            return rows
        try:
            times, found = cleaned(rows, len(tables.keys), links=field == "links")
        except AmbiguousTimes as error:
            place = _place(tables, field, kind, rows, error.rows[:_ROWS_NAMED])
            more = " and others" * (len(error.rows) > _ROWS_NAMED)
            raise UnbubbleError(f"{place}{more}: {error}") from None
        faults = f"Of {rows.size:,} {what}, {'; '.join(found)}. " if found else ""
        dated = times[~np.isnan(times)]
        if not dated.size or dated.min() == dated.max():
            notes.append(f"{faults}The {what} have under two different times, so none is used.")
            return rows._replace(times=None)
        if faults:
            older = "Those without a usable time count as the oldest." * (dated.size < rows.size)
            notes.append(f"{faults}{older}".strip())
        return rows._replace(times=times)

    links = clean("links", "", tables.links)
    signals, memberships = (
        {kind: clean(field, kind, types[kind]) for kind in sorted(types)}
        for field, types in (("signals", tables.signals), ("memberships", tables.memberships))
    )
    return tables._replace(links=links, signals=signals, memberships=memberships), notes


def _if_any(column: np.ndarray | None) -> np.ndarray | None:
    return None if column is None or np.isnan(column).all() else column


def _place(tables: Tables, field: str, kind: str, rows: Edges, odd: np.ndarray) -> str:
    if tables.locate:
        return tables.locate(field, kind, odd)
    keys = np.array(tables.keys, object)
    if field == "memberships":
        return f"The {kind} memberships of {', '.join(map(repr, keys[rows.sources[odd]]))}"
    pairs = zip(keys[rows.sources[odd]], keys[rows.targets[odd]], strict=True)
    return " ".join(filter(None, ("The", kind, field, ", ".join(map(repr, pairs)))))
