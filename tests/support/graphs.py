"""Small graphs for property tests, and the ranking protocol."""

from dataclasses import replace

import networkx as nx
import numpy as np

from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.measures.segregation import modred, segregation, segregation_of
from unbubble.algorithms.predictors import make_predictor
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import UNKNOWN, Attribute


def random_graph(seed, *, directed=False, n=None, timed=False):
    """Return a graph with repeats, loops, isolated people, exclusions and unknown values."""
    rng = np.random.default_rng(seed)
    n = n or int(rng.integers(12, 60))
    ends = (rng.random((2, int(rng.integers(n, 5 * n)))) ** 1.5 * (n - 2)).astype(int)
    groups = [["a", "b", "c", None][at] for at in rng.permutation(n) % 4]
    ages = np.where(rng.random(n) < 0.15, np.nan, rng.integers(1950, 2010, n))
    times = np.where(np.arange(ends.shape[1]) % 20, np.arange(ends.shape[1]) // 3, np.nan)
    return Graph.build(
        np.arange(n),
        Edges(*ends, None, times if timed else None),
        directed=directed,
        protected=[Attribute.from_values("group", groups)],
        properties=[Attribute.from_values("born", ages.tolist(), numeric=True)],
        excluded=Edges(*rng.integers(n, size=(2, 5))),
    )


def to_networkx(graph):
    twin = nx.DiGraph() if graph.directed else nx.Graph()
    twin.add_nodes_from(range(graph.n))
    twin.add_edges_from(
        zip(graph.edges.sources.tolist(), graph.edges.targets.tolist(), strict=True)
    )
    return twin


def allowed(graph, u):
    """Return who may be suggested to u."""
    barred = {u, *to_networkx(graph)[u]}
    for pair in zip(*graph.excluded[:2], strict=True):
        barred |= set(pair) if u in pair else set()
    return [v for v in range(graph.n) if v not in barred]


def showing(attribute, share, seed):
    """Return the attribute as declared by only a random share of people."""
    n = len(attribute.codes)
    shown = np.random.default_rng(seed).permutation(n) < share * n
    numbers = np.where(shown, attribute.numbers, np.nan) if attribute.numeric else None
    return replace(attribute, codes=np.where(shown, attribute.codes, UNKNOWN), numbers=numbers)


class Hidden:
    """A graph with a tenth of its edges kept from the product: the newest, if they have times."""

    def __init__(self, graph, seed=0):
        draws = np.random.default_rng(seed).random(graph.edges.size)
        if graph.edges.times is not None:
            draws[np.lexsort((draws, -graph.edges.times))] = np.arange(len(draws)) / len(draws)
        mask = draws < 0.1
        self.graph = graph.with_edges(graph.edges.take(~mask))
        self.links = graph.edges.take(mask).rows(graph.n, directed=graph.directed)

    def hits(self, result):
        pairs = result.suggestions.pairs
        return pairs.take(self.links.contains(pairs.sources, pairs.targets))

    def plain_hits(self, predictor="adamic-adar"):
        top = make_predictor(predictor).fit(self.graph).candidates(Quota.top(10))
        return self.links.contains_rows(top.targets).sum()

    def accepted_modred(self, result, attribute=None):
        attribute, directed = attribute or self.graph.protected[0], self.graph.directed
        links = self.hits(result).simple(directed=directed)
        today = segregation_of(self.graph, attribute).value
        return modred(today, segregation(attribute, links, directed=directed).value)
