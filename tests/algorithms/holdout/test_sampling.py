from collections import Counter
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest

from unbubble.algorithms.holdout.sampling import non_links, paper_split
from unbubble.graph import NO_EDGES, Edges, Graph

either_kind = pytest.mark.parametrize("directed", [False, True])


def random_graph(n, m, directed, seed=0):
    ends = np.random.default_rng(seed).integers(n, size=(2, m))
    return Graph.build(np.arange(n), Edges(*ends), directed=directed)


def listed(pairs):
    return list(zip(pairs.sources.tolist(), pairs.targets.tolist(), strict=True))


def components(graph):
    twin = nx.empty_graph(graph.n)
    twin.add_edges_from(listed(graph.edges))
    return nx.number_connected_components(twin)


@either_kind
@pytest.mark.parametrize(("n", "m"), [(1, 0), (2, 0), (3, 99), (6, 0), (9, 20), (12, 150)])
def test_asking_for_too_many_gives_each_non_link_once(n, m, directed):
    graph = random_graph(n, m, directed)
    avoid = Edges(*np.random.default_rng(1).integers(n, size=(2, n // 3)))
    taken = set(
        listed(graph.edges) + listed(avoid) + listed(NO_EDGES if directed else avoid.reversed())
    )
    every_pair = (permutations if directed else combinations)(range(n), 2)
    drawn = non_links(graph, 10_000, np.random.default_rng(0), avoid)
    assert sorted(listed(drawn)) == [pair for pair in every_pair if pair not in taken]


@either_kind
def test_non_links_are_uniform(directed):
    graph, rng = random_graph(6, 8, directed), np.random.default_rng(0)
    counts = Counter(pair for _ in range(1500) for pair in listed(non_links(graph, 4, rng)))
    expected = 6000 / ((30 if directed else 15) - graph.edges.size)
    assert all(abs(count - expected) < 4 * expected**0.5 for count in counts.values())


def test_non_links_of_a_graph_with_more_pairs_than_int32_holds():
    drawn = non_links(random_graph(200_000, 10, False), 1000, np.random.default_rng(0))
    assert len(set(listed(drawn))) == 1000
    assert (drawn.sources < drawn.targets).all()
    assert 190_000 < drawn.targets.max() < 200_000


@either_kind
def test_the_split_hides_its_share_among_as_many_non_links(directed):
    graph = random_graph(200, 3000, directed)
    train, examples = paper_split(graph, seed=0)
    pairs = list(zip(listed(examples), examples.labels, strict=True))
    hidden = [pair for pair, is_link in pairs if is_link]
    assert sorted(hidden + listed(train.edges)) == listed(graph.edges)
    assert 2 * len(hidden) == 2 * round(0.8 * graph.edges.size) == len(set(listed(examples)))
    assert not {pair for pair, is_link in pairs if not is_link} & set(listed(graph.edges))
    assert examples.labels[:500].mean() == pytest.approx(0.5, abs=0.1)


@either_kind
@pytest.mark.parametrize("m", [0, 60, 150, 600])
def test_the_split_cuts_nobody_off(m, directed):
    graph = random_graph(100, m, directed)
    train, _ = paper_split(graph, seed=0, hidden_share=1.0)
    assert components(train) == components(graph) == graph.n - train.edges.size


def test_the_seed_decides_the_split():
    graph = random_graph(50, 400, False)
    first, again, other = (listed(paper_split(graph, seed)[1]) for seed in (1, 1, 2))
    assert first == again != other
