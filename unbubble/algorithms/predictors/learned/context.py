"""Everything about one graph that the features read, worked out once."""

from typing import NamedTuple

import numpy as np

from unbubble.algorithms.predictors.learned.nearest import Nearest, find_nearest
from unbubble.graph import Graph
from unbubble.graph.activity import by_popularity
from unbubble.graph.adjacency import Adjacency
from unbubble.graph.attribute import Attribute

_POPULAR = 2_000


class Peers(NamedTuple):
    """The properties that the user allows, with a row for each."""

    codes: np.ndarray
    """Each person's value, numbered through all properties; a number's band. -1 if unknown."""
    numbers: np.ndarray
    """A numeric property's ranks, from 0 to 1; otherwise 0."""
    members: Adjacency
    """Who has each value, from the best connected down."""


class Context(NamedTuple):
    neighbors: Adjacency
    blocked: Adjacency
    degrees: np.ndarray
    nearest: Nearest
    signals: np.ndarray
    """(slots of `neighbors`, signals): a link's tie strength, weight, recency and direction."""
    traits: np.ndarray
    """(people, traits): those of `nearest`, and the mean of each signal."""
    popular: np.ndarray
    peers: Peers


def study(graph: Graph) -> Context:
    """Prepare a graph. Protected attributes are not read."""
    nearest, order = find_nearest(graph), by_popularity(graph)
    signals = [nearest.ties, *_link_signals(graph)]
    owners = np.repeat(np.arange(graph.n, dtype=np.int32), graph.degrees)
    means = [np.bincount(owners, s, graph.n) / np.maximum(graph.degrees, 1) for s in signals]
    table = np.column_stack(signals).astype(np.float32, copy=False)
    return Context(
        graph.neighbors,
        graph.blocked,
        graph.degrees,
        nearest._replace(ties=nearest.ties[:0], traits=nearest.traits[:0]),
        table,
        np.column_stack([nearest.traits, *means]).astype(np.float32),
        order[: min(_POPULAR, np.count_nonzero(graph.degrees))],
        _peers(graph, order),
    )


def _link_signals(graph: Graph) -> list[np.ndarray]:
    edges = graph.edges
    # Ranks make a weight's unit and a time's origin irrelevant.
    values = [_ranks(edges.weights, 0.5)] if edges.weights is not None else []
    values += [_ranks(edges.times, 0) ** 3] if edges.times is not None else []
    if not values and not graph.directed:
        return []
    slots = np.repeat(np.arange(graph.n) << 32, graph.degrees) | graph.neighbors.indices
    first, second = (end.astype(np.int64) for end in edges[:2])
    out, into = (
        np.searchsorted(slots, first << 32 | second),
        np.searchsorted(slots, second << 32 | first),
    )
    columns: list[tuple[np.ndarray | int, list[np.ndarray]]] = [
        (value, [into, out]) for value in values
    ]
    columns += [(1, [into]), (1, [out])] if graph.directed else []
    signals = [np.zeros(len(slots), np.float32) for _ in columns]
    for signal, (value, places) in zip(signals, columns, strict=True):
        for place in places:
            signal[place] = value
    return signals


def _ranks(values: np.ndarray, missing: float) -> np.ndarray:
    known = np.sort(values[~np.isnan(values)])
    middle = np.searchsorted(known, values, "left") + np.searchsorted(known, values, "right")
    return np.where(np.isnan(values), missing, middle / (2 * len(known) + 1))


def _peers(graph: Graph, order: np.ndarray) -> Peers:
    shape = (len(graph.properties), graph.n)
    codes, numbers = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
    members, sizes = [order[:0]], [np.zeros(1, np.int64)]
    for p, attribute in enumerate(graph.properties):
        own, numbers[p] = _encoded(attribute)
        codes[p] = np.where(attribute.known, own + sum(map(len, sizes)) - 1, -1)
        holders = order[attribute.known[order]]
        members.append(holders[np.argsort(own[holders], kind="stable")])
        sizes.append(np.bincount(own[holders]))
    return Peers(
        codes, numbers, Adjacency(np.cumsum(np.concatenate(sizes)), np.concatenate(members))
    )


def _encoded(attribute: Attribute) -> tuple[np.ndarray, np.ndarray | float]:
    if attribute.numbers is None:
        return attribute.codes, 0
    ranks = _ranks(attribute.numbers, 0)
    return (ranks * 16).astype(np.int32), ranks
