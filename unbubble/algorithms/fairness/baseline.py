"""What the paper's two post-processors share when they make lists."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from unbubble.algorithms.fairness.base import Reranker, wide_quota
from unbubble.algorithms.fairness.matching import match
from unbubble.algorithms.holdout.trials import Trial
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.lists.pool import Lists, Pool
from unbubble.graph import Graph


@dataclass(frozen=True)
class Baseline(Reranker, ABC):
    """A method with no target and no budget. It caps exposure only when given a number."""

    @abstractmethod
    def adjusted(self, pool: Pool) -> np.ndarray:
        """Return the fair score of every candidate."""

    def quota(self, graph: Graph) -> Quota:
        return wide_quota(graph, self.goal.k, graph.protected)

    def tuned(self, trials: Sequence[Trial]) -> Self:
        return replace(self, cap=self.goal.max_exposure or 0)

    def rank(self, pool: Pool) -> Lists:
        lists = match(replace(pool, scores=self.adjusted(pool)), self.goal.k, self.cap)
        scores = np.zeros_like(lists.scores)
        for j, targets in enumerate(lists.targets.T):
            columns = (pool.targets == targets[:, None]).argmax(axis=1)
            scores[:, j] = pool.scores[np.arange(len(columns)), columns]
        return lists._replace(scores=scores * lists.filled)
