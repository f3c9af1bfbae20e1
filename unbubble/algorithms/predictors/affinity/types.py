"""Choose among a graph's types of signal and membership."""

from typing import NamedTuple

from unbubble.algorithms.predictors.affinity.base import Affinity
from unbubble.algorithms.predictors.affinity.memberships import Memberships
from unbubble.algorithms.predictors.affinity.relevance import is_relevant
from unbubble.algorithms.predictors.affinity.signals import Signals
from unbubble.graph import NO_EDGES, Edges, Graph


class Types(NamedTuple):
    signals: tuple[str, ...]
    memberships: tuple[str, ...]

    @classmethod
    def of(cls, graph: Graph) -> "Types":
        return cls(tuple(graph.signals), tuple(graph.memberships))

    @classmethod
    def relevant(cls, graph: Graph, links: Edges) -> "Types":
        """Return the types that say something of these links of the graph."""
        signals, memberships = (
            tuple(name for name, rows in types.items() if is_relevant(index(graph, rows), links))
            for index, types in ((Signals.of, graph.signals), (Memberships.of, graph.memberships))
        )
        return cls(signals, memberships)

    def affinities(self, graph: Graph) -> list[Affinity]:
        """Index these types. One that the graph lacks has no rows."""
        return [
            *(Signals.of(graph, graph.signals.get(x, NO_EDGES)) for x in self.signals),
            *(Memberships.of(graph, graph.memberships.get(x, NO_EDGES)) for x in self.memberships),
        ]
