"""Models of who accepts a suggestion. None sees a recommender's scores, ranks or name.

    mutual-friends   rate * (m + 1) / (m + 1 + M), for a pair with m mutual connections, where M is
                     the mean of m over the links at the start
    hidden-links     1 for a real link that was hidden before the start, and 0 for any other pair
    flat             rate

The chance is multiplied by `cross` where the two declared different groups. Each pair has one
random draw, from its keys and the seed, so it answers every recommender alike.
"""

import numpy as np

from unbubble.algorithms.holdout.splits import OUTSIDE_SEEDS, hide_edges
from unbubble.algorithms.predictors.neighborhood import CommonNeighbors
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import UNKNOWN
from unbubble.graph.hashing import pair_draws

HIDDEN_SHARE = 0.3


class Acceptance:
    """The flat model, which the others refine. `start` is the graph of round 0."""

    def __init__(self, graph: Graph, rate: float, seed: int) -> None:
        self.start, self.rate, self.seed = graph, rate, seed + OUTSIDE_SEEDS

    def __str__(self) -> str:
        return f"Every suggestion is accepted with chance {self.rate:g}."

    def chances(self, graph: Graph, pairs: Edges) -> np.ndarray:
        return np.full(pairs.size, self.rate)

    def accepts(
        self, graph: Graph, pairs: Edges, cross: float, interest: float = 1, earlier: int = 0
    ) -> np.ndarray:
        """Tell which pairs become links. The first protected attribute defines the groups.

        Pairs that were shown `earlier` times draw anew, at their chance times their `interest`.
        """
        first, second = (graph.protected[0].bands[0][end] for end in pairs[:2])
        apart = (first != second) & (first != UNKNOWN) & (second != UNKNOWN)
        draws = pair_draws(graph, pairs.sources, pairs.targets, self.seed, earlier)
        return draws < interest * self.chances(graph, pairs) * np.where(apart, cross, 1)


class MutualFriends(Acceptance):
    def __init__(self, graph: Graph, rate: float, seed: int) -> None:
        super().__init__(graph, rate, seed)
        self.typical = _mutual(graph, graph.edges).sum() / max(graph.edges.size, 1)

    def __str__(self) -> str:
        return (
            f"A pair with m mutual connections accepts with chance {self.rate:g} * (m + 1) / "
            f"(m + 1 + {self.typical:.1f}); the last is the mean m of today's links."
        )

    def chances(self, graph: Graph, pairs: Edges) -> np.ndarray:
        closeness = _mutual(graph, pairs) + 1
        return self.rate * closeness / (closeness + self.typical)


class HiddenLinks(Acceptance):
    def __init__(self, graph: Graph, rate: float, seed: int) -> None:
        super().__init__(graph, rate, seed)
        self.real = graph.outgoing
        self.start = hide_edges(graph, self.seed, share=HIDDEN_SHARE)[0].graph

    def __str__(self) -> str:
        return (
            f"{HIDDEN_SHARE:.0%} of the real links are hidden at the start, and a suggestion is "
            "accepted only if it is one of them."
        )

    def chances(self, graph: Graph, pairs: Edges) -> np.ndarray:
        return self.real.contains(pairs.sources, pairs.targets)


MODELS: dict[str, type[Acceptance]] = {
    "mutual-friends": MutualFriends,
    "hidden-links": HiddenLinks,
    "flat": Acceptance,
}


def _mutual(graph: Graph, pairs: Edges) -> np.ndarray:
    return CommonNeighbors().fit(graph).pairs(pairs.sources, pairs.targets)
