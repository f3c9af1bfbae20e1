"""Check on the tuning links that a predictor earns its place against the plain ones."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.lists.padding import pad
from unbubble.algorithms.predictors import TIMED_PREDICTORS, make_predictor
from unbubble.graph.hashing import sample_people
from unbubble.runtime.blocks import map_blocks

# Enough people are asked to cover about this many edges.
_EDGES = 200_000
_FEWEST_HITS, _STANDARD_ERRORS = 200, 2


def best_alternative(alternatives: Sequence[str], trials: Sequence[Trial], k: int) -> str | None:
    """Return the alternative that finds most links, if it finds more than the trials' own top k.

    With so few hits that nothing can have been learned, the best alternative wins regardless. With
    time, far more is learned from than the trials show, so it must instead win beyond noise.
    """
    if not alternatives:
        return None
    whole = trials[0].pool.graph
    timed = whole.events is not None
    names = [None, *alternatives, *(TIMED_PREDICTORS if timed else ())]
    hits, squared_gaps = np.zeros((2, len(names)))
    for trial in trials:
        found = _hits(names, trial, k)
        hits += found.sum(axis=1)
        squared_gaps += ((found - found[0]) ** 2).sum(axis=1)
    if timed:
        hits[1:] -= _STANDARD_ERRORS * np.sqrt(whole.ends_of_a_link * squared_gaps[1:])
    elif hits.max() < _FEWEST_HITS:
        hits[0] = -1
    return names[int(hits.argmax())]


def _hits(names: Sequence[str | None], trial: Trial, k: int) -> np.ndarray:
    """Return each predictor's hits for each of a sample of people. None is the trial's own."""
    graph = trial.pool.graph
    people = sample_people(graph, graph.n * _EDGES // (graph.edges.size + 1), seed=0)
    lists, hits = trial.pool.targets[:, :k].copy(), []
    for name in names:
        if name:
            work = partial(make_predictor(name).fit(graph).block, Quota.top(k))
            lists[people] = map_blocks(work, people)[0]
        hits.append(trial.links.contains_rows(pad(graph, lists, 0))[people].sum(axis=1))
    return np.array(hits)
