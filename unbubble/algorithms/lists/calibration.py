"""Turn a predictor's raw score into the chance that the link forms, without changing any order.

Candidates are put in bins that hold equally many true links, neighbouring bins are merged until
their rates increase, and the map joins them with straight lines. It starts just above zero at a
raw score of 0 and approaches, but never reaches, a ceiling past the last bin.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from unbubble.algorithms.arrays import StoredArray

_MOST_BINS = 24
_LINKS_PER_BIN = 40


@dataclass(frozen=True)
class Calibration:
    raw: StoredArray
    chance: StoredArray

    @classmethod
    def fit(cls, raw: np.ndarray, formed: np.ndarray) -> Self:
        """Fit to raw scores >= 0 and whether each of those pairs was a link.

        >>> calibrate = Calibration.fit(np.array([1.0, 2, 3, 4]), np.array([0, 0, 1, 0], bool))
        >>> bool(np.all(np.diff(calibrate(np.array([0, 0.5, 3, 50, 51]))) > 0))
        True
        """
        if not (raw > 0).any():
            return cls(np.array([0.0, 1.0]), np.array([0.001, 0.1]))
        bins = int(np.clip(formed.sum() // _LINKS_PER_BIN, 1, _MOST_BINS))
        # Most pairs have low scores and few links, so the low end gets cuts of its own.
        shares = np.append(np.arange(1, bins), [0.1, 0.3] if bins > 4 else []) / bins
        cuts = np.unique(np.quantile(raw[formed], shares)) if bins > 1 else raw[:0]
        which = np.searchsorted(np.union1d(cuts, [0.0]), raw)
        count, links, total = (np.bincount(which, w) for w in (None, formed, raw))
        bins_so_far: list[np.ndarray] = []
        for merged in np.column_stack([links + 0.5, count + 1, total, count])[count > 0]:
            while bins_so_far and _rate(bins_so_far[-1]) >= _rate(merged):
                merged = merged + bins_so_far.pop()
            bins_so_far.append(merged)
        sums = np.transpose(bins_so_far)
        knots, chance = sums[2] / sums[3], _rate(sums)
        if knots[0] > 0:
            knots, chance = np.append(0, knots), np.append(chance[0] / 20, chance)
        if len(knots) == 1:
            knots, chance = np.append(knots, 1), np.append(chance, (1 + chance) / 2)
        return cls(knots, chance)

    def __call__(self, raw: np.ndarray) -> np.ndarray:
        chance = np.interp(raw, self.raw, self.chance)
        top, beyond = self.chance[-1], raw > self.raw[-1]
        excess = raw[beyond] / self.raw[-1] - 1
        chance[beyond] += min(top, 1 - top) * excess / (1 + excess)
        return chance


def _rate(sums: np.ndarray) -> np.ndarray:
    return sums[0] / sums[1]
