"""Tell whether a type of signal or membership says anything about who links to whom.

A sample of links is compared with the same links after their targets are shuffled inside each
partition, which keeps everyone's degree. A type is relevant if the real ones more often have the
stronger tie, or more paths through the closest people, beyond what chance gives (a sign test).
"""

import numpy as np

from unbubble.algorithms.predictors.affinity.base import Affinity
from unbubble.graph import Edges
from unbubble.graph.hashing import pair_draws

_LINKS = 20_000
_STANDARD_ERRORS = 4.0
_SAMPLE, _SHUFFLE = 21, 22


def is_relevant(affinity: Affinity, links: Edges) -> bool:
    """Test a type against links of its own graph."""
    graph = affinity.graph
    links = links.take(pair_draws(graph, *links[:2], 0, _SAMPLE) * links.size < _LINKS)
    sources, targets = links[:2]
    partition = graph.rules.partition
    partitions = np.zeros(links.size) if partition is None else partition[targets]
    draws, others = pair_draws(graph, sources, targets, 0, _SHUFFLE), np.empty_like(targets)
    others[np.argsort(partitions, kind="stable")] = targets[np.lexsort((draws, partitions))]
    sources, targets, others = (x[others != sources] for x in (sources, targets, others))
    people, rows = np.unique(sources, return_inverse=True)
    closest = affinity.closest(people)
    real, shuffled = (
        np.stack([affinity.strengths(sources, x), affinity.through_friends(closest, rows, x)[:, 0]])
        for x in (targets, others)
    )
    signs = np.sign(real - shuffled)
    direct, paths = signs.sum(axis=1) / np.sqrt(np.abs(signs).sum(axis=1) + 1)
    # One of a real target's links is the source's own and ends no path, so fewer paths say nothing.
    return bool(max(abs(direct), paths) > _STANDARD_ERRORS)
