"""The columns that say who may be suggested to whom. `cypher/rule.py` reads them the same way."""

from collections.abc import Iterable

import numpy as np

from unbubble.connector.builder.tables import (
    LISTS,
    Column,
    Encoded,
    LeftOut,
    Schema,
    Tables,
    distinct_of,
)
from unbubble.cypher.rule import TRUE
from unbubble.errors import UnbubbleError
from unbubble.graph.attribute.values import NO_VALUE
from unbubble.graph.rules import Rules

FALSE = ("false", "f", "no", "n", "0", "0.0")


def rules_of(tables: Tables, schema: Schema) -> tuple[Rules, LeftOut, list[str]]:
    """Return the rules, how many each leaves out, and a note on each flag that some people lack."""
    partition, masks, left_out, notes = None, [], dict(tables.left_out), []
    for name in schema.within:
        codes = _exact_codes(name, tables.people[name])
        left_out["within", name] = len(codes) - int(np.bincount(codes).max(initial=0))
        pairs = codes if partition is None else partition.astype(np.int64) << 32 | codes
        partition = np.unique(pairs, return_inverse=True)[1].astype(np.int32)
    for setting, outcome in (("suggestable", "in no list"), ("recipients", "given no list")):
        flag = getattr(schema, setting)
        mask, missing = booleans(flag, tables.people[flag]) if flag else (None, 0)
        masks.append(mask)
        if mask is not None:
            left_out[setting, flag] = int(np.count_nonzero(~mask))
        if missing:
            who = "1 person has" if missing == 1 else f"{missing:,} people have"
            notes.append(f"{who} no {flag!r}, which counts as false: they are {outcome}.")
    return Rules(partition, *masks), left_out, notes


def partition_names(tables: Tables, schema: Schema, partition: np.ndarray) -> tuple[str, ...]:
    columns = [tables.people[name] for name in schema.within]
    members = np.unique(partition, return_index=True)[1].tolist()
    return tuple(partition_name(_value(column, at) for column in columns) for at in members)


def partition_name(values: Iterable[object]) -> str:
    """Name the partition of someone with these `within` values."""
    return repr(list(map(_exact, values)))


def _value(column: Column, at: int) -> object:
    return column.distinct[column.places[at]] if isinstance(column, Encoded) else column[at]


def booleans(name: str, column: Column) -> tuple[np.ndarray, int]:
    """Return who is true, and how many people have no value.

    >>> booleans("active", [True, "No", 1, None])
    (array([ True, False,  True, False]), 1)
    """
    distinct, places = distinct_of(name, column)
    words = np.array(["" if value is None else str(value).strip().lower() for value in distinct])
    true, false, missing = (np.isin(words, known)[places] for known in (TRUE, FALSE, NO_VALUE))
    if odd := np.count_nonzero(~(true | false | missing)):
        raise UnbubbleError(
            f"{name!r} must be true or false (or yes or no, or 1 or 0), and is something else for "
            f"{odd:,} of the people. Correct them, or name a boolean; a job can derive one under "
            "`computed`."
        )
    return true, int(missing.sum())


def _exact_codes(name: str, column: Column) -> np.ndarray:
    """Number the values, in an order of their own. Tenants "acme" and "ACME" are two."""
    distinct, places = distinct_of(name, column)
    forms = np.array(list(map(_exact, distinct)), object)
    return np.unique(forms, return_inverse=True)[1][places]


def _exact(value: object) -> str:
    """Return a text that two values share if Cypher holds them equal, or if both are missing."""
    if isinstance(value, LISTS):
        return repr(list(map(_exact, value)))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    # NaN differs from itself, and a table library's own missing value has no truth at all.
    if value is None or (value == value) is not True:
        return ""
    kind = "text" if isinstance(value, str) else type(value).__name__
    return f"{getattr(value, 'element_id', value)} {kind}"
