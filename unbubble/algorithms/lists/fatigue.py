"""Learn how much of its chance a suggestion keeps each time that it is seen and not taken.

    chance of being taken after n ignored impressions = rate[stratum] * discount ** n

The likeliest suggestions are taken first, so raw acceptance would fall with n even if nobody tired.
A stratum therefore holds suggestions of about the same score, and has a rate of its own. The
discount maximises the Poisson likelihood with those rates profiled out.
"""

from typing import NamedTuple

import numpy as np

DEFAULT_DISCOUNT = 0.8
_BANDS, _REPEATS = 32, 9
SHAPE = (2, 2 * _BANDS, _REPEATS)
"""A tally: impressions and acceptances, by stratum, by earlier impressions (the last: or more)."""
# Steps are coarse, since each change of the discount can rewrite lists.
_CHOICES = np.arange(2, 20) / 20
_LARGEST_ERROR = 0.05


class Fatigue(NamedTuple):
    discount: float = DEFAULT_DISCOUNT
    learned: bool = False


def strata_of(scores: np.ndarray, *, calibrated: bool) -> np.ndarray:
    """Band chances, or else raw scores that stand in for them, by half octaves."""
    octaves = -np.log2(np.maximum(scores, 1e-30)) + (0 if calibrated else 3)
    return np.clip(2 * octaves, 0, _BANDS - 1).astype(np.uint8) + _BANDS * (not calibrated)


def cells_of(strata: np.ndarray, earlier: np.ndarray, *, taken: bool) -> np.ndarray:
    places = (int(taken), strata, np.minimum(earlier, _REPEATS - 1))
    return np.ravel_multi_index(places, SHAPE).astype(np.int16)


def tally_of(cells: np.ndarray) -> np.ndarray:
    return np.bincount(cells, minlength=np.prod(SHAPE)).reshape(SHAPE)


def learn(tally: np.ndarray) -> Fatigue:
    """Return the best discount, or the default while its standard error is above a step."""
    shown, taken = tally[:, tally[1, :, :-1].any(axis=1), :-1]
    earlier, totals = np.arange(_REPEATS - 1), taken.sum(axis=1)
    expected = shown * _CHOICES[:, None, None] ** earlier
    likelihood = np.log(_CHOICES) * (taken @ earlier).sum() - np.log(expected.sum(axis=2)) @ totals
    best = likelihood.argmax()
    shares = expected[best] / expected[best].sum(axis=1, keepdims=True)
    information = totals @ (shares @ earlier**2 - (shares @ earlier) ** 2)
    discount = float(_CHOICES[best])
    return Fatigue(discount, True) if information >= (discount / _LARGEST_ERROR) ** 2 else Fatigue()
