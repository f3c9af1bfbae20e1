"""Read a random sample of the people, with what is attached to them and some of their links.

What is read is bounded. Beside it, the server passes over the people a few times: to draw the
sample, to find the properties that too few have to be in it, and to count.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from unbubble.connector.neo4j.batches import Batches
from unbubble.connector.neo4j.catalog import MOST_VALUES, OUR_TYPES, Names
from unbubble.connector.neo4j.database import Database
from unbubble.cypher import quoted, statement
from unbubble.cypher.text import literal
from unbubble.jobs.init.guesses import FEW_VALUES, Column
from unbubble.jobs.init.names import ABOUT_ONESELF, COMMUNITY, FILLER, ORGANIZATION, TENANT, words
from unbubble.settings.kinds import is_spliceable

PEOPLE = 20_000
_LINKS_EACH, _PAIRS, _BATCH = 100, 10_000, 2_000
_NEARLY = 1.05


@dataclass(frozen=True)
class Links:
    """The sampled relationships of one type between people."""

    type: str
    people: int
    """How many of the sample have one that leaves them."""
    repeats: float
    """The share that join a pair which another joins already."""
    columns: list[Column]


@dataclass(frozen=True)
class Attachment:
    """A kind of node that people are joined to, directly or through one other."""

    type: str
    label: str
    path: str
    """The pattern between the person and the node."""
    direct: bool
    single: bool
    """Whether people have one at most, with few exceptions."""
    shared: bool
    properties: list[Column]
    """Of some of the nodes `x`."""

    @property
    def outgoing(self) -> bool:
        return self.path.endswith(">")

    def read(self, value: str) -> str:
        """Return the person's value, and of several the lowest, so that it is always the same."""
        match = f"MATCH (p){self.path}(x:{quoted(self.label)})"
        return f"head(COLLECT {{ {match} RETURN {value} AS value ORDER BY value }})"

    @property
    def identity(self) -> str:
        """What tells one node from another: its key, or failing that its name."""
        unique = [c for c in self.properties if len(c.counts) == len(c.values)]
        for wanted in ({"id", "uuid", "key", "slug", "code"}, {"name", "value", "title"}):
            if named := [column for column in unique if column.words & wanted]:
                return named[0].expression
        return "elementId(x)"


