"""Check on the tuning links that a predictor earns its place against the plain ones."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.lists.padding import pad
from unbubble.algorithms.predictors import make_predictor
from unbubble.graph.hashing import sample_people
from unbubble.runtime.blocks import map_blocks

# Enough people are asked to cover about this many edges.
_EDGES = 200_000
_FEWEST_HITS = 200


def best_alternative(alternatives: Sequence[str], trials: Sequence[Trial], k: int) -> str | None:
    """Return the alternative that finds most links, if it finds more than the trials' own top k.

    With so few hits that nothing can have been learned, the best alternative wins regardless.
    """
    if not alternatives:
        return None
    hits = np.zeros(1 + len(alternatives))
    for pool, links in trials:
        graph = pool.graph
        people = sample_people(graph, graph.n * _EDGES // (graph.edges.size + 1), seed=0)
        lists = pool.targets[:, :k].copy()
        for entry, name in enumerate([None, *alternatives]):
            if name:
                work = partial(make_predictor(name).fit(graph).block, Quota.top(k))
                lists[people] = map_blocks(work, people)[0]
            hits[entry] += links.contains_rows(pad(graph, lists, 0))[people].sum()
    if hits.max() < _FEWEST_HITS:
        hits[0] = -1
    return [None, *alternatives][int(hits.argmax())]
