"""Everything about one graph that the features read, worked out once."""

from functools import partial
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.predictors.affinity.base import ranks
from unbubble.algorithms.predictors.learned.nearest import Nearest, find_nearest
from unbubble.algorithms.predictors.learned.temporal.history import History, history_of
from unbubble.graph import Graph
from unbubble.graph.activity import highest_first
from unbubble.graph.adjacency import Adjacency
from unbubble.graph.attribute import Attribute
from unbubble.graph.rules import Allowed
from unbubble.runtime.blocks import together


class Peers(NamedTuple):
    """The properties that the user allows, with a row for each."""

    codes: np.ndarray
    """Each person's value, numbered through all properties; a number's band. -1 if unknown."""
    numbers: np.ndarray
    """A numeric property's ranks, from 0 to 1; otherwise 0."""
    counts: np.ndarray
    """How many people have each value."""
    members: Adjacency
    """For each value and partition, who may be suggested, from the most popular down."""
    rows: np.ndarray
    """Each person's row of `members`, or -1."""


class Context(NamedTuple):
    neighbors: Adjacency
    allowed: Allowed
    degrees: np.ndarray
    nearest: Nearest
    link_features: np.ndarray
    """For each slot of `neighbors`: tie strength first, then any weight, direction and recency."""
    person_features: np.ndarray
    """For each person: their `Fit`, and the mean of each of their links' features."""
    popular: Adjacency
    """For each partition, from the most links down; with time, from the most active of late."""
    peers: Peers


def prepare(graph: Graph) -> tuple[Context, History | None]:
    """Return the context, and the history if links have times. No protected attribute is read."""
    history, popularity, recencies = None, graph.degrees, []
    if graph.events is None:
        nearest = find_nearest(graph)
    else:
        # The history is one thread's work, so the regressions take up the others meanwhile.
        nearest, (history, recency) = together(
            partial(find_nearest, graph), partial(history_of, graph)
        )
        popularity, recencies = history.activity, [recency]
    links = [nearest.ties, *_weight_and_direction(graph), *recencies]
    order = highest_first(popularity)
    owners = np.repeat(np.arange(graph.n, dtype=np.int32), graph.degrees)
    means = [np.bincount(owners, s, graph.n) / np.maximum(graph.degrees, 1) for s in links]
    context = Context(
        graph.neighbors,
        graph.allowed,
        graph.degrees,
        nearest._replace(ties=np.empty(0, np.float32), fits=np.empty((0, 0), np.float32)),
        np.column_stack(links).astype(np.float32, copy=False),
        np.column_stack([nearest.fits, *means]).astype(np.float32),
        graph.allowed.by_partition(order[: np.count_nonzero(popularity)]),
        _peers(graph, order),
    )
    return context, history


def _weight_and_direction(graph: Graph) -> list[np.ndarray]:
    edges = graph.edges
    # Ranks make a weight's unit irrelevant.
    values = [ranks(edges.weights, edges.size, 0.5)] if edges.weights is not None else []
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
    features = [np.zeros(len(slots), np.float32) for _ in columns]
    for feature, (value, places) in zip(features, columns, strict=True):
        for place in places:
            feature[place] = value
    return features


def _peers(graph: Graph, order: np.ndarray) -> Peers:
    shape = (len(graph.properties), graph.n)
    codes, numbers = np.full(shape, -1, np.int32), np.zeros(shape, np.float32)
    for p, attribute in enumerate(graph.properties):
        own, numbers[p] = _encoded(attribute)
        codes[p] = np.where(attribute.known, own + codes.max() + 1, -1)
    sees, shown = graph.allowed[:2]
    offered = ((codes >= 0) & (shown >= 0))[:, order]
    wanted, held = (codes.astype(np.int64) << 32 | partition for partition in (sees, shown))
    held, people = held[:, order][offered], np.broadcast_to(order, shape)[offered]
    keys, sizes = np.unique(held, return_counts=True)
    members = Adjacency(np.append(0, np.cumsum(sizes)), people[np.argsort(held, kind="stable")])
    rows = np.where(np.isin(wanted, keys), np.searchsorted(keys, wanted), -1).astype(np.int32)
    return Peers(codes, numbers, np.bincount(codes[codes >= 0]), members, rows)


def _encoded(attribute: Attribute) -> tuple[np.ndarray, np.ndarray | float]:
    if attribute.numbers is None:
        return attribute.codes, 0
    places = ranks(attribute.numbers, len(attribute.numbers), 0)
    return (places * 16).astype(np.int32), places
