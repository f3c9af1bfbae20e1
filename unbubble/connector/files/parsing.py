"""What the text in a file's cells means: ids, numbers, times, labels and attributes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from unbubble.connector.builder import Encoded, Schema
from unbubble.connector.columns import ABSENT, positions_of, seconds_of
from unbubble.connector.files.tables import Rows
from unbubble.graph.attribute import Value
from unbubble.graph.attribute.numbers import DATE
from unbubble.graph.attribute.values import NO_VALUE, refusals, spelling

LABELS = {"0": False, "1": True, "false": False, "true": True}


def keys_in(rows: Rows) -> pl.Series:
    """Return the ids: integers if all of them are, else text."""
    text = rows.cells["id"]
    rows.refuse(text.is_null(), "the id is empty. Give this person an id, or delete the row.")
    keys = _integers_or_text(text)
    if keys.n_unique() < len(keys):
        row = keys.is_first_distinct().arg_min() or 0
        first = rows.lines[(keys == keys[row]).arg_max()]
        raise rows.error(row, f"the id {text[row]!r} is also on line {first}. Keep one row for it.")
    return keys


def ends_in(rows: Rows, keys: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions, among the keys, of each row's source and target."""
    text = pl.concat([rows.cells["source"], rows.cells["target"]])
    found = positions_of(_integers(text) if keys.dtype == pl.Int64 else text, keys)
    if (missed := np.flatnonzero(found == ABSENT)).size:
        found[missed] = positions_of(whole_numbers(text.gather(missed)).cast(keys.dtype), keys)
    ends = found.reshape(2, -1)
    if missed.size and (strangers := np.argwhere(ends.T == ABSENT)).size:
        row, side = strangers[0].tolist()
        column = ("source", "target")[side]
        if (cell := rows.cells[column][row]) is None:
            raise rows.error(row, f"the {column} is empty. Fill it in, or delete the row.")
        raise rows.error(
            row,
            f"the {column} {cell[:80]!r} is not an id in the nodes file. Add that person, or "
            "delete the row.",
        )
    return ends[0], ends[1]


def whole_numbers(text: pl.Series) -> pl.Series:
    """Return integers, also from how floats are saved, and null for anything else.

    A spreadsheet rounds ids of twelve digits or more when it adds an exponent, so those are null.

    >>> whole_numbers(pl.Series(["7", "7.0", "7.0E+00", "007", "7.000", "1.2E+11"])).to_list()
    [7, 7, 7, None, None, None]
    """
    plain = _integers(text)
    if plain.count() == text.count():
        return plain
    number = pl.first().str.extract(r"^(-?\d(\.\d+)?[eE]\+\d+)$").cast(pl.Float64, strict=False)
    exact = pl.when(number % 1 == 0, number.abs() < 1e11).then(number).cast(pl.Int64, strict=False)
    pointless = _integers(text.str.replace(r"[.,]00?$", ""))
    return text.to_frame().select(pl.coalesce(pointless, exact)).to_series()


def numbers_in(rows: Rows, name: str, otherwise: str = "") -> np.ndarray:
    """Return finite floats, and NaN where there is no value."""
    text = rows.cells[name]
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.count() < text.count():
        commas = text.str.contains(r"^[-+]?\d*,\d+$").fill_null(False)
        thousands = text.filter(commas).str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$").all()
        if thousands or text.str.contains(".", literal=True).any():
            rows.refuse(
                commas,
                f"the comma in {name!r} could mark decimals or thousands. Write it like 1234.5.",
            )
        numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return _checked(rows, name, numbers.to_numpy(), f"a finite number like 1234.5{otherwise}")


def times_in(rows: Rows, name: str) -> np.ndarray:
    return _checked(rows, name, seconds_of(rows.cells[name]), "a number or a date like 2024-12-31")


def labels_in(rows: Rows) -> np.ndarray:
    text = rows.cells["label"]
    spelt = whole_numbers(text).cast(pl.String).fill_null(text.str.to_lowercase())
    labels = spelt.replace_strict(LABELS, default=None, return_dtype=pl.Boolean)
    rows.refuse(labels.is_null(), "the label is not 0 or 1. Write 1 for a link and 0 for none.")
    return labels.to_numpy()


def values_in(rows: Rows, name: str, order: np.ndarray, schema: Schema) -> Encoded:
    """Return a column with its rows in some order. Each distinct text is interpreted once."""
    column = rows.cells[name].fill_null("")
    firsts = column.arg_unique().to_numpy()
    distinct = column.gather(firsts)
    values = distinct.to_list()
    if name in schema.numeric:
        sample = Rows(rows.path, distinct.to_frame(), rows.lines[firsts])
        values = _numeric(sample, name, schema.declined)
    return Encoded(values, positions_of(column, distinct)[order], _typed)


def _typed(groups: Sequence[Value]) -> tuple[Value, ...]:
    return tuple(_integers_or_text(pl.Series(groups, dtype=pl.String)))


def _numeric(rows: Rows, name: str, declined: Sequence[Value]) -> list[object]:
    """Read the numbers, and leave as text what is a date, unknown or declined."""
    text, words = rows.cells[name].str.normalize("NFKC"), {*NO_VALUE, *refusals(declined)}
    odd = text.cast(pl.Float64, strict=False).is_null().arg_true()
    spelt = zip(odd, map(spelling, text.gather(odd)), strict=True)
    kept = [row for row, form in spelt if form in words or DATE.fullmatch(form)]
    rest = text.clone().scatter(kept, None) if kept else text
    numbers = replace(rows, cells=rest.to_frame())
    values = numbers_in(numbers, name, " or a date like 2024-12-31").tolist()
    for row in kept:
        values[row] = text[row]
    return values


def _integers_or_text(text: pl.Series) -> pl.Series:
    numbers = whole_numbers(text)
    return numbers if numbers.count() == text.count() else text


def _integers(text: pl.Series) -> pl.Series:
    """Return canonical integers, and null for the rest: 007, +7 and -0 are text."""
    numbers = text.cast(pl.Int64, strict=False)
    if (text >= "1").all():
        return numbers
    doubtful = (text < "1").arg_true()
    respelt = numbers.gather(doubtful).cast(pl.String) != text.gather(doubtful)
    return numbers.scatter(doubtful.filter(respelt), None) if respelt.any() else numbers


def _checked(rows: Rows, name: str, numbers: np.ndarray, form: str) -> np.ndarray:
    unread = np.flatnonzero(~np.isfinite(numbers))
    empty = rows.cells[name].gather(unread).str.to_lowercase().is_in(NO_VALUE).fill_null(True)
    if not empty.all():
        row = unread[~empty.to_numpy()][0]
        raise rows.error(row, f"the {name!r} is not {form}. Correct it, or leave the cell empty.")
    return numbers
