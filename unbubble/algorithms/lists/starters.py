"""Whom signals and memberships offer to people with few links, by a formula with no training."""

from functools import partial
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.predictors.affinity.base import FEW_LINKS, Affinity
from unbubble.algorithms.predictors.affinity.types import Types
from unbubble.graph import Graph
from unbubble.graph.rules import NO_LIST
from unbubble.runtime.blocks import map_blocks

# With fewer links no type can be told from noise, so all are trusted.
_FEWEST_TO_TEST = 300


class Starters(NamedTuple):
    people: np.ndarray
    offered: np.ndarray
    """A row of allowed candidates for each, in which the types take turns. It has gaps."""


def find_starters(graph: Graph, k: int) -> Starters:
    tested = graph.edges.size >= _FEWEST_TO_TEST
    types = Types.relevant(graph, graph.edges) if tested else Types.of(graph)
    if not any(types):
        return Starters(np.empty(0, np.int32), np.empty((0, 0), np.int32))
    served = (graph.degrees <= FEW_LINKS) & (graph.allowed.sees != NO_LIST)
    people = np.flatnonzero(served).astype(np.int32)
    work = partial(_offered, types.affinities(graph), 2 * k)
    return Starters(people, *map_blocks(work, people))


def _offered(affinities: list[Affinity], count: int, people: np.ndarray) -> tuple[np.ndarray]:
    tables = [affinity.propose(affinity.closest(people), count) for affinity in affinities]
    return (np.stack(tables, axis=2).reshape(len(people), count * len(tables)),)
