"""What may stand for a table. Telling so imports no table library."""

import sys
from os import PathLike
from typing import TYPE_CHECKING, Union

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

TableLike = Union[PathLike, str, "pd.DataFrame", "pl.DataFrame", "pl.LazyFrame"]

_FRAMES = (("pandas", "DataFrame"), ("polars", "DataFrame"), ("polars", "LazyFrame"))


def is_frame(value: object) -> bool:
    # Whoever holds a frame has imported its library.
    return any(isinstance(value, getattr(sys.modules.get(lib), kind, ())) for lib, kind in _FRAMES)


def is_table(value: object) -> bool:
    return isinstance(value, PathLike | str) or is_frame(value)
