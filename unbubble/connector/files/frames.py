"""Read tables that have types: Parquet files, and pandas and polars frames."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from unbubble.connector.files.headings import Wanted, places_of
from unbubble.connector.files.rows import Origin, Rows
from unbubble.errors import UnbubbleError

BLOCK_ROWS = 1 << 20
PARQUET = (".parquet", ".parq", ".pq")


def parquet_blocks(path: Path, wanted: Wanted, at_least: int = 0) -> Iterator[Rows]:
    if not path.exists():
        raise UnbubbleError(f"Cannot read {path}: No such file or directory. Check the path.")
    try:
        table = pl.scan_parquet(path.resolve(), glob=False)
        yield from _polars_blocks(Origin(str(path), typed=True), table, wanted, at_least)
    except (pl.exceptions.PolarsError, OSError) as error:
        cause = str(error).partition("\n")[0]
        raise UnbubbleError(f"Cannot read {path} as Parquet ({cause}). Export it again.") from None


def frame_blocks(frame: Any, name: str, wanted: Wanted, at_least: int = 0) -> Iterator[Rows]:
    """Read a frame that messages call `name`. A named index of pandas counts as a column."""
    origin = Origin(f"The {name} frame", typed=True, frame=True)
    if isinstance(frame, pl.DataFrame):
        return _polars_blocks(origin, frame.lazy(), wanted, at_least)
    if isinstance(frame, pl.LazyFrame):
        # Its order may differ from one evaluation to the next, so it is evaluated once.
        names = frame.collect_schema().names()
        used = {names[place] for place in places_of(origin, wanted, names).values()}
        return frame_blocks(frame.select(used).collect(), name, wanted, at_least)
    levels = [level for level in frame.index.names if level is not None and level not in frame]
    frame = frame.reset_index(levels) if levels else frame

    def fetch(places: Sequence[int], start: int, size: int) -> list[pl.Series]:
        return [_from_pandas(frame.iloc[start : start + size, place]) for place in places]

    return _blocks(origin, list(map(str, frame.columns)), len(frame), fetch, wanted, at_least)


def _polars_blocks(
    origin: Origin, table: pl.LazyFrame, wanted: Wanted, at_least: int
) -> Iterator[Rows]:
    def fetch(places: Sequence[int], start: int, size: int) -> list[pl.Series]:
        columns = (pl.nth(place).alias(str(at)) for at, place in enumerate(places))
        return table.slice(start, size).select(columns).collect().get_columns()

    height = table.select(pl.len()).collect().item()
    return _blocks(origin, table.collect_schema().names(), height, fetch, wanted, at_least)


def _blocks(
    origin: Origin,
    names: list[str],
    height: int,
    fetch: Callable[[Sequence[int], int, int], list[pl.Series]],
    wanted: Wanted,
    at_least: int,
) -> Iterator[Rows]:
    places = places_of(origin, wanted, names)
    headings = {key: names[place] for key, place in places.items()}
    size = max(BLOCK_ROWS, at_least)
    for start in range(0, max(height, 1), size):
        columns = zip(places, fetch(list(places.values()), start, size), strict=True)
        cells = pl.DataFrame({key: _plain(origin, headings[key], cells) for key, cells in columns})
        yield Rows(origin, cells, np.arange(start, start + cells.height), headings)


def _from_pandas(column: Any) -> pl.Series:
    """polars's own conversion needs pyarrow for anything but numpy's types, and pandas does not."""
    if getattr(column.dtype, "tz", None):
        column = column.dt.tz_convert(None)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(column.to_numpy())
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "mM":
        return pl.Series(column.to_numpy().astype(f"{column.dtype.kind}8[us]"))
    values = column.to_numpy(object, na_value=None).tolist()
    kinds = set(map(type, values)) - {type(None)}
    if any(issubclass(kind, list | tuple | set | frozenset | np.ndarray) for kind in kinds):
        return pl.Series(list(map(_texts, values)), dtype=pl.List(pl.String))
    if dict in kinds:
        return pl.Series(values, dtype=pl.Object)
    if kinds == {str} or all(issubclass(kind, int | float | np.number) for kind in kinds):
        return pl.Series(values, strict=False)
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def _texts(cell: Any) -> list[str]:
    values = cell if isinstance(cell, list | tuple | set | frozenset | np.ndarray) else [cell]
    return [str(value) for value in values if value is not None]


def _plain(origin: Origin, heading: str, column: pl.Series) -> pl.Series:
    """Return int64, float64, dates, text or lists of text, with null for NaN and empty text."""
    kind = column.dtype
    if kind.is_integer() or (isinstance(kind, pl.Decimal) and not kind.scale):
        numbers = column.cast(pl.Int64, strict=False)
        return numbers if numbers.count() == column.count() else column.cast(pl.String)
    if kind.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)
    if kind in (pl.Date, pl.Datetime):
        return column
    if kind == pl.Duration:
        return column.dt.total_microseconds() / 1e6
    if kind == pl.Binary:
        return column.bin.encode("hex")
    listed = isinstance(kind, pl.List | pl.Array)
    inner = kind.inner if isinstance(kind, pl.List | pl.Array) else kind
    if inner.is_nested() or inner == pl.Object:
        raise UnbubbleError(
            f"{origin} has maps, objects or lists of lists in {heading!r}. Give each row text, a "
            "number, a date or one list."
        )
    return column.cast(pl.List(pl.String)) if listed else column.cast(pl.String).replace("", None)
