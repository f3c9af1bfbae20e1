"""The one rule for who may be suggested to whom."""

from typing import NamedTuple, Self

import numpy as np

from unbubble.graph.adjacency import Adjacency, has
from unbubble.runtime.kernels import in_place

NO_LIST, IN_NO_LIST = -1, -2


class Rules(NamedTuple):
    """What the application says of each person. Each is None where it says nothing."""

    partition: np.ndarray | None = None
    """int32 from 0. A pair must be in one partition: a tenant, or a tenant's minors."""
    suggestable: np.ndarray | None = None
    recipients: np.ndarray | None = None

    def take(self, people: np.ndarray) -> "Rules":
        return Rules(*(None if column is None else column[people] for column in self))

    def among(self, present: np.ndarray) -> Self:
        """Return the rules with everyone else neither suggested nor given a list."""
        suggestable, recipients = (present if x is None else x & present for x in self[1:])
        return self._replace(suggestable=suggestable, recipients=recipients)


class Allowed(NamedTuple):
    """The rule as kernels read it: v may be in u's list if sees[u] == shown[v], unless blocked."""

    sees: np.ndarray
    """The partition that each person's list comes from, or NO_LIST."""
    shown: np.ndarray
    """The partition in whose lists each person may be, or IN_NO_LIST."""
    blocked: Adjacency
    """Who is linked to each person already, or excluded."""
    restricted: bool
    """False when `sees` and `shown` are 0 for everyone, and need not be read."""

    @classmethod
    def of(cls, rules: Rules, blocked: Adjacency) -> "Allowed":
        partition, suggestable, recipients = rules
        if partition is None:
            partition = np.zeros(len(blocked.indptr) - 1, np.int32)
        sees, shown = (
            partition if mask is None else np.where(mask, partition, np.int32(otherwise))
            for mask, otherwise in ((recipients, NO_LIST), (suggestable, IN_NO_LIST))
        )
        return cls(sees, shown, blocked, any(column is not None for column in rules))

    def eligible(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Test the two people themselves, whatever lies between them."""
        return self.sees[sources] == self.shown[targets]

    def by_partition(self, order: np.ndarray) -> Adjacency:
        """Return a row for each partition: those of `order` who may be suggested, in that order."""
        people = order[self.shown[order] >= 0]
        partitions = max(self.sees.max(), self.shown.max(), 0) + 1
        starts = np.append(0, np.cumsum(np.bincount(self.shown[people], minlength=partitions)))
        return Adjacency(starts, people[np.argsort(self.shown[people], kind="stable")])


@in_place
def is_eligible(allowed: Allowed, u: int, v: int) -> bool:
    """`Allowed.eligible`, inside a kernel."""
    return not allowed.restricted or allowed.sees[u] == allowed.shown[v]


@in_place
def is_allowed(allowed: Allowed, u: int, v: int) -> bool:
    return u != v and is_eligible(allowed, u, v) and not has(allowed.blocked, u, v)
