"""Rehearse for people with no links, by taking all links away from some who have them."""

from dataclasses import replace

import numpy as np

from unbubble.algorithms.holdout.splits import TrainingSet, unaided
from unbubble.algorithms.holdout.windows import cut_times
from unbubble.graph.hashing import pair_draws

NEWCOMER_SHARE = 0.1
# With times, the links to find are this share of the newest.
_NEWEST = 0.1
_PEOPLE = 23


def as_newcomers(training: TrainingSet, turn: int) -> tuple[TrainingSet, np.ndarray]:
    """Return a set in which some people have lost their links, and who they are.

    The links are gone from the graph, so they show in no feature of anyone. Each turn takes others.
    """
    graph, everyone = training.graph, np.arange(training.graph.n, dtype=np.int32)
    new = pair_draws(graph, everyone, everyone, training.seed, _PEOPLE) // NEWCOMER_SHARE == turn
    links = graph.edges.take(unaided(graph))
    if graph.events is not None and links.times is not None:
        for start in cut_times(links.times, np.array([1 - _NEWEST])):
            graph, links = graph.before(start), links.take(links.times >= start)
            graph = replace(graph, rules=graph.rules.among(new | (graph.degrees > 0)))
    if not graph.directed:
        links = links.joined(links.reversed()).simple(directed=True)
    rest = graph.without(new[graph.edges.sources] | new[graph.edges.targets])
    found = links.take(new[links.sources] & training.is_labelled(*links[:2]))
    return replace(training, graph=rest, links=found.rows(graph.n, directed=True)), everyone[new]
