"""Check on the tuning links that a predictor earns its place against the plain ones.

They race: lists are made for a few people at first, and for more only while an alternative could
still win.
"""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from unbubble.algorithms.holdout.sample import SAMPLE_SEED, padded
from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.predictors import TIMED_PREDICTORS, make_predictor
from unbubble.graph.hashing import sample_people
from unbubble.runtime.blocks import map_blocks

# Enough people are asked to cover about this many edges.
_EDGES = 200_000
_FEWEST_HITS, _STANDARD_ERRORS = 200, 2
# The first round has this share of the people. An alternative drops out so many errors behind.
_FIRST_ROUND, _HOPELESS = 0.25, 4


def best_alternative(alternatives: Sequence[str], trials: Sequence[Trial], k: int) -> str | None:
    """Return the alternative that finds most links, if it finds more than the trials' own top k.

    With so few hits that nothing can have been learned, the best alternative wins regardless. With
    time, far more is learned from than the trials show, so it must instead win beyond noise.
    """
    if not alternatives:
        return None
    whole = trials[0].pool.graph
    timed = whole.events is not None
    names = [*alternatives, *(TIMED_PREDICTORS if timed else ())]
    own, (leads, variances), racing = 0, np.zeros((2, len(names))), np.arange(len(names))
    for trial, rows in _rounds(trials):
        found = _hits(trial, rows, trial.pool.targets[rows, :k])
        own += found.sum()
        for at in racing:
            gaps = hits_of(names[at], trial, rows, k) - found
            leads[at] += gaps.sum()
            variances[at] += whole.ends_of_a_link * np.square(gaps).sum()
        if own >= _FEWEST_HITS:
            racing = racing[(leads > -_HOPELESS * np.sqrt(variances))[racing]]
        if not len(racing):
            return None
    margins = (leads - timed * _STANDARD_ERRORS * np.sqrt(variances))[racing]
    unlearned = not timed and own + max(leads.max(), 0) < _FEWEST_HITS
    return names[racing[margins.argmax()]] if unlearned or margins.max() > 0 else None


def _rounds(trials: Sequence[Trial]) -> Iterator[tuple[Trial, np.ndarray]]:
    """Yield the rows of a sample of the people who have a link to find, a part at a time."""
    for trial in trials:
        graph, people = trial.pool.graph, trial.pool.people
        seeking = np.flatnonzero(np.diff(trial.links.indptr)[people])
        count = graph.n * _EDGES / (graph.edges.size + 1)
        first, all_asked = (
            np.isin(people[seeking], sample_people(graph, round(share * count), SAMPLE_SEED))
            for share in (_FIRST_ROUND, 1)
        )
        yield from ((trial, seeking[part]) for part in (first, all_asked & ~first) if part.any())


def hits_of(predictor: str, trial: Trial, rows: np.ndarray, k: int) -> np.ndarray:
    """Return the hits that a plain predictor's lists would have, for these rows of a trial."""
    work = partial(make_predictor(predictor).fit(trial.pool.graph).block, Quota.top(k))
    return _hits(trial, rows, map_blocks(work, trial.pool.people[rows])[0])


def _hits(trial: Trial, rows: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Return the hits of the lists of these rows."""
    people = trial.pool.people[rows]
    lists = padded(trial.pool.graph, people, targets)
    found = trial.links.contains(people.repeat(lists.shape[1]), lists.ravel())
    return found.reshape(lists.shape).sum(axis=1)
