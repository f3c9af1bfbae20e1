"""People who look at their whole list in every round, and tire of those whom they ignore.

    chance after ignoring a suggestion n times = the acceptance model's * (1 - fatigue) ** n

Each showing is a new draw, and fatigue never wears off.
"""

import numpy as np

from unbubble.algorithms.simulation.acceptance import Acceptance
from unbubble.graph import Edges, Graph


class Audience:
    def __init__(self, model: Acceptance, fatigue: float, cross: float) -> None:
        self.model, self.fatigue, self.cross = model, fatigue, cross
        self._shown = np.empty(0, np.int64)

    def __str__(self) -> str:
        return (
            "Everyone sees their whole list in each round, a day apart. An ignored suggestion may "
            f"be made again, and has lost {self.fatigue:.0%} of its chance each time."
        )

    def accepts(self, graph: Graph, pairs: Edges) -> np.ndarray:
        """Show each source its targets, and tell which pairs become links."""
        codes = pairs.sources.astype(np.int64) << 32 | pairs.targets
        earlier = np.searchsorted(self._shown, codes + 1) - np.searchsorted(self._shown, codes)
        self._shown = np.sort(np.append(self._shown, codes), kind="stable")
        accepted = np.zeros(pairs.size, bool)
        for times in np.unique(earlier).tolist():
            rows, interest = earlier == times, (1 - self.fatigue) ** times
            accepted[rows] = self.model.accepts(
                graph, pairs.take(rows), self.cross, interest, times
            )
        return accepted
