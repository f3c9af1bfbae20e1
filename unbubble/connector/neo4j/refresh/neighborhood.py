"""Read the graph around one person, a few people at a time, and never all of a hub's links."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from unbubble.connector.builder import Schema, Tables, concatenated
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.inferred import stored_names
from unbubble.connector.neo4j.rows import Numbering, Rows, numbered, numbering
from unbubble.cypher import any_of, quoted, rule, statement
from unbubble.cypher.expressions import passes, value
from unbubble.graph import Edges
from unbubble.settings.config import Job

Key = int | str
# Of each kind and each way. This is above the size from which predictors take someone for a hub.
MOST_OF_A_PERSON = 2_500
_MOST_THINGS, _MOST_MEMBERS = 128, 256
_FIRST_PAGE, _LARGEST_PAGE = 64, 512
_KEYLESS = -1


class Neighborhood:
    """What has been read so far. People are numbered as they are met, and the first is 0."""

    def __init__(self, database: Database, name: str, job: Job, person: Key) -> None:
        self.database, self.name, self.job, self.person = database, name, job, person
        self.size = 0
        """How many relationships have been read."""
        self.values: dict[int, dict[Any, Any]] = {}
        """The columns of each person whose relationships have been read."""
        self._numbers, self._asked = numbering(), set[int]()
        self._numbers[None] = _KEYLESS
        self.numbered([person])
        self._links = self._between_people(job.relationships)
        self._signals = {kind: self._between_people([kind]) for kind in job.signals}
        self._memberships = {
            kind: self._to_things(kind, "elementId(b)") for kind in job.memberships
        }
        self._columns: dict[Any, str] = {
            column: value(job, column, "a") for column in Schema.of(job).person_columns
        }
        for attribute in job.protected if job.store_inferred else ():
            for part, stored in stored_names(name, attribute).items():
                self._columns[attribute, part] = f"a.{stored}"
        self._pairs = [self._links, *self._signals.values()]
        self._kinds = [*(x for pair in self._pairs for x in pair), *self._memberships.values()]
        fields = [*(rows.pattern for rows in self._kinds), *self._columns.values()]
        self._text = statement("refresh/people", job, fields=",\n  ".join(fields))
        for rows in self._kinds:
            rows.add(np.empty(0, np.int32), [])

    @property
    def keys(self) -> list[Any]:
        return list(self._numbers)[1:]

    def numbered(self, keys: Sequence[Any]) -> np.ndarray:
        return numbered(self._numbers, keys)

    def read(self, people: Iterable[int], budget: float) -> None:
        """Read people in order, until about `budget` more relationships have come."""
        waiting = [at for at in dict.fromkeys(map(int, people)) if at not in self._asked]
        keys, stop, largest = self.keys, self.size + budget, _FIRST_PAGE
        each = (self.size + 1) / (len(self.values) + 1)
        while waiting and self.size < stop:
            count, before = int(min((stop - self.size) / each + 1, largest)), self.size
            page, waiting = waiting[:count], waiting[count:]
            self._asked.update(page)
            self._add(self.database.value(self._text, people=[keys[at] for at in page]))
            each, largest = (self.size - before + 1) / len(page), min(4 * count, _LARGEST_PAGE)

    def steps(self) -> Edges:
        """Return each link and signal that was read, from the person who listed it."""
        pages = (page for pair in self._pairs for rows in pair for page in rows.pages)
        steps = concatenated(Edges(*page[:2]) for page in pages)
        return steps.take(steps.targets != _KEYLESS)

    def fellows(self) -> list[np.ndarray]:
        """Return some members of each thing that the person is a member of."""
        things = []
        for kind in self.job.memberships:
            members = self._row("-", [kind], rule.member(self.job, "b"), self._key, _MOST_MEMBERS)
            own = self._row("-", [kind], f"NOT b:{quoted(self.job.label)}", "b", _MOST_THINGS)
            text = statement("refresh/fellows", self.job, things=own, members=members)
            things += self.database.value(text, person=self.person)
        return [members[members != _KEYLESS] for members in map(self.numbered, things)]

    def available(self, keys: Sequence[Key], most: int, cap: int) -> np.ndarray:
        """Return the first of these people whom the rules and the cap let the list name."""
        others = [key for key in dict.fromkeys(keys) if key != self.person]
        text = statement("refresh/available", self.job, may_name=may_name(self.job))
        asked = {"job": self.name, "person": self.person, "targets": others}
        rows = self.database.value(text, most=most, cap=cap, **asked)
        return self.numbered([others[at] for at in rows or ()])

    def tables(self) -> Tables:
        """Return all that was read. Those who were only met have no values, and only some links."""
        keys = self.keys
        people: dict[Any, list[Any]] = {column: [None] * len(keys) for column in self._columns}
        for at, values in self.values.items():
            for column, found in values.items():
                people[column][at] = found
        memberships = {kind: concatenated(rows.pages) for kind, rows in self._memberships.items()}
        signals = {kind: _both_ways(*pair) for kind, pair in self._signals.items()}
        return Tables(
            keys, people, _both_ways(*self._links), signals=signals, memberships=memberships
        )

    @property
    def _key(self) -> str:
        return f"b.{quoted(self.job.key)}"

    def _add(self, page: list[list[Any]]) -> None:
        if not page:
            return
        met, *columns = zip(*page, strict=True)
        people = self.numbered(met)
        for rows, column in zip(self._kinds, columns, strict=False):
            rows.add(people, column)
            self.size += rows.pages[-1].size
        for at, row in zip(people.tolist(), page, strict=True):
            self.values[at] = dict(zip(self._columns, row[1 + len(self._kinds) :], strict=True))

    def _between_people(self, types: list[str]) -> tuple[Rows, Rows]:
        test = rule.member(self.job, "b")
        out, into = (self._rows(way, types, test, self._key, self._numbers) for way in ("->", "<-"))
        return out, into

    def _to_things(self, kind: str, end: str) -> Rows:
        return self._rows("-", [kind], f"NOT b:{quoted(self.job.label)}", end, numbering())

    def _rows(self, way: str, types: list[str], test: str, end: str, numbers: Numbering) -> Rows:
        rows = Rows("", end, numbers, self.job.weight, self.job.time)
        rows.pattern = self._row(way, types, test, rows.entry(), MOST_OF_A_PERSON)
        return rows

    def _row(self, way: str, types: list[str], test: str, entry: str, most: int) -> str:
        left, right = "<" * (way == "<-"), ">" * (way == "->")
        return statement(
            "refresh/row",
            pattern=f"(a){left}-[link:{any_of(types)}]-{right}(b)",
            most=str(most),
            test=" AND ".join(filter(None, (test, passes(self.job, types, "link")))),
            entry=entry,
        )


def may_name(job: Job) -> str:
    return statement("refresh/may_name", job, allowed=rule.allowed(job, "a", "b"))


def _both_ways(out: Rows, into: Rows) -> Edges:
    """Return each relationship once, although both of its ends may have listed it."""
    started, received = concatenated(out.pages), concatenated(into.pages).reversed()
    known, codes = (x.sources.astype(np.int64) << 32 | x.targets for x in (started, received))
    rows = concatenated([started, received.take(~np.isin(codes, known))])
    return rows.take((np.minimum(*rows[:2]) != _KEYLESS) & (rows.sources != rows.targets))
