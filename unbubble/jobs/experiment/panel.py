"""The people whom an experiment follows, and which of their links formed while it did.

A person is followed from the first run that finds them a recipient, whatever becomes of them:
lists may be why someone stays, so to drop those who leave would bias the arms. Each link is
remembered as 4 bytes of a keyed hash, so nothing needs times, and no key or value is stored.
"""

import io
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from unbubble.graph import Edges, Graph
from unbubble.jobs.experiment.assignment import Shares

MOST_BYTES = 16_000_000
"""Beyond this, only a random part of the larger arms is followed."""
_PERSON_BYTES, _LINK_BYTES = 13, 4
# The two lowest bits of a link: it was there from the start, has been reported, or has yet to be.
OLD, REPORTED, RECENT = range(3)
_AGE, _OTHER = 3, 0xFFFFFFFC


class Gains(NamedTuple):
    """The links that some people gained in a period."""

    arms: np.ndarray
    counts: np.ndarray
    """Each person's new links, those that have since ended included."""
    links: Edges
    """Those still in the graph, from that person to the other, once for each who gained it."""
    owners: np.ndarray
    """The place in `arms` and `counts` of each link's source."""


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    people: np.ndarray = field(default_factory=partial(np.empty, 0, np.uint64))
    """Their keyed hashes, sorted."""
    present: np.ndarray = field(default_factory=partial(np.empty, 0, bool))
    """Who was in the graph when it was last read."""
    sizes: np.ndarray = field(default_factory=partial(np.empty, 0, np.int32))
    links: np.ndarray = field(default_factory=partial(np.empty, 0, np.uint32))
    """Every link that each person has had, in sorted rows of `sizes`."""
    limit: float = 1.0
    """People are followed whose place in their arm is below this. It only ever falls."""

    def to_bytes(self) -> bytes:
        np.savez(file := io.BytesIO(), **vars(self))
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        stored = np.load(io.BytesIO(content))
        return cls(*(stored[one.name][()] for one in fields(cls)))

    def reported(self) -> Self:
        return replace(self, links=self.links - (self.links & _AGE == RECENT))

    def advanced(
        self, graph: Graph, hashes: np.ndarray, shares: Shares
    ) -> tuple["Panel", Gains, Gains]:
        """Return the panel with today's graph, its gains since the last report, and all of them."""
        degrees = np.diff(graph.outgoing.indptr)
        people, limit = self._followed(graph, hashes, degrees, shares)
        row_of, before = _places(people, hashes), _places(self.people, people)
        followed = row_of >= 0
        links = Edges(
            np.repeat(np.flatnonzero(followed), degrees[followed]),
            graph.outgoing.indices[np.repeat(followed, degrees)],
        )
        owners = row_of[links.sources]
        today = owners << 32 | (hashes[links.targets] & _OTHER).astype(np.int64)
        known = np.repeat(_places(people, self.people), self.sizes) << 32 | self.links
        known = known[known >= 0]
        found = _places(known & ~_AGE, today)
        ages = np.where(before[owners] >= 0, RECENT, OLD)
        ages[found >= 0] = known[found[found >= 0]] & _AGE
        ever = np.sort(np.append(known, (today | ages)[found < 0]))

        def gains(among: np.ndarray, youngest: int) -> Gains:
            counts = np.bincount(ever[ever & _AGE >= youngest] >> 32, minlength=len(people))
            new, rows = (ages >= youngest) & among[owners], np.cumsum(among) - 1
            arms = shares.arms(people[among])
            return Gains(arms, counts[among], links.take(new), rows[owners[new]])

        sizes = np.bincount(ever >> 32, minlength=len(people)).astype(np.int32)
        panel = Panel(people, np.isin(people, hashes), sizes, ever.astype(np.uint32), limit)
        was_present = np.append(self.present, False)[before]
        return panel, gains(was_present, RECENT), gains(before >= 0, REPORTED)

    def _followed(
        self, graph: Graph, hashes: np.ndarray, degrees: np.ndarray, shares: Shares
    ) -> tuple[np.ndarray, float]:
        """Return whom there is room to follow, old and new, and the limit that picks them."""
        joining = slice(None) if graph.rules.recipients is None else graph.rules.recipients
        people, rows = np.unique(np.append(self.people, hashes[joining]), return_inverse=True)
        sizes = np.zeros(len(people), np.int64)
        np.maximum.at(sizes, rows, np.append(self.sizes, degrees[joining]))
        places = shares.places(people)
        order = np.argsort(places)
        over = np.cumsum(_PERSON_BYTES + _LINK_BYTES * sizes[order]) > MOST_BYTES
        limit = float(places[order[over]].min(initial=self.limit))
        return people[places < limit], limit


def _places(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return where each value is in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(values), -1, np.int64)
    places = np.searchsorted(ordered, values).clip(max=len(ordered) - 1)
    return np.where(ordered[places] == values, places, -1)
