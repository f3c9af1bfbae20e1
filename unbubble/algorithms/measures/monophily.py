"""Homophily and monophily of each group (Altenburger and Ugander, 2018)."""

from typing import NamedTuple

import numpy as np

from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute, Value

# A lean is this far from the group's share towards all or none, as a part of the way.
_NOTABLE_LEAN = 0.05
# Here the spread of people's tastes is a tenth of the most there could be.
_NOTABLE_MONOPHILY = 0.01


class GroupMixing(NamedTuple):
    group: Value
    size: int
    share: float
    """The group's share of the people with a declared value: its homophily under chance."""
    homophily: float | None
    """The share of members' friends who are members. None if they have no declared friend."""
    monophily: float | None
    """0 if members all have the same taste in friends, up to 1. None if there is no telling."""


def group_mixing(graph: Graph, attribute: Attribute) -> list[GroupMixing]:
    """Measure each group, among declared people only and with links taken as undirected.

    With s_i of member i's d_i friends in the group, homophily is sum(s_i) / sum(d_i).
    Cost: one pass over the edges, and some ten over the people.
    """
    if attribute.numeric:
        raise UnbubbleError(
            f"The attribute {attribute.name!r} is numeric, and monophily needs groups. Take it out "
            "of `numeric`, or name another."
        )
    codes, known = attribute.codes, attribute.known
    edges = graph.edges.simple(directed=False) if graph.directed else graph.edges
    ends = np.array([edges.sources, edges.targets])
    ends = ends[:, known[ends].all(axis=0)]
    friends = np.bincount(ends.ravel(), minlength=graph.n)
    alike = np.bincount(ends[:, codes[ends[0]] == codes[ends[1]]].ravel(), minlength=graph.n)
    sizes = np.bincount(codes[known], minlength=len(attribute.groups))
    by_group = np.split(
        np.flatnonzero(known)[np.argsort(codes[known], stable=True)], sizes.cumsum()
    )
    declared, measured = int(sizes.sum()), []
    for group, members in zip(attribute.groups, by_group, strict=False):
        if members.size:
            linked = members[friends[members] > 0]
            s, d = alike[linked], friends[linked]
            homophily = float(s.sum() / d.sum()) if linked.size else None
            share = members.size / declared
            measured.append(GroupMixing(group, members.size, share, homophily, _monophily(s, d)))
    return measured


def _monophily(s: np.ndarray, d: np.ndarray) -> float | None:
    """Return Williams' overdispersion, kept between 0 and 1.

    With w = 1 / (1 + (d - 1) x) and h = sum(w s) / sum(w d), it is the x at which
    sum(w (s - d h)^2 / (d h (1 - h))) equals the number of members less one.
    """
    from scipy.optimize import brentq

    if len(d) < 2 or d.max() < 2 or s.sum() in (0, d.sum()):
        return None

    def excess(x: float) -> float:
        w = 1 / (1 + (d - 1) * x)
        h = (w * s).sum() / (w * d).sum()
        return (w * (s - d * h) ** 2 / d).sum() / (h * (1 - h)) - (len(d) - 1)

    if excess(0) <= 0:
        return 0.0
    return 1.0 if excess(1) >= 0 else float(brentq(excess, 0, 1))


def reading(mixing: GroupMixing) -> str:
    """Say in one sentence what the two figures mean.

    >>> print(reading(GroupMixing("a", 500, 0.5, 0.51, 0.04)).replace("; ", ";\\n"))
    Members befriend their own group about as often as chance would (51% of friends, 50% of people);
    their tastes differ widely, so friends of friends can give membership away.
    """
    if mixing.homophily is None:
        return "No member has a friend with a declared value, so there is nothing to measure."
    gap = mixing.homophily - mixing.share
    if gap > _NOTABLE_LEAN * (1 - mixing.share):
        lean = "more often than"
    elif gap < -_NOTABLE_LEAN * mixing.share:
        lean = "less often than"
    else:
        lean = "about as often as"
    if mixing.monophily is None:
        tastes = "there is no telling whether their tastes differ"
    elif mixing.monophily >= _NOTABLE_MONOPHILY:
        tastes = "their tastes differ widely, so friends of friends can give membership away"
    else:
        tastes = "their tastes differ little from one member to the next"
    return (
        f"Members befriend their own group {lean} chance would "
        f"({mixing.homophily:.0%} of friends, {mixing.share:.0%} of people); {tastes}."
    )
