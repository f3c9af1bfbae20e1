"""Keep a list from giving away the values of the people in it (Warner 1965).

Two accounts with the same friends and different values get different lists, and the difference
names each candidate's group. So where a person is a candidate, the re-ranker reads the value of
their donor: themselves, or for 40% of people someone drawn from the population. With two even
groups, what it reads is right 80% of the time, and no list can tell more than it read.

A draw is a keyed hash of the person's key, and picks a place among the sorted values. It gives the
same value night after night while people come and go, so it cannot be averaged out. A
`Population` gives the same values for a few people, without the others.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from hashlib import blake2b
from typing import NamedTuple, Self

import numpy as np

from unbubble.algorithms.arrays import StoredArray
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.hashing import scramble
from unbubble.runtime.kernels import kernel

REDRAWN_SHARE = 0.4
_SECRET_PEOPLE = 96
# A number is drawn from this many quantiles, so that a population stays small.
_LEVELS = 256


def randomized(graph: Graph, public: Collection[str]) -> Graph:
    """Return the graph with donors for each protected attribute that is not public."""
    private = (attribute for attribute in graph.protected if attribute.name not in public)
    return replace(graph, donors={a.name: _donors(graph, a) for a in private})


def places_drawn(graph: Graph, attribute: Attribute) -> np.ndarray:
    """Return each person's place among the sorted values, from 0. From 1 up, they keep theirs."""
    secret = graph.secret.encode() if graph.secret else _secret_from(graph, attribute)
    draws = _draws(graph.key_hashes, np.frombuffer(blake2b(secret, digest_size=16).digest(), "<u8"))
    places = draws / REDRAWN_SHARE
    return (np.floor(places * _LEVELS) + 0.5) / _LEVELS if attribute.numeric else places


class _Sorted(NamedTuple):
    """People by partition, and then by value. Each partition is a population of its own."""

    people: np.ndarray
    values: np.ndarray
    starts: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """The values that donors have, with nobody's key, as runs of equal ones."""

    starts: StoredArray
    ends: StoredArray
    values: StoredArray

    @classmethod
    def of(cls, attribute: Attribute, *, inferred: bool) -> Self:
        """Gather the declared values, or the bands that are likeliest for the others."""
        _, values, starts = _sorted(attribute, inferred)
        ends = np.append(np.flatnonzero(np.diff(values)) + 1, len(values))[: len(values)]
        if attribute.numeric:
            large, reached = np.diff(starts) > _LEVELS, np.ones(len(values), bool)
            reached[np.repeat(large, np.diff(starts))] = False
            levels = (np.arange(_LEVELS) + 0.5) / _LEVELS
            reached[_rows(starts, np.flatnonzero(large)[:, None], levels)] = True
            ends = np.unique(ends[np.searchsorted(ends, np.flatnonzero(reached), "right")])
        return cls(starts, ends, values[ends - 1])

    def drawn(self, partition: int, places: np.ndarray) -> np.ndarray | None:
        """Return the values at these places, or None if the partition had none."""
        if self.starts[partition] == self.starts[partition + 1]:
            return None
        rows = _rows(self.starts, partition, places)
        return self.values[np.searchsorted(self.ends, rows, "right")]


def _donors(graph: Graph, attribute: Attribute) -> np.ndarray:
    places, donors = places_drawn(graph, attribute), np.arange(graph.n, dtype=np.int32)
    # A declared value is replaced by a declared one, and an inferred value by an inferred one.
    for people, _, starts in (_sorted(attribute, inferred) for inferred in (False, True)):
        redrawn = people[places[people] < 1]
        donors[redrawn] = people[_rows(starts, _partitions(attribute)[redrawn], places[redrawn])]
    return donors


def _sorted(attribute: Attribute, inferred: bool) -> _Sorted:
    people = np.flatnonzero(attribute.placed & ~attribute.known if inferred else attribute.known)
    values = attribute.likeliest if inferred else _declared(attribute)
    partitions = _partitions(attribute)
    people = people[np.lexsort((values[people], partitions[people]))]
    sizes = np.bincount(partitions[people], minlength=partitions.max() + 1)
    return _Sorted(people, values[people], np.append(0, np.cumsum(sizes)))


def _rows(starts: np.ndarray, partitions: np.ndarray | int, places: np.ndarray) -> np.ndarray:
    return starts[partitions] + (places * np.diff(starts)[partitions]).astype(int)


def _partitions(attribute: Attribute) -> np.ndarray:
    return attribute.partitions.codes if attribute.partitions else np.zeros_like(attribute.codes)


def _declared(attribute: Attribute) -> np.ndarray:
    return attribute.codes if attribute.numbers is None else attribute.numbers


def _secret_from(graph: Graph, attribute: Attribute) -> bytes:
    """Return something that only the holder of the values knows, and that seldom changes.

    It is the first few people, in a fixed order, whose value differs from the one before.
    """
    people, values = np.flatnonzero(attribute.known), _declared(attribute)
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
