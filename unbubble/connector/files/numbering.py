"""Turn columns of ids into positions: among known keys, or among the ids that turn up."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import polars as pl

from unbubble.connector.columns import ABSENT, positions_of
from unbubble.connector.files.headings import ENDS
from unbubble.connector.files.parsing import ids_in, integers, integers_or_text, whole_numbers
from unbubble.connector.files.rows import Rows
from unbubble.errors import UnbubbleError
from unbubble.graph.attribute.values import spelling

_NULLS = ("null", "NULL", "\\N", "NaN", "#N/A")
_FEW = 4
# Where nearly all ids are integers, or have a digit, the rest are unlikely to be people.
_USUAL_IDS = (r"^-?[0-9]+([.,]0+|\.[0-9]+[eE]\+[0-9]+)?$", "[0-9]")


class Known:
    """The people of a nodes table or of a graph. Any other id is a fault, unless `lenient`."""

    def __init__(self, keys: pl.Series, *, lenient: bool = False) -> None:
        self.keys, self.lenient = keys, lenient

    @classmethod
    def of(cls, keys: Sequence[int | str] | np.ndarray, *, lenient: bool = False) -> Self:
        """Take the keys of a graph that came from anywhere."""
        column = keys if isinstance(keys, np.ndarray) else np.array(keys, object)
        if column.dtype != object:
            return cls(pl.Series(column, dtype=pl.Int64), lenient=lenient)
        text = pl.Series(list(map(str, keys)), dtype=pl.String)
        if text.n_unique() < len(text):
            raise UnbubbleError(
                "Some keys differ only in type, like 1 and '1', so a table of pairs cannot tell "
                "those people apart. Give all keys one type."
            )
        return cls(text, lenient=lenient)

    def __len__(self) -> int:
        return len(self.keys)

    def has(self, text: str) -> bool:
        return bool(self._find(pl.Series([text]))[0] != ABSENT)

    def positions(self, rows: Rows, columns: tuple[str, ...] = ENDS) -> np.ndarray:
        """Return a row of int32 positions for each column."""
        ids = _stacked(rows, columns)
        found = self._find(ids).reshape(len(columns), -1)
        if not self.lenient and found.min(initial=0) == ABSENT:
            row, side = np.argwhere(found.T == ABSENT)[0].tolist()
            if (cell := ids[side * len(rows.cells) + row]) is None:
                raise _empty(rows, row, columns[side])
            nodes = "among the nodes" if rows.origin.frame else "in the nodes file"
            raise rows.error(
                row,
                f"the {columns[side]} {str(cell)[:80]!r} is not an id {nodes}. Add that person, "
                "or delete the row.",
            )
        return found

    def _find(self, ids: pl.Series) -> np.ndarray:
        kind = self.keys.dtype
        if ids.dtype != pl.String:
            return positions_of(ids.cast(kind), self.keys)
        found = positions_of(integers(ids) if kind == pl.Int64 else ids, self.keys)
        if (missed := np.flatnonzero(found == ABSENT)).size:
            found[missed] = positions_of(whole_numbers(ids.gather(missed)).cast(kind), self.keys)
        return found


class Collected:
    """Ids that no table lists. `positions` are provisional until `settled` has seen them all."""

    def __init__(self) -> None:
        self._ids = pl.Series(dtype=pl.Int64)
        self._typed_text = False
        self._first_unusual: dict[str, UnbubbleError] = {}

    def __len__(self) -> int:
        return len(self._ids)

    def positions(self, rows: Rows, columns: tuple[str, ...] = ENDS) -> np.ndarray:
        ids = _stacked(rows, columns)
        if ids.dtype == pl.String and rows.origin.typed:
            self._typed_text |= bool(len(ids))
        elif ids.dtype == pl.String:
            numbers = integers(ids)
            ids = numbers if numbers.count() == ids.count() else self._text(rows, ids)
        if ids.has_nulls():
            side, row = divmod(ids.is_null().arg_max() or 0, len(rows.cells))
            raise _empty(rows, row, columns[side])
        if ids.dtype != self._ids.dtype and len(ids):
            ids, self._ids = ids.cast(pl.String), self._ids.cast(pl.String)
        found = positions_of(ids.cast(self._ids.dtype), self._ids)
        if (missed := np.flatnonzero(found == ABSENT)).size:
            fresh = ids.gather(missed)
            distinct = fresh.unique()
            found[missed] = positions_of(fresh, distinct) + len(self._ids)
            self._ids = pl.concat([self._ids, distinct], rechunk=True)
        return found.reshape(len(columns), -1)

    def settled(self) -> tuple[pl.Series, np.ndarray]:
        """Return the sorted keys, and the position among them of each provisional one."""
        ids = self._ids
        if ids.dtype == pl.String and not self._typed_text:
            ids = integers_or_text(ids)
        keys = ids.unique().sort()
        return keys, positions_of(ids, keys)

    def refuse_strays(self, keys: pl.Series) -> None:
        """Refuse a word among numbers, such as a total or a second header, as a person."""
        for usual, error in self._first_unusual.items():
            count = keys.cast(pl.String).str.contains(usual).sum()
            if 0 < len(keys) - count <= _FEW <= count:
                raise error

    def _text(self, rows: Rows, ids: pl.Series) -> pl.Series:
        for usual in _USUAL_IDS:
            if usual not in self._first_unusual:
                for at in (~ids.str.contains(usual)).arg_true().head(1):
                    self._first_unusual[usual] = rows.error(
                        at % len(rows.cells),
                        f"{ids[at][:80]!r} is unlike the other ids, and may be no person. Correct "
                        "it, delete the row, or list everyone in a nodes file.",
                    )
        return ids.replace(_NULLS, None)


def things_in(collected: Collected) -> np.ndarray:
    """Return a number for each provisional position. Names compare as groups do.

    A name with a digit may be an id in which letter case matters, and is taken as it is.
    """
    names, position = collected.settled()
    if names.dtype != pl.String:
        return position
    words = (~names.str.contains("[0-9]")).arg_true()
    spelt = pl.Series(list(map(spelling, names.gather(words))), dtype=pl.String)
    names = names.scatter(words, spelt).str.normalize("NFC")
    return positions_of(names, names.unique())[position]


def _stacked(rows: Rows, columns: tuple[str, ...]) -> pl.Series:
    parts = [ids_in(rows, column) for column in columns]
    mixed = len({part.dtype for part in parts}) > 1
    return pl.concat([part.cast(pl.String) if mixed else part for part in parts])


def _empty(rows: Rows, row: int, column: str) -> UnbubbleError:
    return rows.error(row, f"the {column} is empty. Fill it in, or delete the row.")
