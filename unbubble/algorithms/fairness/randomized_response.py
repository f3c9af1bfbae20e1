"""Keep a list from giving away the values of the people in it (Warner 1965).

Two accounts with the same friends and different values get different lists, and the difference
names each candidate's group. So where a person is a candidate, the re-ranker reads the value of
their donor: themselves, or for 40% of people someone drawn from the population. With two even
groups, what it reads is right 80% of the time, and no list can tell more than it read.

A draw is a keyed hash of the person's key, and picks a place among the sorted values. It gives the
same value night after night while people come and go, so it cannot be averaged out.
"""

from collections.abc import Collection
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.hashing import scramble
from unbubble.runtime.kernels import kernel

REDRAWN_SHARE = 0.4
_SECRET_PEOPLE = 96


def randomized(graph: Graph, public: Collection[str]) -> Graph:
    """Return the graph with donors for each protected attribute that is not public."""
    private = (attribute for attribute in graph.protected if attribute.name not in public)
    return replace(graph, donors={a.name: _donors(graph, a) for a in private})


def _donors(graph: Graph, attribute: Attribute) -> np.ndarray:
    declared = attribute.codes if attribute.numbers is None else attribute.numbers
    secret = graph.secret.encode() if graph.secret else _secret_from(graph, attribute, declared)
    draws = _draws(graph.key_hashes, np.frombuffer(blake2b(secret, digest_size=16).digest(), "<u8"))
    donors = np.arange(graph.n, dtype=np.int32)
    partition = attribute.partitions.codes if attribute.partitions else np.zeros_like(donors)
    # A declared value is replaced by a declared one, and an inferred value by an inferred one.
    for members, values in (
        (attribute.known, declared),
        (attribute.placed & ~attribute.known, attribute.likeliest),
    ):
        people = np.flatnonzero(members)
        # Each partition is a population of its own.
        population = people[np.lexsort((values[people], partition[people]))]
        sizes = np.bincount(partition[people], minlength=1)
        redrawn = people[draws[people] < REDRAWN_SHARE]
        places = (draws[redrawn] / REDRAWN_SHARE * sizes[partition[redrawn]]).astype(int)
        donors[redrawn] = population[(np.cumsum(sizes) - sizes)[partition[redrawn]] + places]
    return donors


def _secret_from(graph: Graph, attribute: Attribute, values: np.ndarray) -> bytes:
    """Return something that only the holder of the values knows, and that seldom changes.

    It is the first few people, in a fixed order, whose value differs from the one before.
    """
    people = np.flatnonzero(attribute.known)
    people = people[np.argsort(graph.key_hashes[people])]
    changes = people[1:][np.diff(values[people]) != 0][:_SECRET_PEOPLE]
    rising = np.diff(values[changes]) > 0
    return graph.key_hashes[changes].tobytes() + rising.tobytes()


@kernel
def _draws(hashes: np.ndarray, secret: np.ndarray) -> np.ndarray:
    draws = np.empty(len(hashes))
    for u in range(len(hashes)):
        mixed = scramble(scramble(scramble(hashes[u] ^ secret[0]) ^ secret[1]) ^ secret[0])
        draws[u] = (mixed >> np.uint64(11)) / 2.0**53
    return draws
