"""Find the wanted columns among headings as applications and Neo4j's tools write them."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from unbubble.connector.files.rows import Origin
from unbubble.errors import UnbubbleError, near_match

ID = ":ID"
"""The key of the id column in `Rows`, where it stands beside attributes of any name."""
ENDS = ("source", "target")

IMPORT_FIELD = re.compile(
    r"(?P<name>.*?)(?P<kind>:(?:id|start_id|end_id|type|label|int|long|float|double|boolean|byte"
    r"|short|char|string|point|(?:local)?(?:date|time|datetime)|duration))"
    r"(?P<array>\[\])?(?:\((?P<space>.*?)\))?(?:\{.*\})?",
    re.IGNORECASE,
)
"""A heading for `neo4j-admin database import`, such as `userId:ID(Person)` or `tags:string[]`."""


class Column(NamedTuple):
    headings: tuple[str, ...]
    """What the table may call it, by preference. A colon starts a field type of `neo4j-admin`."""
    optional: bool = False
    setting: str | None = None
    """The setting that gives it another name."""

    @property
    def name(self) -> str:
        return next((name for name in self.headings if name[:1] != ":"), self.headings[0])

    def among(self, names: Sequence[str]) -> list[int]:
        """Return the places of the headings that match best."""
        # A query's export says p.id. What nobody asked for is not taken from `response.time`.
        variable = r"^\w{1,3}\." if self.optional else r"^\w+\."
        fields = [IMPORT_FIELD.fullmatch(name) for name in names]
        forms: list[Sequence[str | None]] = [
            list(map(folded, names)),
            *([folded(field[part]) if field else None for field in fields] for part in (1, 2)),
            [folded(re.sub(variable, "", name)) for name in names],
        ]
        for heading in self.headings:
            if exact := [place for place, name in enumerate(names) if name == heading]:
                return exact
            for form in forms:
                if places := [place for place, name in enumerate(form) if name == folded(heading)]:
                    return places
        return []


Wanted = Mapping[str, Column]


def folded(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name).strip("#%` \ufeff").casefold()


def missing(wanted: Wanted, names: Sequence[str]) -> list[Column]:
    return [column for column in wanted.values() if not (column.optional or column.among(names))]


def places_of(origin: Origin, wanted: Wanted, names: Sequence[str]) -> dict[str, int]:
    """Return where each wanted column is. An optional one gives way to those asked for by name."""
    if absent := missing(wanted, names):
        raise no_column(origin, absent, near_match(absent[0].name, names))
    places: dict[str, int] = {}
    for key, column in sorted(wanted.items(), key=lambda item: item[1].optional):
        found = [
            at for at in column.among(names) if not (column.optional and at in places.values())
        ]
        if len(found) > 1:
            raise UnbubbleError(
                f"{origin} has {len(found)} columns named {column.name!r}. Rename all but one."
            )
        places.update((key, place) for place in found)
    if ENDS[0] in places and places[ENDS[0]] == places[ENDS[1]]:
        raise UnbubbleError(f"The source and target of {origin} are one column. Name two.")
    return places


def no_column(origin: Origin, absent: Sequence[Column], remedy: str) -> UnbubbleError:
    if options := [origin.option(column.setting) for column in absent if column.setting]:
        own = "columns" if options[1:] else "column"
        remedy += f" To use its own {own}, pass {' and '.join(options)}."
    return UnbubbleError(f"{origin} has no column {absent[0].name!r}. {remedy}")


def id_space(heading: str) -> str | None:
    """Return the group within which `neo4j-admin` takes a column's ids to be unique."""
    return field["space"] if (field := IMPORT_FIELD.fullmatch(heading)) else None
