"""One person's list between runs: the stored model, applied to their neighbourhood.

overview.py     what a run stores of the whole graph
attributes.py   a protected attribute, in the whole graph and in a neighbourhood
exploration.py  whom to read, within a budget
surroundings.py what was read, as a graph
handover.py     what a run and the refreshes pass to each other
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from unbubble.algorithms.holdout.rehearsal import make_pool
from unbubble.algorithms.lists.candidates import Candidates, Quota
from unbubble.algorithms.lists.pool import Pool
from unbubble.algorithms.lists.ranking import rank_in_full
from unbubble.algorithms.model import Model
from unbubble.algorithms.predictors.base import Scorer
from unbubble.graph import Graph
from unbubble.graph.rules import NO_LIST
from unbubble.jobs.refresh.overview import Overview
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.settings import Settings


class Scored(NamedTuple):
    suggestions: Suggestions
    scorer: Scorer
    pool: Pool
    """Its graph has each candidate's values as randomised response shows them."""


def score_one(graph: Graph, model: Model, overview: Overview, settings: Settings) -> Scored:
    """Make the list of the one recipient of a neighbourhood, as a run would."""
    model = overview.local_model(model)
    scorer = _ForRecipients(overview.as_seen(graph, settings), model.predictor.fit(graph))
    pool = make_pool(scorer, model.reranker.quota(scorer.graph), model.calibration)
    ranked = rank_in_full(pool, scorer, model.calibration, model.reranker)
    suggestions = Suggestions.of(graph, ranked, settings)
    if settings.secret and settings.store_sensitive:
        withheld = {"fair_score": overview.fair_scores[: len(suggestions)]}
        suggestions = replace(suggestions, columns=suggestions.columns | withheld)
    return Scored(suggestions, scorer, pool)


@dataclass(eq=False)
class _ForRecipients(Scorer):
    """Spends nothing on the many who get no list."""

    graph: Graph
    scorer: Scorer

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        return self.scorer.pairs(sources, targets)

    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        found = Candidates.empty(len(people), quota)
        if (served := self.graph.allowed.sees[people] != NO_LIST).any():
            found.targets[served], found.scores[served] = self.scorer.block(quota, people[served])
        return found

    def candidates(self, quota: Quota) -> Candidates:
        return self.block(quota, np.arange(self.graph.n, dtype=np.int32))
