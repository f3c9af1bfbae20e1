import networkx as nx
import numpy as np
import pytest

from tests.support import datasets
from unbubble.algorithms.measures.monophily import GroupMixing, group_mixing, reading
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute

# Altenburger and Ugander (2018): homophily, then monophily, each for women and men.
PUBLISHED = {
    "amherst41": (0.547651, 0.512111, 0.037767, 0.040643),
    "reed98": (0.583015, 0.438888, 0.017546, 0.026525),
    "haverford76": (0.580880, 0.483391, 0.018572, 0.030510),
    "swarthmore42": (0.544251, 0.522023, 0.023287, 0.030838),
}


def measured(pairs, values, directed=False):
    ends = np.array(list(pairs), int).reshape(-1, 2).T
    graph = Graph.build(np.arange(len(values)), Edges(*ends), directed=directed)
    return group_mixing(graph, Attribute.from_values("group", values, declined=["no"]))


@pytest.mark.parametrize("school", PUBLISHED)
def test_published_values(school):
    graph = datasets.school(school)
    women, men = group_mixing(graph, graph.protected[0])
    found = (women.homophily, men.homophily, women.monophily, men.monophily)
    assert found == pytest.approx(PUBLISHED[school], abs=1e-6)
    assert women.size + men.size == graph.n


def test_unknown_people_and_repeated_directions_change_nothing():
    pairs = list(nx.karate_club_graph().edges)
    values = ["abc"[u % 3] for u in range(34)]
    noise = [(v, u) for u, v in pairs[:20]] + [(u, 34 + u % 2) for u in range(34)]
    assert measured(pairs + noise, [*values, None, "no"], directed=True) == measured(pairs, values)


def test_monophily_needs_no_homophily():
    # Half of group a befriends only a, and half only b.
    inside = nx.complete_graph(5).edges
    across = [(u, v) for u in range(5, 10) for v in range(10, 14)]
    a, b = measured([*inside, *across], ["a"] * 10 + ["b"] * 10)
    assert a == GroupMixing("a", 10, 0.5, 0.5, 1.0)
    assert b == GroupMixing("b", 10, 0.5, 0.0, None)
    assert "about as often" in reading(a) and "differ widely" in reading(a)
    assert "less often" in reading(b) and "no telling" in reading(b)


def test_equal_tastes_are_no_monophily():
    a, _ = measured(nx.complete_graph(8).edges, list("aaaabbbb"))
    assert (a.homophily, a.monophily) == (3 / 7, 0.0)
    assert "differ little" in reading(a)
    assert "more often" in reading(a._replace(homophily=0.7))


def test_nothing_to_measure():
    a, _ = measured([], ["a", "b"])
    assert a == GroupMixing("a", 1, 0.5, None, None)
    assert "nothing to measure" in reading(a)
    assert measured([(0, 1)], [None, None]) == []


def test_numbers_are_refused():
    graph = Graph.build([0, 1], Edges(np.array([0]), np.array([1])))
    with pytest.raises(UnbubbleError, match="numeric"):
        group_mixing(graph, Attribute.from_values("age", [20, 30], numeric=True))
