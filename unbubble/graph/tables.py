"""Work on columns with a row for each link or suggestion, without wide copies of them."""

from collections import UserDict
from dataclasses import dataclass

import numpy as np

_AT_ONCE = 1 << 21


@dataclass(frozen=True, eq=False)
class Coded:
    """The column values[codes], where the codes take less room than the values would."""

    values: np.ndarray
    codes: np.ndarray

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self.values[self.codes[rows]]


class Table(UserDict):
    """Arrays by name. A `Coded` column stays so in `data` until it is asked for.

    >>> table = Table(word=Coded(np.array(["no", "yes"]), np.array([1, 1, 0])))
    >>> table.data["word"][:1].tolist(), table["word"].tolist()
    (['yes'], ['yes', 'yes', 'no'])
    """

    def __getitem__(self, name: str) -> np.ndarray:
        if isinstance(column := self.data[name], Coded):
            self.data[name] = column[:]
        return self.data[name]


def tally(people: np.ndarray, n: int, weights: np.ndarray | None = None) -> np.ndarray:
    """Do as `np.bincount`, which would first copy all of its input into 64 bits.

    >>> tally(np.array([2, 0, 2]), 4).tolist()
    [1, 0, 2, 0]
    """
    step = max(_AT_ONCE, n)
    parts = (slice(start, start + step) for start in range(0, max(len(people), 1), step))
    counts = (np.bincount(people[p], None if weights is None else weights[p], n) for p in parts)
    return sum(counts, next(counts))
