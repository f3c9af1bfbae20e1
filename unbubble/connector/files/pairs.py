"""Read a table whose rows are pairs: links, signals, memberships, or pairs to score or exclude."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from unbubble.connector.builder import concatenated
from unbubble.connector.columns import positions_of
from unbubble.connector.files import parsing
from unbubble.connector.files.headings import ENDS, Column, Wanted, id_space
from unbubble.connector.files.numbering import Collected, Known
from unbubble.connector.files.rows import Rows
from unbubble.connector.files.table import read_blocks
from unbubble.connector.table_like import TableLike
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute
from unbubble.graph.attribute.values import NO_VALUE

TIME_HEADINGS = ("timestamp", "time")
MOST_TYPES = 100
_STANDARD = {"source": (":START_ID", "source"), "target": (":END_ID", "target")}

People = Known | Collected


@dataclass(frozen=True)
class PairColumns:
    """The settings that name columns. They describe the links, and other tables may share them."""

    source: str | None = None
    target: str | None = None
    weight: str | None = None
    time: str | None = None
    """None takes one of TIME_HEADINGS if it is there, and "off" takes none."""

    def of_links(self) -> Wanted:
        wanted = {
            end: Column((own,) if own else _STANDARD[end], setting=f"{end}_column")
            for end, own in zip(ENDS, (self.source, self.target), strict=True)
        }
        wanted["type"] = Column((":TYPE",), optional=True)
        if self.weight:
            wanted["weight"] = Column((self.weight,))
        if self.time != "off":
            wanted["time"] = (
                Column((self.time,)) if self.time else Column(TIME_HEADINGS, optional=True)
            )
        return wanted

    def of_pairs(self) -> Wanted:
        named = zip(ENDS, (self.source, self.target), strict=True)
        return {end: Column((*_STANDARD[end], *filter(None, [own]))) for end, own in named}

    def of_evidence(self) -> Wanted:
        weights = (*filter(None, [self.weight]), "weight")
        wanted = dict(self.of_pairs(), weight=Column(weights, optional=True))
        wanted["type"] = Column((":TYPE", "type"), optional=True)
        if self.time != "off":
            wanted["time"] = Column((*filter(None, [self.time]), *TIME_HEADINGS), optional=True)
        return wanted


class Pairs(NamedTuple):
    """All the rows of a table."""

    rows: Edges
    types: pl.Series | None
    top: Rows
    """The table without its rows."""
    lines: list[Sequence[int] | np.ndarray]

    def by_type(self, otherwise: str) -> dict[str, np.ndarray]:
        """Return the rows of each type. Those that state none are of the type `otherwise`."""
        if self.types is None:
            return {otherwise: np.arange(self.rows.size)} if self.rows.size else {}
        text = self.types.cast(pl.String).fill_null("")
        distinct = text.unique()
        # Types compare as groups do.
        column = Attribute.from_distinct("type", distinct.to_list(), positions_of(text, distinct))
        if len(column.groups) > MOST_TYPES:
            raise UnbubbleError(
                f"{self.top.origin} has {len(column.groups):,} values of `type`, and each would be "
                f"a feature. Merge them into {MOST_TYPES} or fewer, or rename the column."
            )
        names = [*(" ".join(str(group).split()) for group in column.groups), otherwise]
        kinds, places = np.unique(names, return_inverse=True)
        codes = places[column.codes]
        return {str(kinds[code]): np.flatnonzero(codes == code) for code in np.unique(codes)}

    def place(self, rows: np.ndarray) -> str:
        """Say where some rows are."""
        lines = np.concatenate([np.asarray(block, np.int64) for block in self.lines])[rows]
        origin = self.top.origin
        return f"{origin}, {origin.unit}{'s' * (len(rows) > 1)} {', '.join(map(str, lines))}"


def pair_blocks(table: TableLike, role: str, wanted: Wanted, people: People) -> Iterator[Rows]:
    """Blocks grow with the number of people, as each one indexes the keys anew."""
    is_key = people.has if isinstance(people, Known) else None
    return read_blocks(table, role, wanted, len(people), is_key)


def read_whole(
    table: TableLike, role: str, wanted: Wanted, people: People, items: Collected | None = None
) -> Pairs:
    """With `items`, the targets are theirs and no people."""
    parts, types, lines = [], [], []
    for rows in pair_blocks(table, role, wanted, people):
        if items is None:
            _refuse_two_kinds(rows)
            sources, targets = people.positions(rows)
        else:
            rows = _with_a_target(rows)
            (sources,), (targets,) = (
                people.positions(rows, ENDS[:1]),
                items.positions(rows, ENDS[1:]),
            )
        parts.append(Edges(sources, targets, _weights(rows), _times(rows)))
        if "type" in rows.cells:
            types.append(parsing.single(rows, "type").cast(pl.String).cast(pl.Categorical))
        lines.append(_compact(rows.lines))
    top = replace(rows, cells=rows.cells.clear(), lines=np.empty(0, np.int64))
    return Pairs(concatenated(parts), pl.concat(types) if types else None, top, lines)


def _weights(rows: Rows) -> np.ndarray | None:
    if "weight" not in rows.cells:
        return None
    weights = parsing.numbers_in(rows, "weight")
    rows.refuse(weights < 0, f"the {rows.headings['weight']!r} is negative. Use weights from 0 up.")
    return weights


def _times(rows: Rows) -> np.ndarray | None:
    if "time" not in rows.cells:
        return None
    way_out = f" To go without times, pass {rows.origin.option('time', 'off')}."
    return parsing.times_in(rows, "time", way_out)


def _compact(lines: np.ndarray) -> Sequence[int] | np.ndarray:
    unbroken = len(lines) and lines[-1] - lines[0] == len(lines) - 1
    return range(lines[0], lines[-1] + 1) if unbroken else lines


def _with_a_target(rows: Rows) -> Rows:
    """An outer join gives a row with no target to everyone who is a member of nothing."""
    target = parsing.single(rows, "target")
    stated = target.is_not_null()
    if target.dtype == pl.String:
        stated &= ~target.str.to_lowercase().is_in(NO_VALUE)
    return replace(rows, cells=rows.cells.filter(stated), lines=rows.lines[stated.to_numpy()])


def _refuse_two_kinds(rows: Rows) -> None:
    """Each side then has ids of its own, and the same id on both sides is not one person."""
    spaces = {id_space(rows.headings[end]) for end in ENDS} - {None}
    if len(spaces) > 1 or rows.comments.split()[:2] == ["%", "bip"]:
        raise UnbubbleError(
            f"{rows.origin} says that it joins two kinds of node, so its rows are not pairs of "
            f"people. Pass it as {rows.origin.option('memberships')}."
        )
