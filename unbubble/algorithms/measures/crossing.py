"""Segregation in plain terms: how many links join different groups, or how far apart ends are.

Only links between known values count, and with partitions only those inside one, as for Q.
"""

import numpy as np

from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute


def counted(attribute: Attribute, pairs: Edges) -> Edges:
    known = attribute.placed
    kept = known[pairs.sources] & known[pairs.targets]
    if partitions := attribute.partitions:
        kept &= partitions.codes[pairs.sources] == partitions.codes[pairs.targets]
    return pairs.take(kept)


def across(attribute: Attribute, pairs: Edges) -> Edges:
    """Return the pairs that join two groups, or for numbers two quartiles."""
    pairs, bands = counted(attribute, pairs), attribute.likeliest
    return pairs.take(bands[pairs.sources] != bands[pairs.targets])


def share_across(attribute: Attribute, pairs: Edges) -> float:
    return across(attribute, pairs).size / max(counted(attribute, pairs).size, 1)


def distances(attribute: Attribute, pairs: Edges) -> np.ndarray:
    """Return for pairs of declared values whether their groups differ, or how far apart.

    >>> distances(Attribute.from_values("age", [20, 25], numeric=True), Edges([0], [1]))
    array([5.])
    """
    if attribute.numbers is None:
        return attribute.codes[pairs.sources] != attribute.codes[pairs.targets]
    return abs(attribute.numbers[pairs.sources] - attribute.numbers[pairs.targets])
