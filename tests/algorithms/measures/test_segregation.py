from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from tests.support import datasets
from tests.support.graphs import allowed, random_graph, to_networkx
from unbubble.algorithms.measures.segregation import modred, segregation, segregation_of
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import NO_EDGES, Edges

CASES = pytest.mark.parametrize(
    ("seed", "directed", "name"),
    [(s, d, name) for s in range(4) for d in (False, True) for name in ("group", "born")],
)


def by_networkx(twin, attribute):
    known = twin.subgraph(np.flatnonzero(attribute.known).tolist()).copy()
    if attribute.numeric:
        nx.set_node_attributes(known, dict(enumerate(attribute.numbers - 1980)), "x")
        return nx.numeric_assortativity_coefficient(known, "x")
    groups = [
        set(np.flatnonzero(attribute.codes == g).tolist()) for g in range(len(attribute.groups))
    ]
    return nx.community.modularity(known, groups)


@CASES
def test_the_value_and_every_single_change_equal_networkx(seed, directed, name):
    graph = random_graph(seed, directed=directed)
    attribute, twin = graph.attribute(name), to_networkx(graph)
    today = segregation_of(graph, attribute)
    assert today.value == pytest.approx(by_networkx(twin, attribute), abs=1e-12)
    changes = [(1, 2, v) for v in allowed(graph, 2)[:6]] + [(-1, *e) for e in list(twin.edges)[:6]]
    for sign, u, v in changes:
        changed = twin.copy()
        (changed.add_edge if sign > 0 else changed.remove_edge)(u, v)
        expected = by_networkx(changed, attribute) if attribute.known[[u, v]].all() else np.nan
        found = today.after(np.array([u]), np.array([v]), sign)[0]
        assert found == pytest.approx(expected, abs=1e-12, nan_ok=True)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", ["gender", "age"])
def test_cost_is_the_first_order_change_and_unknown_is_neutral(name, directed):
    graph = replace(generate(3000, undeclared=0.2), directed=directed)
    today = segregation_of(graph, graph.attribute(name))
    sources, targets = np.random.default_rng(0).integers(graph.n, size=(2, 500))
    exact = np.nan_to_num(today.after(sources, targets) - today.value) * today.links
    np.testing.assert_allclose(today.cost(sources, targets), np.clip(exact, -2, 2), atol=2e-3)


def test_probabilities_give_the_expected_share_inside_a_group():
    graph = random_graph(0)
    chances = np.random.default_rng(0).dirichlet(np.ones(3), graph.n)
    sources, targets = graph.edges[:2]
    shares = (chances[sources] + chances[targets]).mean(axis=0) / 2
    expected = (chances[sources] * chances[targets]).sum(axis=1).mean() - (shares**2).sum()
    soft = replace(graph.protected[0], inferred=chances)
    assert segregation_of(graph, soft).value == pytest.approx(expected)


def test_undefined_values_are_nan():
    attribute = random_graph(0).protected[0]
    empty = segregation(attribute, NO_EDGES, directed=False)
    assert np.isnan(empty.value)
    assert empty.cost(np.array([0]), np.array([1])) == 0
    assert np.isnan(modred(0.0, 0.1))


@pytest.mark.parametrize(
    ("name", "column", "published"),
    [
        ("amherst41", "gender", 0.0298),
        ("caltech36", "dorm", 0.387),
        ("lastfm-asia", "country", 0.751),
    ],
)
def test_known_values_of_real_graphs(name, column, published):
    graph = datasets.load(name, column)
    assert segregation_of(graph, graph.protected[0]).value == pytest.approx(published, rel=2e-3)


def test_the_directed_modularity_of_the_papers_first_figure():
    graph = datasets.load("dutch-school", "gender", directed=True)
    rows = np.loadtxt(datasets.files("dutch-school")[1], delimiter=",", skiprows=1, dtype=int)
    wave = Edges(*rows[rows[:, 2] == 1, :2].T)
    assert segregation_of(graph.with_edges(wave), graph.protected[0]).value == pytest.approx(
        0.3033, abs=1e-4
    )
