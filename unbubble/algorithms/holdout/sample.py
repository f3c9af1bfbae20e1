"""Rehearse a large graph on a random sample of its people's lists.

The error of a figure follows from the number of hidden links, not from their share, so the sample
has a fixed number of them. Anyone may be a candidate.

The cap is the one thing that joins lists. A sample of a share f asks for each person f times as
often, so it meets a cap of f times the size. Chance alone would take many past so small a number,
which half a standard deviation makes up for. The share never falls so low that the usual cap would
be under one list.
"""

import math

import numpy as np

from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.padding import pad
from unbubble.graph import Edges, Graph
from unbubble.graph.adjacency import Adjacency
from unbubble.graph.hashing import sample_people

SAMPLE_SEED = 0
"""A smaller sample that is drawn with this seed lies inside the rehearsal's."""
_HIDDEN_ENDS, _FEWEST_PEOPLE, _LEAST_SHARE = 100_000, 100_000, 0.04


def choose_sample(graph: Graph, hidden: int) -> np.ndarray | None:
    """Return whose lists to rehearse, given how many links are hidden. None stands for everyone."""
    share = max(_HIDDEN_ENDS / (hidden * graph.ends_of_a_link + 1), _LEAST_SHARE)
    count = max(round(share * graph.n), _FEWEST_PEOPLE)
    return sample_people(graph, count, SAMPLE_SEED) if count < graph.n else None


def cap_in_sample(cap: int, share: float) -> int:
    """Return the cap that costs this share of the lists about what `cap` costs them all.

    >>> cap_in_sample(30, 1), cap_in_sample(30, 0.1), cap_in_sample(0, 0.1)
    (30, 4, 0)
    """
    return cap and max(round(cap * share + math.sqrt(cap * share * (1 - share)) / 2), 1)


def links_of(links: Adjacency, sample: np.ndarray | None) -> Adjacency:
    """Return the links with the rows of everyone outside the sample emptied."""
    if sample is None:
        return links
    pairs = links_as_pairs(links)
    return pairs.take(np.isin(pairs.sources, sample)).rows(len(links.indptr) - 1, directed=True)


def links_as_pairs(links: Adjacency) -> Edges:
    sizes = np.diff(links.indptr)
    return Edges(np.arange(len(sizes), dtype=np.int32).repeat(sizes), links.indices)


def padded(graph: Graph, people: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return these people's lists filled up, with no cap."""
    if (targets[:, -1] != NOBODY).all():
        return targets
    # Zeros pass for full lists.
    everyone = np.zeros((graph.n, targets.shape[1]), np.int32)
    everyone[people] = targets
    return pad(graph, everyone, 0)[people]
