"""Refuse a feature that is a protected attribute under another name, going by its data.

Two sets of groups are the same if knowing either removes nearly all the errors in guessing the
other (Goodman and Kruskal's lambda), and two numbers if they put people in nearly the same order.
A feature that is merely finer or coarser, as a town is to a country, is not the attribute.
"""

import numpy as np

from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import UNKNOWN, Attribute

_SAME_GROUPS, _SAME_ORDER = 0.95, 0.99
# Among fewer, two columns can agree by chance.
_FEWEST_PEOPLE = 20


def refuse_proxies(graph: Graph) -> None:
    if not graph.protected:
        return
    features = [("properties", column) for column in graph.properties] + [
        ("memberships` or `properties", _as_groups(kind, rows, graph.n))
        for kind, rows in graph.memberships.items()
    ]
    for protected in graph.protected:
        for setting, feature in features:
            if _same(protected, feature):
                raise UnbubbleError(
                    f"{feature.name!r} sorts people just as the protected {protected.name!r} does, "
                    f"so the predictor would see that attribute. Take it out of `{setting}`."
                )


def _as_groups(kind: str, rows: Edges, n: int) -> Attribute:
    """Read a membership as each person's one thing, and all who have several as one more group."""
    low, high = np.full(n, np.iinfo(np.int32).max), np.full(n, UNKNOWN)
    np.minimum.at(low, rows.sources, rows.targets)
    np.maximum.at(high, rows.sources, rows.targets)
    codes = np.where(low < high, high.max() + 1, high)
    return Attribute(kind, (), codes, np.zeros(n, bool))


def _same(protected: Attribute, feature: Attribute) -> bool:
    first, second = (a.codes if a.numbers is None else a.numbers for a in (protected, feature))
    both = protected.known & feature.known
    if both.any() and second[both].min() == second[both].max():
        # A mark that only some people have tells as much by its absence.
        both, second = protected.known, feature.known
    if np.count_nonzero(both) < _FEWEST_PEOPLE:
        return False
    x, y = (np.unique(values[both], return_inverse=True)[1] for values in (first, second))
    if not (x.any() and y.any()):
        return False
    if protected.numeric and feature.numeric:
        return bool(abs(np.corrcoef(_ranks(x), _ranks(y))[0, 1]) >= _SAME_ORDER)
    pairs, counts = np.unique(x.astype(np.int64) << 32 | y, return_counts=True)
    rows, columns = pairs >> 32, pairs & 0xFFFFFFFF
    # Any two columns of unique values would agree.
    shared = 2 * len(pairs) <= len(x)
    return shared and _tells(rows, columns, counts) and _tells(columns, rows, counts)


def _ranks(codes: np.ndarray) -> np.ndarray:
    sizes = np.bincount(codes)
    return (np.cumsum(sizes) - sizes / 2)[codes]


def _tells(given: np.ndarray, guessed: np.ndarray, counts: np.ndarray) -> bool:
    right = np.zeros(given.max() + 1, counts.dtype)
    np.maximum.at(right, given, counts)
    blind = np.bincount(guessed, counts).max()
    return bool(right.sum() - blind >= _SAME_GROUPS * (counts.sum() - blind))
