"""Play the baselines on the rehearsal's windows of history, for the lists to be compared with.

Only someone with a link to find can have a hit, so only their lists are made. That is a small part
of everyone, and on a large graph a sample of it.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unbubble.algorithms.holdout.model_selection import hits_of
from unbubble.algorithms.holdout.sample import SAMPLE_SEED
from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.measures.accepted import Accepted
from unbubble.graph.hashing import sample_people
from unbubble.jobs.results.summary import Baseline, Estimate, Replay
from unbubble.jobs.statistics.estimates import around
from unbubble.jobs.statistics.small_counts import enough

BASELINES = {
    "adamic-adar": "adamic-adar",
    "popular": "preferential-attachment",
    "recently-popular": "recently-popular",
    "recent-adamic-adar": "recent-adamic-adar",
}
"""Each one's name, and its predictor."""

_MOST_PEOPLE = 10_000


def against_baselines(
    trials: Sequence[Trial], fair: Accepted, plain: Accepted, k: int
) -> Replay | None:
    """Take the held-out trials and what the lists did on them. None without times."""
    graph = fair.graph
    if graph.events is None:
        return None
    seeking = np.any([np.diff(links.indptr) for _, links in trials], axis=0)
    count = _MOST_PEOPLE * len(trials[0].pool.people) // max(int(seeking.sum()), 1)
    asked, baselines = sample_people(graph, count, SAMPLE_SEED), []
    for name, predictor in BASELINES.items():
        hits = np.zeros(graph.n, int)
        for trial in trials:
            people = trial.pool.people
            rows = np.flatnonzero(
                np.isin(people, asked) & (np.diff(trial.links.indptr) > 0)[people]
            )
            if len(rows):
                hits[people[rows]] += hits_of(predictor, trial, rows, k)
        multiple = _multiple(fair, replace(fair, hits=hits), asked)
        baselines.append(Baseline(name=name, hits=hits.sum(), multiple=multiple))
    made, plainly = (outcome.hits[asked].sum() for outcome in (fair, plain))
    return Replay(hits=made, plain_hits=plainly, baselines=baselines)


def _multiple(made: Accepted, baseline: Accepted, people: np.ndarray) -> Estimate:
    """Return the ratio of hits, with an interval that is symmetric in its logarithm."""
    if not enough(min(made.hits[people].sum(), baseline.hits[people].sum())):
        return Estimate()
    loss, error = made.loss(baseline, people)
    logarithm = around(np.log(1 - loss), error / (1 - loss))
    return Estimate(**{name: np.exp(value) for name, value in logarithm})
