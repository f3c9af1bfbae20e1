"""One way to read any table: a text file, a Parquet file or a data frame."""

from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path

import numpy as np
import polars as pl

from unbubble.connector.files.frames import PARQUET, frame_blocks, parquet_blocks
from unbubble.connector.files.header import IsKey
from unbubble.connector.files.headings import Wanted
from unbubble.connector.files.rows import Rows
from unbubble.connector.files.text import text_blocks
from unbubble.connector.table_like import TableLike, is_frame
from unbubble.errors import UnbubbleError
from unbubble.graph import MAX_PEOPLE


def read_blocks(
    table: TableLike, role: str, wanted: Wanted, at_least: int = 0, is_key: IsKey | None = None
) -> Iterator[Rows]:
    """Yield the wanted columns in one or more blocks, of about `at_least` rows or more."""
    if is_frame(table):
        return frame_blocks(table, role, wanted, at_least)
    if not isinstance(table, PathLike | str):
        raise UnbubbleError(
            f"`{role}` is a {type(table).__name__}. Give a path, or a pandas or polars frame."
        )
    if _is_parquet(table):
        return parquet_blocks(Path(table), wanted, at_least)
    return text_blocks(Path(table), wanted, at_least, is_key)


def read_rows(table: TableLike, role: str, wanted: Wanted) -> Rows:
    """Return the wanted columns of a whole table."""
    # Text is split more leanly in blocks. The types of a frame's blocks may not agree.
    at_once = is_frame(table) or _is_parquet(table)
    blocks = list(read_blocks(table, role, wanted, MAX_PEOPLE if at_once else 0))
    cells = pl.concat([block.cells for block in blocks], rechunk=True)
    return replace(blocks[0], cells=cells, lines=np.concatenate([block.lines for block in blocks]))


def _is_parquet(table: object) -> bool:
    return isinstance(table, PathLike | str) and Path(table).suffix.lower() in PARQUET
