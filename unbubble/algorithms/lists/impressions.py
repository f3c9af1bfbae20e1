"""Remember whom each person was shown, and discount those whom they ignored.

    weight = discount ** impressions

A visit is one day's reports for a person. From its first impression a pair has a turn of six
visits. Then it rests, however likely it is, so that neither a few very likely people nor many tied
ones can hold a list. It is forgotten, and so back at its full score, at the first visit that comes
`REST_DAYS` after its last impression. Only a person's own visits move their clock, so their weights
stay as they are while nothing is reported.
"""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.lists.discounts import RESTING
from unbubble.algorithms.lists.fatigue import cells_of
from unbubble.graph import Edges, Graph

TURN, REST_DAYS = 6, 14
FACTS = [("count", "u1"), ("visits", "u1"), ("day", "<u2"), ("stratum", "u1"), ("taken", "?")]
"""Impressions; visits since the first; the day and stratum of the last; and whether it linked."""
ENTRY = np.dtype([("person", "i4"), ("other", "i4"), *FACTS])
_MOST_COUNTED = 100
_LISTS_KEPT, _FEWEST_KEPT = 20, 200


class Events(NamedTuple):
    """Impressions and acceptances, each with its person and its cell of a fatigue tally."""

    people: np.ndarray
    cells: np.ndarray


class Impressions(NamedTuple):
    entries: np.ndarray = np.empty(0, ENTRY)
    """One `ENTRY` for each pair, by person and then by other."""

    @classmethod
    def of(cls, entries: np.ndarray) -> "Impressions":
        return cls(entries[np.argsort(_codes(entries), kind="stable")])

    @property
    def pairs(self) -> Edges:
        return Edges(self.entries["person"].copy(), self.entries["other"].copy())

    def shown(self, pairs: Edges, strata: np.ndarray, day: int) -> tuple["Impressions", Events]:
        """Add a visit by each source of these pairs."""
        new = np.zeros(pairs.size, ENTRY)
        new["person"], new["other"] = pairs[:2]
        both = np.concatenate([self.entries, new])
        _, first, place = np.unique(_codes(both), return_index=True, return_inverse=True)
        entries, seen = both[first], place[len(self.entries) :]
        untaken = ~entries["taken"][seen]
        entries["stratum"][seen[untaken]] = strata[untaken]
        seen = np.unique(seen[untaken])
        events = _events(entries[seen], taken=False)
        visited = np.isin(entries["person"], pairs.sources)
        for counter, rows in ((entries["count"], seen), (entries["visits"], visited)):
            counter[rows] = np.minimum(counter[rows] + 1, _MOST_COUNTED)
        entries["day"][seen] = day
        rested = visited & (day - entries["day"].astype(int) >= REST_DAYS)
        return Impressions(entries[~rested]), events

    def answered(self, graph: Graph) -> tuple["Impressions", Events]:
        """Credit each pair that has become a link to its last impression, once."""
        entries = self.entries.copy()
        taken = graph.outgoing.contains(*self.pairs[:2]) & ~entries["taken"]
        entries["taken"] |= taken
        return Impressions(entries), _events(entries[taken], taken=True)

    def bounded(self, k: int) -> "Impressions":
        """Keep, for each person with lists of k, only the pairs that were seen last."""
        entries, most = self.entries, max(_LISTS_KEPT * k, _FEWEST_KEPT)
        people = entries["person"]
        if np.bincount(people).max(initial=0) <= most:
            return self
        order = np.lexsort((-entries["count"].astype(int), -entries["day"].astype(int), people))
        places = np.arange(len(people)) - np.searchsorted(people, people)
        return Impressions(entries[np.sort(order[places < most])])

    def discounts(self, discount: float) -> Edges:
        """Return the pairs that were not taken, with their weights."""
        ignored = Impressions(self.entries[~self.entries["taken"]])
        weights = discount ** ignored.entries["count"].astype(float)
        weights[ignored.entries["visits"] >= TURN] *= RESTING
        return ignored.pairs._replace(weights=weights)


def _codes(entries: np.ndarray) -> np.ndarray:
    return entries["person"].astype(np.int64) << 32 | entries["other"]


def _events(entries: np.ndarray, *, taken: bool) -> Events:
    earlier = entries["count"].astype(int) - taken
    return Events(entries["person"], cells_of(entries["stratum"], earlier, taken=taken))
