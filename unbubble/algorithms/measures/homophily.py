"""The chance of a link inside and between groups: Table 3 of Masrour et al. (2020)."""

import math
from typing import NamedTuple

import numpy as np

from unbubble.graph import Edges
from unbubble.graph.attribute import UNKNOWN, Attribute


class Homophily(NamedTuple):
    """Each is NaN when there is no such pair."""

    link: float
    """P(link)"""
    same: float
    """P(link | the two share a group)"""
    cross: float
    """P(link | they do not)"""


def homophily(attribute: Attribute, links: Edges, *, directed: bool) -> Homophily:
    """Divide links by pairs of people, among those who declared a value. Numbers go by quartile.

    Every link given counts, so a self-loop counts inside its group, as in the paper. The paper also
    takes "unknown" as a group: to follow it, give those people a value. Cost: one pass.

    >>> team = Attribute.from_values("team", ["a", "a", "b", None])
    >>> homophily(team, Edges(np.array([0, 0, 0]), np.array([1, 2, 3])), directed=False)
    Homophily(link=0.6666666666666666, same=1.0, cross=0.5)
    """
    codes = attribute.bands[0]
    linked, possible = same_and_cross(codes, links), possible_pairs(codes, directed=directed)
    counts = [(linked.sum(), possible.sum()), *zip(linked, possible, strict=True)]
    return Homophily(*(float(part / whole) if whole else math.nan for part, whole in counts))


def same_and_cross(codes: np.ndarray, pairs: Edges) -> np.ndarray:
    """Count the pairs inside a group, and those between two. An unknown end makes neither."""
    first, second = codes[pairs.sources], codes[pairs.targets]
    known = (first != UNKNOWN) & (second != UNKNOWN)
    same = np.count_nonzero(known & (first == second))
    return np.array([same, np.count_nonzero(known) - same])


def possible_pairs(codes: np.ndarray, *, directed: bool) -> np.ndarray:
    """Count all pairs of two people in the same way; a directed pair counts once for each way."""
    sizes = np.bincount(codes[codes != UNKNOWN])
    same, everyone = (sizes * (sizes - 1)).sum(), sizes.sum()
    return np.array([same, everyone * (everyone - 1) - same]) // (1 if directed else 2)
