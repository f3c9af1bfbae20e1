"""The split behind the accuracy tables. Its draws are numpy's, so none is one of the job's own."""

import numpy as np

from unbubble.algorithms.holdout.splits import HIDDEN_SHARE
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.measures.accepted import Accepted
from unbubble.algorithms.measures.segregation import modred, segregation_of
from unbubble.algorithms.predictors import make_predictor
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute
from unbubble.jobs.suggest import Recommendation


class Hidden:
    """A graph with some edges kept from the product: the newest, if they have times."""

    def __init__(self, graph: Graph, seed: int = 0) -> None:
        edges = graph.edges
        place = np.random.default_rng(seed).random(edges.size)
        if edges.times is not None:
            place = np.lexsort((place, -edges.times)).argsort() / edges.size
        self.graph = graph.without(place < HIDDEN_SHARE)
        if edges.times is not None:
            first = edges.times[place < HIDDEN_SHARE].min()
            self.graph = self.graph.before(np.nextafter(first, np.inf))
        self.links = edges.take(place < HIDDEN_SHARE).rows(graph.n, directed=graph.directed)

    def accepted(self, result: Recommendation) -> Accepted:
        pairs = result.suggestions.pairs
        return Accepted.of(self.graph, pairs.take(self.links.contains(*pairs[:2])))

    def plain_hits(self) -> int:
        top = make_predictor("adamic-adar").fit(self.graph).candidates(Quota.top(10))
        return self.links.contains_rows(top.targets).sum()

    def accepted_modred(self, result: Recommendation, attribute: Attribute | None = None) -> float:
        attribute = attribute or self.graph.protected[0]
        today = segregation_of(self.graph, attribute)
        return modred(today.value, self.accepted(result).segregation(attribute).value)
