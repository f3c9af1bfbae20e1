"""Rows of a table in any format, which know where they came from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from unbubble.errors import UnbubbleError


class Origin(NamedTuple):
    """How messages speak of a table."""

    name: str
    typed: bool = False
    """True for Parquet and frames: text is then meant as text, and rows count from 0."""
    frame: bool = False

    def __str__(self) -> str:
        return self.name

    @property
    def unit(self) -> str:
        return "row" if self.typed else "line"

    def option(self, setting: str, value: str | None = None) -> str:
        """Spell a setting as whoever gave this table would write it.

        >>> Origin("a.csv").option("id_column", "3"), Origin("", frame=True).option("time", "off")
        ('--id-column 3', '`time="off"`')
        """
        if self.frame:
            return f'`{setting}="{value}"`' if value else f"`{setting}`"
        return f"--{setting.replace('_', '-')} {value or ''}".rstrip()


@dataclass(frozen=True)
class Rows:
    """Trimmed cells, null where empty, and the line of the file on which each row starts."""

    origin: Origin
    cells: pl.DataFrame
    lines: np.ndarray
    headings: Mapping[str, str]
    """What the table itself calls each column of `cells`."""
    comments: str = ""
    """What stands above the rows."""
    spare: int = 0
    """How many columns have no name, and are not read."""

    def error(self, row: int | np.integer, problem: str) -> UnbubbleError:
        return UnbubbleError(f"{self.origin}, {self.origin.unit} {self.lines[row]}: {problem}")

    def refuse(self, faulty: pl.Series | np.ndarray, problem: str) -> None:
        """Raise an error at the first faulty row, if there is one."""
        if faulty.any():
            raise self.error(np.argmax(np.asarray(faulty)), problem)
