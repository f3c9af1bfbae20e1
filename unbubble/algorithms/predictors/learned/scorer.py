"""The network applied to one graph's links."""

from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.lists.candidates import Candidates, Quota
from unbubble.algorithms.predictors.base import Scorer
from unbubble.algorithms.predictors.learned.context import Context
from unbubble.algorithms.predictors.learned.features import feature_count
from unbubble.algorithms.predictors.learned.network import Network, apply
from unbubble.algorithms.predictors.learned.scoring import best_candidates, described_pairs
from unbubble.algorithms.predictors.learned.temporal.history import History
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.runtime.blocks import map_rows


@dataclass(eq=False)
class LinkScorer(Scorer):
    graph: Graph
    context: Context
    history: History | None
    network: Network
    symmetric: bool = False
    """Whether a pair's score is the mean of those from its two ends."""

    def __post_init__(self) -> None:
        # Kernels check no bounds.
        if feature_count(self.context, self.history) != len(self.network.gains):
            raise UnbubbleError(
                "The model was fitted to a graph with other times, weights, direction or "
                "properties. Fit it anew: unbubble run --full"
            )

    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        return best_candidates(self.context, self.history, self.network, quota, people)

    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        forward = self._one_way(sources, targets)
        return (forward + self._one_way(targets, sources)) / 2 if self.symmetric else forward

    def chances(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Score pairs that are in order of source, on one thread."""
        chances = np.empty(len(sources))
        apply(self.network, described_pairs(self.context, self.history, sources, targets), chances)
        return chances

    def _one_way(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        def work(rows: np.ndarray) -> tuple[np.ndarray]:
            return (self.chances(sources[rows], targets[rows]),)

        return map_rows(work, np.argsort(sources, kind="stable"), local=True)[0]
