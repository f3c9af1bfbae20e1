"""Group fairness of predicted links, at the two dyadic levels of Masrour et al. (2020).

Pairs are sorted into kinds. At the mixed level there are two: same-group and cross-group. At the
subgroup level there is one for each pair of groups. A criterion compares a rate across the kinds:

    demographic parity   P(predicted)
    equal opportunity    P(predicted | link)
    equalised odds       the less equal of that and P(predicted | no link)

Only pairs with two declared values count, and numbers go by quartile. Cost: one sort of the pairs.
"""

import math
from typing import NamedTuple

import numpy as np

from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import UNKNOWN, Attribute


class Gap(NamedTuple):
    """How unequal some rates are. Both are NaN unless there are two rates to compare."""

    difference: float
    """The highest less the lowest: 0 at parity."""
    ratio: float
    """The lowest over the highest: 1 at parity."""


class Gaps(NamedTuple):
    demographic_parity: Gap
    equal_opportunity: Gap
    equalized_odds: Gap


class Rates(NamedTuple):
    """For each kind of pair; NaN where it has no such pair."""

    predicted: np.ndarray
    true_positive: np.ndarray
    false_positive: np.ndarray

    @classmethod
    def of(
        cls, pairs: np.ndarray, predicted: np.ndarray, links: np.ndarray, hits: np.ndarray
    ) -> "Rates":
        """Take each kind's counts: all pairs, the predicted, the true links, and those both."""
        with np.errstate(divide="ignore", invalid="ignore"):
            return cls(predicted / pairs, hits / links, (predicted - hits) / (pairs - links))

    def gaps(self) -> Gaps:
        predicted, true, false = map(_gap, self)
        # Where no kind has a false positive, their ratio is 0/0 and the other decides.
        odds = Gap(
            float(np.maximum(true.difference, false.difference)),
            true.ratio if false.difference == 0 else float(np.minimum(true.ratio, false.ratio)),
        )
        return Gaps(predicted, true, odds)


class Parity(NamedTuple):
    mixed: Gaps
    subgroups: Gaps


def parity(
    attribute: Attribute, pairs: Edges, predicted: np.ndarray, labels: np.ndarray, *, directed: bool
) -> Parity:
    """Measure predictions, given a boolean for each pair in `predicted` and in `labels`.

    >>> team = Attribute.from_values("team", ["a", "a", "b", "b"])
    >>> pairs = Edges(np.array([0, 2, 0, 1]), np.array([1, 3, 2, 3]))
    >>> yes = np.array([True, True, True, False])
    >>> parity(team, pairs, yes, yes, directed=False).mixed.demographic_parity
    Gap(difference=0.5, ratio=0.5)
    """
    codes, names = attribute.bands
    first, second = codes[pairs.sources].astype(np.int64), codes[pairs.targets]
    known = (first != UNKNOWN) & (second != UNKNOWN)
    first, second, predicted, labels = (x[known] for x in (first, second, predicted, labels))
    if not directed:
        first, second = np.minimum(first, second), np.maximum(first, second)

    def gaps(kinds: np.ndarray) -> Gaps:
        kinds = np.unique(kinds, return_inverse=True)[1]
        counted = (None, predicted, labels, predicted & labels)
        return Rates.of(*(np.bincount(kinds, weights) for weights in counted)).gaps()

    return Parity(gaps(first == second), gaps(first * len(names) + second))


def _gap(rates: np.ndarray) -> Gap:
    rates = rates[~np.isnan(rates)]
    if len(rates) < 2:
        return Gap(math.nan, math.nan)
    low, high = float(rates.min()), float(rates.max())
    return Gap(high - low, low / high if high else math.nan)


def allowed_pairs(graph: Graph, codes: np.ndarray, inside: np.ndarray | int = 0) -> np.ndarray:
    """Count the pairs from each group (rows) to each that the rules allow, linked or not.

    Without direction, a pair counts once if either may be suggested to the other. Unknown codes
    are left out, and so are pairs who differ in `inside`.
    """
    from scipy.sparse import csr_array

    sees, shown = graph.allowed.sees, graph.allowed.shown
    parts = np.maximum(sees, shown).astype(np.int64) << 32 | np.maximum(inside, 0)
    parts = np.unique(parts, return_inverse=True)[1]
    shape = parts.max() + 1, max(codes.max(), 0) + 1

    def ordered(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        a, b, selves = (
            csr_array((np.ones(at.sum()), (parts[at], codes[at])), shape)
            for at in (mask & (codes != UNKNOWN) for mask in (first, second, first & second))
        )
        return (a.T @ b).toarray() - np.diag(selves.sum(axis=0))

    one_way = ordered(sees >= 0, shown >= 0)
    if graph.directed:
        return one_way
    either = one_way + one_way.T - ordered(sees == shown, sees == shown)
    return either - np.diag(either.diagonal() / 2)
