"""The replay protocol and its four baselines, written apart from the product's code.

Direction is ignored, and pairs are ordered by their first row. At each cut everyone gets 10
suggestions from all earlier rows, repeats included. A hit is a (person, suggestion) whose first
row comes before the next cut, between two people who both had a row already.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import polars as pl
from scipy.sparse import csr_array, diags_array

SHARES = (0.90, 0.92, 0.94, 0.96, 0.98)
K = 10
YEAR = 365.25 * 86_400
_CELLS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Past:
    """The rows before a cut, oldest first. People are numbered in the order of their keys."""

    n: int
    sources: np.ndarray
    targets: np.ndarray
    times: np.ndarray

    def matrix(self, values: np.ndarray) -> csr_array:
        """Return the sum of each pair's values, both ways."""
        one_way = csr_array((values, (self.sources, self.targets)), (self.n, self.n))
        return csr_array(one_way + one_way.T)

    @cached_property
    def links(self) -> csr_array:
        return self.matrix(np.ones(len(self.times))).sign()

    @cached_property
    def degrees(self) -> np.ndarray:
        return self.links.sum(axis=1)

    @cached_property
    def ages(self) -> np.ndarray:
        """For each row, the share of rows that are newer."""
        return 1 - np.searchsorted(self.times, self.times, "right") / len(self.times)

    @cached_property
    def activity(self) -> np.ndarray:
        return self.matrix(np.exp(-self.ages / 0.05)).sum(axis=1)

    @cached_property
    def silences(self) -> np.ndarray:
        """The time from each person's last row to the newest row of all."""
        last = np.full(self.n, -np.inf)
        for ends in (self.sources, self.targets):
            np.maximum.at(last, ends, self.times)
        return self.times[-1] - last


@dataclass(frozen=True)
class Cut:
    past: Past
    formed: csr_array
    """The pairs that count as hits, both ways."""

    @cached_property
    def people(self) -> np.ndarray:
        """Those who can get a hit. Nobody else's list needs to be made."""
        return np.flatnonzero(np.diff(self.formed.indptr)).astype(np.int32)

    def hits(self, lists: np.ndarray) -> int:
        """Count the hits in the lists of `people`. A negative entry is an empty slot."""
        place, slot = np.nonzero(lists[:, :K] >= 0)
        pairs = np.unique([self.people[place], lists[place, slot]], axis=1)
        return int(self.formed[pairs[0], pairs[1]].sum())

    def silent(self, lists: np.ndarray) -> np.ndarray:
        """Tell which suggestions to `people` name someone with no row in the last year."""
        return self.past.silences[lists[lists >= 0]] > YEAR


def cuts(folder: Path) -> Iterator[Cut]:
    rows = pl.read_csv(next(folder.glob("edges.csv*"))).sort("timestamp", maintain_order=True)
    rows = rows.filter(pl.col("source") != pl.col("target"))
    keys, ends = np.unique(rows.select("source", "target").to_numpy(), return_inverse=True)
    n, ends, times = len(keys), ends.reshape(-1, 2), rows["timestamp"].to_numpy().astype(float)
    firsts = np.sort(np.unique(ends.min(axis=1) * n + ends.max(axis=1), return_index=True)[1])
    moments, before = np.unique(times[firsts], return_index=True)
    chosen = np.unique([moments[np.abs(before / len(firsts) - s).argmin()] for s in SHARES])
    for start, stop in zip(chosen, [*chosen[1:], np.inf], strict=True):
        past = Past(n, *ends[times < start].T, times[times < start])
        new = firsts[(start <= times[firsts]) & (times[firsts] < stop)]
        new = new[(past.degrees[ends[new]] > 0).all(axis=1)]
        yield Cut(past, Past(n, *ends[new].T, times[new]).links)


def popular(past: Past, people: np.ndarray) -> np.ndarray:
    return _best(past, people, None, past.degrees)


def recently_popular(past: Past, people: np.ndarray) -> np.ndarray:
    return _best(past, people, None, past.activity)


def adamic_adar(past: Past, people: np.ndarray) -> np.ndarray:
    return _best(past, people, _two_steps(past, past.links, np.ones(past.n)), past.degrees)


def recent_adamic_adar(past: Past, people: np.ndarray) -> np.ndarray:
    strengths = past.matrix(np.exp(-past.ages / 0.3)).log1p()
    score = _two_steps(past, strengths, np.sqrt(past.activity + 0.05))
    return _best(past, people, score, past.activity)


BASELINES = {
    "popular": popular,
    "recently-popular": recently_popular,
    "adamic-adar": adamic_adar,
    "recent-adamic-adar": recent_adamic_adar,
}


def _two_steps(
    past: Past, strengths: csr_array, factors: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    onward = diags_array(1 / np.log(np.maximum(past.degrees, 2))) @ strengths @ diags_array(factors)
    return lambda people: (strengths[people] @ onward).toarray()


def _best(
    past: Past,
    people: np.ndarray,
    score: Callable[[np.ndarray], np.ndarray] | None,
    ties: np.ndarray,
) -> np.ndarray:
    """Return each person's best K strangers by score, then by `ties`, then by key."""
    order, lists = np.argsort(-ties, kind="stable"), []
    for block in np.array_split(people, 1 + len(people) * past.n // _CELLS_AT_ONCE):
        scores = score(block) if score else np.zeros((len(block), past.n))
        scores[past.links[block].nonzero()] = scores[np.arange(len(block)), block] = -1
        scores = scores.take(order, axis=1)
        best = np.empty((len(block), K), np.int64)
        for slot in range(K):
            best[:, slot] = scores.argmax(axis=1)
            scores[np.arange(len(block)), best[:, slot]] = -1
        lists.append(order[best])
    return np.concatenate(lists)
