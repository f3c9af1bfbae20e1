"""What the application reported as seen: an (:UnbubbleSeen) for each person, linked to nothing.

The pack's `seen` appends to its `others` and `days`. A run moves those into its `memory`, which is
packed bytes, and adds them to the tally on the job's (:UnbubbleRotation) in the same transaction.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain, repeat
from typing import Any, NamedTuple

import numpy as np

from unbubble.algorithms.lists.fatigue import SHAPE, tally_of
from unbubble.algorithms.lists.impressions import ENTRY, FACTS, Events, Impressions
from unbubble.connector.neo4j import publisher
from unbubble.connector.neo4j.batches import Batches
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.cypher import statement
from unbubble.graph import Edges, Graph
from unbubble.settings.config import Job

PEOPLE_PER_PAGE = 5_000
_STORED = np.dtype([("other", "<u8"), *FACTS])


@dataclass(frozen=True, eq=False, repr=False)
class People:
    """How a graph's people are named in reports, and in memories."""

    graph: Graph

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return {_text(key): at for at, key in enumerate(self.graph.keys.tolist())}

    @cached_property
    def hashes(self) -> np.ndarray:
        """An integer key stands for itself, even where a graph has strings too."""
        keys, hashes = self.graph.keys, self.graph.key_hashes.copy()
        if keys.dtype == object:
            integers = [key for key in keys if isinstance(key, int)]
            hashes[: len(integers)] = np.array(integers, np.int64).view(np.uint64)
        return hashes

    @cached_property
    def _by_hash(self) -> tuple[np.ndarray, np.ndarray]:
        return np.unique(self.hashes, return_index=True)

    def named(self, texts: Sequence[str]) -> np.ndarray:
        """Return their positions, with -1 for those who are not in the graph."""
        return np.fromiter(map(self._by_text.get, texts, repeat(-1)), np.int32, len(texts))

    def hashed(self, hashes: np.ndarray) -> np.ndarray:
        known, positions = self._by_hash
        places = np.searchsorted(known, hashes) % len(known)
        return np.where(known[places] == hashes, positions[places], -1)


class Page(NamedTuple):
    """Some people's nodes as they were read, less anyone who is not in the graph."""

    names: np.ndarray
    people: np.ndarray
    """Whose each node is, or -1."""
    remembered: np.ndarray
    reported: np.ndarray
    """With `remembered`, how many entries and reports each node held."""
    impressions: Impressions
    reports: Edges
    """With their days as times."""


def read_tally(database: Database, name: str) -> np.ndarray:
    stored = database.value(statement("seen/tally"), job=name)
    return np.reshape(stored, SHAPE) if stored else np.zeros(SHAPE, int)


def read_pages(database: Database, name: str, people: People) -> Iterator[Page]:
    batches, first = Batches(PEOPLE_PER_PAGE), f"{name}."
    # The slash comes next after the dot.
    while rows := batches.run(partial(_rows, database, first, f"{name}/")):
        yield _page(rows, people)
        first = f"{rows[-1][0]}\0"


def read_person(database: Database, name: str, people: People, key: int | str) -> Page | None:
    node = f"{name}.{_text(key)}"
    return _page(rows, people) if (rows := _rows(database, node, node, 1)) else None


def accept_reports(lease: Lease) -> None:
    lease.write(statement("seen/open"), tally=np.zeros(SHAPE, int).ravel().tolist())


def save_page(
    lease: Lease, job: Job, people: People, page: Page, now: Impressions, events: Events
) -> None:
    """Store the memories that have changed, and delete those of people who have left."""
    stored = np.empty(len(now.entries), _STORED)
    stored["other"] = people.hashes[now.entries["other"]]
    for field, _ in FACTS:
        stored[field] = now.entries[field]
    starts, ends = (np.searchsorted(now.pairs.sources, page.people + x) for x in (0, 1))
    changed = (page.reported > 0) | (ends - starts != page.remembered)
    changed = np.flatnonzero((changed | np.isin(page.people, events.people)) & (page.people >= 0))

    def save(part: slice) -> int:
        rows = changed[part]
        cells = events.cells[np.isin(events.people, page.people[rows])]
        return lease.write(
            statement("seen/save"),
            names=page.names[rows].tolist(),
            memories=[stored[starts[row] : ends[row]].tobytes() for row in rows],
            reports=page.reported[rows].tolist(),
            tally=tally_of(cells).ravel().tolist(),
        )

    # As many people at a time as when their lists are written: their next report waits for this.
    batches = Batches(publisher.RELATIONSHIPS_PER_BATCH // job.top_k)
    sum(batches.over(len(changed), save))
    # Some of them may instead have joined since the graph was read.
    absent = page.names[page.people < 0].tolist()
    text = statement("seen/delete", unwanted=statement("seen/has_left", job))
    sum(batches.over(len(absent), lambda rows: lease.write(text, owners=absent[rows])))


def forget_leavers(lease: Lease, job: Job) -> int:
    return _delete(lease, statement("seen/has_left", job))


def forget_everyone(lease: Lease) -> int:
    return _delete(lease, "true")


def _delete(lease: Lease, unwanted: str) -> int:
    find, delete = (statement(f"seen/{name}", unwanted=unwanted) for name in ("owners", "delete"))
    return publisher.sweep(lease, find, delete)


def _text(key: int | str) -> str:
    return f"'{key}" if isinstance(key, str) else str(key)


def _rows(database: Database, first: str, last: str, size: int) -> list[list[Any]]:
    return database.value(statement("seen/page"), first=first, last=last, size=size)


def _page(rows: list[list[Any]], people: People) -> Page:
    names, memories, others, days = zip(*rows, strict=True)
    owners = people.named([name.partition(".")[2] for name in names])
    remembered = np.array([len(memory or b"") // _STORED.itemsize for memory in memories])
    stored = np.frombuffer(b"".join(filter(None, memories)), _STORED)
    entries = np.empty(len(stored), ENTRY)
    entries["person"], entries["other"] = owners.repeat(remembered), people.hashed(stored["other"])
    for field, _ in FACTS:
        entries[field] = stored[field]
    reported = np.array(list(map(len, others)))
    ends = owners.repeat(reported), people.named(list(chain(*others)))
    reports = Edges(*ends, times=np.fromiter(chain(*days), int))
    return Page(
        np.array(names, object),
        owners,
        remembered,
        reported,
        Impressions.of(entries[np.minimum(entries["person"], entries["other"]) >= 0]),
        reports.take(np.minimum(*ends) >= 0),
    )
