"""The lists that earlier runs left standing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.graph import NO_EDGES, Edges


@dataclass(frozen=True, eq=False, repr=False)
class Standing:
    pairs: Edges
    """By source and then by rank. Where scores are withheld, the weights are 1 / rank."""
    columns: dict[str, np.ndarray]
    """Some of the stored properties, `rank` among them. NaN stands for an absent number."""
    gone: np.ndarray
    """For each person, how many of their suggestions name someone who is not in the graph."""
    confirmed: bool = False
    """Whether the last run found them good enough, on this very graph and with this model."""

    @classmethod
    def empty(cls, n: int) -> Self:
        ranks = np.empty(0, np.int32)
        return cls(NO_EDGES._replace(weights=np.empty(0)), {"rank": ranks}, np.zeros(n, int))

    @property
    def size(self) -> int:
        return self.pairs.size + int(self.gone.sum())

    def table(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a row of k for each person, and who has a whole list: ranks 1, 2, 3 and so on.

        The rows of the others are empty.
        """
        sources, ranks = self.pairs.sources, self.columns["rank"]
        sizes = np.bincount(sources, minlength=len(self.gone))
        places = np.arange(len(sources)) - (np.cumsum(sizes) - sizes)[sources]
        whole = (self.gone == 0) & (sizes <= k)
        whole[sources[ranks != places + 1]] = False
        targets, rows = np.full((len(sizes), k), NOBODY, np.int32), whole[sources]
        targets[sources[rows], places[rows]] = self.pairs.targets[rows]
        return targets, whole
