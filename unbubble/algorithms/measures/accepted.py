"""The suggestions that became links: hidden ones in a rehearsal, or real ones afterwards."""

import math
from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.measures.segregation import Segregation, segregation
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute


@dataclass(frozen=True, eq=False)
class Accepted:
    graph: Graph
    hits: np.ndarray
    """For each person, how many of their suggestions became links."""
    links: Edges
    """Each once: two people who were shown each other make one link."""

    @staticmethod
    def of(graph: Graph, taken: Edges) -> "Accepted":
        hits = np.bincount(taken.sources, minlength=graph.n)
        return Accepted(graph, hits, taken.simple(directed=graph.directed))

    @staticmethod
    def findable(graph: Graph, formed: Edges) -> np.ndarray:
        """Count for each person the new links that the rules let their list find."""
        ends = formed if graph.directed else formed.joined(formed.reversed())
        return np.bincount(ends.sources[graph.allowed.eligible(*ends[:2])], minlength=graph.n)

    @property
    def total(self) -> float:
        return float(self.hits.sum())

    def segregation(self, attribute: Attribute) -> Segregation:
        return segregation(attribute, self.links, directed=self.graph.directed)

    def loss(
        self, plain: "Accepted", people: np.ndarray | slice = slice(None)
    ) -> tuple[float, float]:
        """Return the share of the plain ranking's hits that were given up, and its error."""
        hits, had = self.hits[people], plain.hits[people]
        if not (total := float(had.sum())):
            return math.nan, math.nan
        kept, found = float(hits.sum()) / total, np.flatnonzero(hits + had)
        # The two rankings share most hits, so the error comes from the people whose hits differ.
        # One more is added, since a few hits that happen to agree are no proof of no loss.
        spread = np.square(hits[found] - kept * had[found]).sum() + 1
        return 1 - kept, math.sqrt(spread * self.graph.ends_of_a_link) / total
