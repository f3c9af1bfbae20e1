"""The groups that a report may name. Small ones are pooled or left out, as are small counts."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from unbubble.attribute import UNKNOWN, Attribute
from unbubble.graph import Edges

FEWEST_PEOPLE = 10
FEWEST_PAIRS = 5
MOST_GROUPS = 20
OTHERS, UNDECLARED = "(smaller groups)", "(undeclared)"


@dataclass(frozen=True, eq=False)
class Cells:
    names: list[str]
    codes: np.ndarray
    """Each person's place in `names`, or len(names) when they are in none that may be shown."""
    groups: int
    """How many of `names`, from the first, are single groups."""

    @classmethod
    def of(cls, attribute: Attribute) -> Self:
        codes, names = attribute.bands
        sizes = np.bincount(codes + 1, minlength=len(names) + 1)[1:]
        largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
        named = np.sort(largest[sizes[largest] >= FEWEST_PEOPLE])
        if all(names[g].isdecimal() for g in named):
            named = named[np.argsort([float(names[g]) for g in named], kind="stable")]
        place = np.append(np.full(len(names), len(named)), len(named) + 1)
        place[named] = np.arange(len(named))
        labels = [*(names[g] for g in named), OTHERS, UNDECLARED]
        shown = np.bincount(place[codes], minlength=len(labels)) >= FEWEST_PEOPLE
        final = np.where(shown, np.cumsum(shown) - 1, shown.sum()).astype(np.int32)
        return cls([labels[at] for at in np.flatnonzero(shown)], final[place][codes], len(named))

    def total(self, amounts: np.ndarray) -> np.ndarray:
        """Sum an amount for each person over the cells."""
        return np.bincount(self.codes, amounts, len(self.names) + 1)[:-1]

    def pooled(self, attribute: Attribute) -> Attribute:
        """Return the attribute with all groups that have no cell of their own as one, last."""
        codes = np.where(attribute.known, np.minimum(self.codes, self.groups), UNKNOWN)
        names = (*self.names[: self.groups], OTHERS)
        return Attribute(attribute.name, names, codes, attribute.declined)

    def count(self, pairs: Edges, *, both_ways: bool = False) -> np.ndarray:
        """Count the pairs from each cell (rows) to each, or with `both_ways` between the two."""
        size = len(self.names) + 1
        flat = self.codes[pairs.sources] * size + self.codes[pairs.targets]
        counts = np.bincount(flat, minlength=size**2).reshape(size, size)[:-1, :-1]
        return counts + counts.T - np.diag(counts.diagonal()) if both_ways else counts

    def mixing(self, pairs: Edges, *, both_ways: bool = False) -> list[list[float | None]]:
        """Return the share of each cell's pairs that end in each cell; None for a small count."""
        counts = self.count(pairs, both_ways=both_ways)
        # Shares are of what is shown, or a hidden count would follow from the rest of its row.
        counts[counts < FEWEST_PAIRS] = 0
        if both_ways:
            counts += np.diag(counts.diagonal())
        return [[float(n / row.sum()) if n else None for n in row] for row in counts]


def headcount(people: int) -> int | None:
    """Return a number of people, or None when they are few enough to be picked out."""
    return None if 0 < people < FEWEST_PEOPLE else people
