"""What a table's cells mean: ids, numbers, times, labels and attributes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from unbubble.connector.builder import Encoded, Schema
from unbubble.connector.columns import positions_of, seconds_of
from unbubble.connector.files.headings import ID
from unbubble.connector.files.rows import Rows
from unbubble.errors import UnbubbleError
from unbubble.graph.attribute import Value
from unbubble.graph.attribute.numbers import DATE
from unbubble.graph.attribute.values import NO_VALUE, refusals, spelling

LABELS = {"0": False, "1": True, "false": False, "true": True}


def ids_in(rows: Rows, name: str) -> pl.Series:
    """Return a column of ids as int64 or as text."""
    cells = single(rows, name)
    if cells.dtype == pl.Float64:
        rows.refuse(
            ((cells % 1 != 0) | (cells.abs() >= 2**53)).fill_null(False),
            f"the {rows.headings[name]!r} is a fraction, or too long for a float to hold exactly. "
            "Keep ids as integers or text.",
        )
    return cells.cast(pl.Int64 if cells.dtype.is_numeric() else pl.String)


def keys_in(rows: Rows) -> pl.Series:
    """Return the people's ids. Those of a text file are integers if all of them are."""
    ids = ids_in(rows, ID)
    rows.refuse(ids.is_null(), "the id is empty. Give this person an id, or delete the row.")
    keys = ids if rows.origin.typed else integers_or_text(ids)
    if keys.n_unique() < len(keys):
        row = keys.is_first_distinct().arg_min() or 0
        first = f"{rows.origin.unit} {rows.lines[(keys == keys[row]).arg_max()]}"
        raise rows.error(row, f"the id {ids[row]!r} is also on {first}. Keep one row for it.")
    return keys


def single(rows: Rows, name: str) -> pl.Series:
    """Return a column that must not hold lists."""
    if rows.cells[name].dtype == pl.List:
        raise UnbubbleError(
            f"{rows.origin} has lists in {rows.headings[name]!r}. Give each row one value."
        )
    return rows.cells[name]


def whole_numbers(text: pl.Series) -> pl.Series:
    """Return integers, also from how floats are saved, and null for anything else.

    A spreadsheet rounds ids of twelve digits or more when it adds an exponent, so those are null.

    >>> whole_numbers(pl.Series(["7", "7.0", "7.0E+00", "007", "7.000", "1.2E+11"])).to_list()
    [7, 7, 7, None, None, None]
    """
    plain = integers(text)
    if plain.count() == text.count():
        return plain
    number = pl.first().str.extract(r"^(-?\d(\.\d+)?[eE]\+\d+)$").cast(pl.Float64, strict=False)
    exact = pl.when(number % 1 == 0, number.abs() < 1e11).then(number).cast(pl.Int64, strict=False)
    pointless = integers(text.str.replace(r"[.,]00?$", ""))
    return text.to_frame().select(pl.coalesce(pointless, exact)).to_series()


def numbers_in(rows: Rows, name: str, otherwise: str = "") -> np.ndarray:
    """Return finite floats, and NaN where there is no value."""
    text = single(rows, name)
    text = text if text.dtype.is_numeric() else text.cast(pl.String)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.count() < text.count():
        commas = text.str.contains(r"^[-+]?\d*,\d+$").fill_null(False)
        thousands = text.filter(commas).str.contains(r"^[-+]?[1-9]\d{0,2},\d{3}$").all()
        if thousands or text.str.contains(".", literal=True).any():
            rows.refuse(
                commas,
                f"the comma in {rows.headings[name]!r} could mark decimals or thousands. Write it "
                "like 1234.5.",
            )
        numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return _checked(rows, name, numbers.to_numpy(), f"a finite number like 1234.5{otherwise}")


def times_in(rows: Rows, name: str, way_out: str = "") -> np.ndarray:
    seconds = seconds_of(single(rows, name))
    return _checked(rows, name, seconds, "a number or a date like 2024-12-31", way_out)


def labels_in(rows: Rows) -> np.ndarray:
    text = single(rows, "label").cast(pl.String)
    spelt = whole_numbers(text).cast(pl.String).fill_null(text.str.to_lowercase())
    labels = spelt.replace_strict(LABELS, default=None, return_dtype=pl.Boolean)
    rows.refuse(labels.is_null(), "the label is not 0 or 1. Write 1 for a link and 0 for none.")
    return labels.to_numpy()


def values_in(rows: Rows, name: str, order: np.ndarray, schema: Schema) -> Encoded | list:
    """Return a column with its rows in some order. Each distinct text is interpreted once."""
    column = rows.cells[name]
    if name in schema.properties and column.dtype == pl.String:
        column = _written_lists(column)
    if column.dtype == pl.List:
        return column.gather(order).to_list()
    column = column.cast(pl.String).fill_null("")
    firsts = column.arg_unique().to_numpy()
    distinct = column.gather(firsts)
    values = distinct.str.normalize("NFC").to_list()
    if name in schema.numeric:
        sample = replace(rows, cells=distinct.to_frame(), lines=rows.lines[firsts])
        values = _numeric(sample, name, schema.declined)
    return Encoded(values, positions_of(column, distinct)[order], _typed)


def _written_lists(text: pl.Series) -> pl.Series:
    """Read a column of lists as Neo4j Browser and pandas write them. Ranges of numbers are groups.

    >>> _written_lists(pl.Series(['[a b, "c,d"]', "['e']", "[]", "null"])).to_list()
    [['a b', '"c,d"'], ["'e'"], [], None]
    """
    listed = text.str.starts_with("[") & text.str.ends_with("]")
    if not listed.any() or not (listed | text.str.to_lowercase().is_in(NO_VALUE)).all():
        return text
    if text.filter(listed).str.contains(r"^\[[-\d.]+, ?[-\d.]+\]$").all():
        return text
    inside = text.str.extract(r"(?s)^\[(.*)\]$")
    return inside.str.extract_all(r"""("[^"]*"|'[^']*'|[^,\s][^,]*)""")


def _typed(groups: Sequence[Value]) -> tuple[Value, ...]:
    return tuple(integers_or_text(pl.Series(groups, dtype=pl.String)))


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


def integers_or_text(text: pl.Series) -> pl.Series:
    numbers = whole_numbers(text)
    return numbers if numbers.count() == text.count() else text


def integers(text: pl.Series) -> pl.Series:
    """Return canonical integers, and null for the rest: 007, +7 and -0 are text."""
    numbers = text.cast(pl.Int64, strict=False)
    if (text >= "1").all():
        return numbers
    doubtful = (text < "1").arg_true()
    respelt = numbers.gather(doubtful).cast(pl.String) != text.gather(doubtful)
    return numbers.scatter(doubtful.filter(respelt), None) if respelt.any() else numbers


def _checked(rows: Rows, name: str, numbers: np.ndarray, form: str, also: str = "") -> np.ndarray:
    unread = np.flatnonzero(~np.isfinite(numbers))
    cells = rows.cells[name].gather(unread).cast(pl.String)
    empty = cells.str.to_lowercase().is_in(NO_VALUE).fill_null(True)
    if not empty.all():
        raise rows.error(
            unread[~empty.to_numpy()][0],
            f"the {rows.headings[name]!r} is not {form}. Correct it, or leave the cell "
            f"empty.{also}",
        )
    return numbers