class Sample:
    def __init__(self, database: Database, label: str, names: Names) -> None:
        self.label, self._database = label, database
        self._types = sorted(set(names.types).difference(OUR_TYPES))
        self.total: int = self._read("count", counts="count(p)")[0][0]
        self.people: list[str] = self._read("people", {"share": PEOPLE / self.total})[0][0]

    @property
    def is_everyone(self) -> bool:
        return self.total <= PEOPLE

    def count(self, *aggregates: str) -> list[int]:
        """Return aggregates over everyone."""
        if not aggregates:
            return []
        return list(self._read("count", counts=f"[{', '.join(aggregates)}]")[0][0])

    def distinct(self, name: str) -> list[Any]:
        """Return the values of a property, from everyone."""
        places = {"label": quoted(self.label), "value": f"a.{quoted(name)}", "filter": "true"}
        text = statement("catalog/distinct_values", None, **places)
        return self._database.value(text, most=MOST_VALUES)

    def values(self, expression: str, people: Sequence[str] | None = None) -> list[Any]:
        nodes = self.people if people is None else people

        def read(rows: slice) -> list[Any]:
            return self._read("values", {"people": nodes[rows]}, expression=expression)[0][0]

        found = dict(row for rows in Batches(_BATCH).over(len(nodes), read) for row in rows)
        return [found[node] for node in nodes]

    def own_columns(self) -> list[Column]:
        """Return people's properties, their other labels, and the items of their short lists."""
        rows = self.values(_properties("p"))
        labels = [held or [] for held in self.values("labels(p)")]
        names = {name for held in labels for name in held}
        rare = {}
        if not self.is_everyone:
            known = {"properties": _names(rows), "labels": list(names)}
            for name, is_label, values in self._read("rare_on_people", known):
                if is_label:
                    names.add(name)
                else:
                    rare[name] = values
        columns = _columns("p", rows, rare)
        items = [item for column in columns for item in _items(column)]
        for name in sorted(filter(is_spliceable, names - {self.label})):
            held = [name in own for own in labels]
            columns.append(Column(name, f"p:{quoted(name)}", held, [True], "label"))
        return columns + items

    def attached_columns(self, attachment: Attachment) -> list[Column]:
        """Return the properties of a node of one's own, or which shared node a person has."""
        named = words(attachment.label)
        wanted = {}
        if named & (TENANT | COMMUNITY | ORGANIZATION - FILLER) or (
            attachment.shared and attachment.single
        ):
            wanted = {attachment.label: attachment.identity}
            # A node that stands for a value, such as a status, is known by its name.
            wanted |= {
                f"{attachment.label} {column.name}": column.expression
                for column in attachment.properties
                if column.words <= words("name value") and column.expression != attachment.identity
            }
        elif attachment.single and named <= ABOUT_ONESELF:
            wanted = {column.name: column.expression for column in attachment.properties}
        expressions = {name: attachment.read(value) for name, value in wanted.items()}
        return [
            Column(name, expression, self.values(expression), source="node")
            for name, expression in expressions.items()
        ]

    def attachments(self, between_people: Iterable[str]) -> list[Attachment]:
        found = list(self._step(self.label, "", set(between_people)))
        for near in [a for a in found if a.shared and a.outgoing]:
            further = self._step(near.label, f"{near.path}(:{quoted(near.label)})", {near.type})
            found += [far for far in further if far.shared and far.single]
        return found

    def links(self, name: str) -> Links:
        given = {"people": self.people, "most": _LINKS_EACH}
        ((people, links, pairs, rows),) = self._read(
            "links", given, type=quoted(name), properties=_properties("r")
        )
        rare = self._read("rare_on_links", given | {"properties": _names(rows)}, type=quoted(name))
        columns = _columns("r", rows, {row[0]: row[1] for row in rare})
        return Links(name, people, 1 - pairs / links if links else 0, columns)

    def linked_pairs(self, name: str, condition: str) -> list[list[str]]:
        people = self.people[:: 1 + len(self.people) // _PAIRS]
        given = {"people": people, "most": _LINKS_EACH, "each": _PAIRS // len(people)}
        return self._read("neighbors", given, type=quoted(name), condition=condition)[0][0]

    def _step(self, label: str, path: str, skipped: set[str]) -> Iterator[Attachment]:
        for name in (name for name in self._types if name not in skipped):
            leaving, arriving = self._read("ends", label=quoted(label), type=quoted(name))[0]
            steps = [f"-[:{quoted(name)}]->"] * bool(leaving)
            steps += [f"<-[:{quoted(name)}]-"] * bool(arriving and not path)
            for step in steps:
                for row in self._read("paths", {"people": self.people}, path=path + step):
                    if is_spliceable(row["label"]):
                        yield Attachment(
                            name,
                            row["label"],
                            path + step,
                            direct=not path,
                            single=row["pairs"] <= _NEARLY * row["people"],
                            shared=row["pairs"] > _NEARLY * row["nodes"],
                            properties=_columns(
                                "x", self.values(_properties("p"), row["examples"]), {}
                            ),
                        )

    def _read(self, name: str, given: dict[str, Any] | None = None, **places: str) -> list[Any]:
        text = statement(f"sample/{name}", None, **{"label": quoted(self.label), **places})
        return self._database.read(text, **(given or {}))


def _properties(of: str) -> str:
    return statement("sample/properties", of=of)


def _names(rows: list[Any]) -> list[str]:
    return list({name for row in rows for name, _ in row or ()})


def _columns(of: str, rows: list[Any], rare: dict[str, list[Any]]) -> list[Column]:
    values: dict[str, list[Any]] = defaultdict(lambda: [None] * len(rows))
    for at, row in enumerate(rows):
        for name, value in row or ():
            values[name][at] = value
    return [
        Column(name, f"{of}.{quoted(name)}", values[name], rare.get(name, []))
        for name in sorted({*values, *rare})
        if is_spliceable(name) and not name.startswith("unbubble.")
    ]


def _items(column: Column) -> Iterator[Column]:
    lists = [value for value in column.seen if isinstance(value, list)]
    items = {item for value in lists for item in value if isinstance(item, str)}
    for item in sorted(filter(is_spliceable, items)) if len(items) <= FEW_VALUES else ():
        held = [isinstance(value, list) and item in value for value in column.values]
        test = f"coalesce({literal(item)} IN {column.expression}, false)"
        yield Column(f"{column.name} {item}", test, held, [True], "item")
