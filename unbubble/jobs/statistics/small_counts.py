"""The one rule for small counts, in run records, audits and reports.

No count of under 10 people is shown, and none follows from the others by subtraction: so few people
are counted with a larger set, in every total. No figure rests on under 5 pairs.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from unbubble.graph import Edges
from unbubble.graph.attribute import UNKNOWN, Attribute
from unbubble.graph.tables import tally

FEWEST_PEOPLE = 10
FEWEST_PAIRS = 5
MOST_GROUPS = 20
OTHERS, UNDECLARED = "(smaller groups)", "(undeclared)"
_ROUNDED = 0.01


def enough(pairs: Any) -> Any:
    """Say whether a figure that rests on so many pairs may be shown. It takes arrays too."""
    return pairs >= FEWEST_PAIRS


def few(people: float) -> bool:
    """Say whether there are some people, and few enough to be picked out."""
    return 0 < people < FEWEST_PEOPLE


def head_count(people: int, among: int) -> int | None:
    """Return how many of some people are so. None is a few, and all but a few count as all.

    >>> [head_count(people, 100) for people in (0, 3, 50, 97)]
    [0, None, 50, 100]
    """
    return None if few(people) else among if few(among - people) else people


def name_values(holders: dict[str, int]) -> str:
    """Name the values that enough people hold, and only count the others.

    >>> name_values({"Rather not say": 10, "not saying, ask my wife": 1})
    "'Rather not say', 1 held by too few people to show"
    """
    shown = [repr(value) for value, people in holders.items() if not few(people)]
    if rare := len(holders) - len(shown):
        shown.append(f"{rare} held by too few people to show")
    return ", ".join(shown)


class Coverage(NamedTuple):
    """Numbers of people. None stands for a few."""

    declared: int
    declined: int | None
    inferred: int | None


@dataclass(frozen=True, eq=False)
class ReportedGroups:
    """The sets of people that may be named. Everyone is in one, unless there are none."""

    names: list[str]
    codes: np.ndarray
    """Each person's place in `names`."""
    groups: int
    """How many of `names`, from the first, are named for a group."""
    undeclared: int
    """How many people are counted as undeclared."""
    places: np.ndarray
    """Each person's true group among those named, with one more, last, for all the others."""

    @classmethod
    def of(cls, attribute: Attribute) -> Self:
        bands, names = attribute.bands
        sizes = np.bincount(bands + 1, minlength=len(names) + 1)[1:]
        largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
        named = np.sort(largest[sizes[largest] >= FEWEST_PEOPLE])
        if all(names[g].isdecimal() for g in named):
            named = named[np.argsort([float(names[g]) for g in named], kind="stable")]
        groups, labels = len(named), [*(names[g] for g in named), OTHERS, UNDECLARED]
        place = np.append(np.full(len(names), groups), groups + 1).astype(np.int32)
        place[named] = np.arange(groups)
        codes = place[bands]
        places = np.where(attribute.known, codes, UNKNOWN)

        def counts() -> np.ndarray:
            return np.bincount(codes, minlength=len(labels))

        if few(counts()[groups]):
            codes[codes == groups] = groups + 1
        if few(counts()[-1]):
            host = groups if counts()[groups] or not groups else int(counts().argmax())
            codes[codes == groups + 1] = host
            if counts()[host] == len(codes):
                return cls([], np.zeros_like(codes), 0, 0, places)
            if host < groups:
                labels[host] += " and a few others"
        used = np.flatnonzero(counts())
        final = np.searchsorted(used, codes).astype(np.int32)
        return cls([labels[at] for at in used], final, groups, int(counts()[-1]), places)

    def coverage(self, attribute: Attribute) -> Coverage:
        """Count who declared, declined and was inferred, in agreement with these sets."""
        declined = int(attribute.declined.sum())
        inferred = int(attribute.placed.sum() - attribute.known.sum())
        parts = [declined, inferred, max(self.undeclared - declined - inferred, 0)]
        shown = [None if few(part) else part for part in parts]
        if shown[largest := parts.index(max(parts))]:
            shown[largest] = max(parts) + sum(filter(few, parts))
        return Coverage(len(self.codes) - self.undeclared, *shown[:2])

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes)[: len(self.names)]

    def total(self, amounts: np.ndarray) -> np.ndarray:
        """Sum an amount for each person over each set."""
        return np.bincount(self.codes, amounts, len(self.names) + 1)[:-1]

    def pooled(self, attribute: Attribute) -> Attribute:
        """Return the attribute with its small groups as one. It is for ratios, not head counts."""
        groups = tuple(range(self.places.max() + 1))
        return Attribute(attribute.name, groups, self.places, attribute.declined)

    def count(self, pairs: Edges, *, both_ways: bool = False) -> np.ndarray:
        """Count the pairs from each set (rows) to each, or with `both_ways` between the two."""
        size = len(self.names) + 1
        flat = self.codes[pairs.sources] * size + self.codes[pairs.targets]
        counts = tally(flat, size**2).reshape(size, size)[:-1, :-1]
        return counts + counts.T - np.diag(counts.diagonal()) if both_ways else counts

    def mixing(self, pairs: Edges, *, both_ways: bool = False) -> list[list[float | None]]:
        """Return the share of each set's pairs that end in each set; None for a small count."""
        counts = self.count(pairs, both_ways=both_ways)
        ends = counts + np.diag(counts.diagonal()) * both_ways
        return list(map(_shares, ends, enough(counts)))


def _shares(counts: np.ndarray, shown: np.ndarray) -> list[float | None]:
    """Return shares of the whole row, such that a few withheld pairs do not follow from the rest.

    A long row is rounded to hide them, and a short one has its smallest other cell withheld too.
    """
    shares = counts / max(total := counts.sum(), 1)
    if (rest := counts[~shown].sum()) and not enough(rest):
        if enough(total * _ROUNDED):
            shares = np.minimum(np.round(shares, 2), 1 - _ROUNDED)
        else:
            shown[np.where(shown, counts, total).argmin()] = False
    return [float(share) if told else None for share, told in zip(shares, shown, strict=True)]
