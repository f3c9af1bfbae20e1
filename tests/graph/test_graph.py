import numpy as np
import pytest

from tests.support.graphs import random_graph, to_networkx
from unbubble import UnbubbleError
from unbubble.algorithms.holdout.splits import hide_edges, hide_future
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.attribute import Attribute


def pairs(edges):
    return set(zip(edges.sources.tolist(), edges.targets.tolist(), strict=True))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_rows_match_networkx(seed, directed):
    graph = random_graph(seed, directed=directed)
    twin = to_networkx(graph)
    for rows, expected in ((graph.outgoing, twin), (graph.neighbors, twin.to_undirected())):
        found = np.split(rows.indices, rows.indptr[1:-1])
        assert [row.tolist() for row in found] == [sorted(expected[u]) for u in range(graph.n)]


def test_repeats_collapse_to_the_top_weight_and_the_earliest_time():
    edges = Edges(
        *np.array([[0, 1, 0, 2], [1, 0, 1, 2]]),
        np.array([1, 5, np.nan, 9]),
        np.array([7.0, 3, 4, 0]),
    )
    simple = Graph.build([10, 20, 30], edges).edges
    assert [column.tolist() for column in simple] == [[0], [1], [5], [3]]


def test_mixed_keys_sort_integers_first_and_carry_their_values():
    attribute = Attribute.from_values("x", ["p", "q", "r", None])
    graph = Graph.build(["b", 2**70, "a", -1], NO_EDGES, protected=[attribute])
    assert graph.keys.tolist() == [-1, 2**70, "a", "b"]
    assert graph.protected[0].codes.tolist() == [-1, 1, 2, 0]


@pytest.mark.parametrize(
    ("keys", "cause"), [([], "0 people"), ([1, 2, 1], "key 1"), ([1.5], "float"), ([True], "bool")]
)
def test_bad_keys_are_refused(keys, cause):
    with pytest.raises(UnbubbleError, match=cause):
        Graph.build(keys, NO_EDGES)


def test_spellings_merge_and_refusals_stay_unknown():
    values = ["Female", " female", "male", "", None, "Prefer not", float("nan")]
    attribute = Attribute.from_values("gender", values, declined=["prefer NOT"])
    assert attribute.codes.tolist() == [0, 0, 1, -1, -1, -1, -1]
    assert attribute.declined.nonzero()[0].tolist() == [5]
    assert "female" not in repr(attribute).lower()


def test_a_bad_number_is_refused_without_showing_it():
    with pytest.raises(UnbubbleError, match="numeric") as error:
        Attribute.from_values("age", [30, "thirty-one"], numeric=True)
    assert "thirty" not in str(error.value)


def test_splits_hide_different_tenths_and_keep_a_third_for_reporting():
    graph = generate(1000)
    splits = hide_edges(graph, seed=0, folds=3, share=0.1)
    hidden = [pairs(split.hidden) for split in splits]
    assert len(set().union(*hidden)) == sum(map(len, hidden))
    for split, links in zip(splits, hidden, strict=True):
        assert pairs(split.graph.edges) == pairs(graph.edges) - links
        assert len(links) == pytest.approx(graph.edges.size / 10, rel=0.12)
        labelled = split.training.links.contains(*split.hidden[:2])
        assert (labelled != split.held_out.contains(*split.hidden[:2])).all()
        assert (labelled == split.training.is_labelled(*split.hidden.reversed()[:2])).all()
        assert labelled.mean() == pytest.approx(2 / 3, abs=0.06)


def test_an_edge_keeps_its_role_when_others_go():
    graph = generate(500)
    smaller = graph.with_edges(graph.edges.take(np.arange(graph.edges.size) % 50 > 0))
    before, after = (pairs(hide_edges(g, seed=0)[0].hidden) for g in (graph, smaller))
    assert after == before & pairs(smaller.edges)


def test_the_newest_edges_are_hidden_when_there_are_times():
    graph = generate(300)
    times = np.random.default_rng(0).random(graph.edges.size)
    split = hide_future(graph.with_edges(graph.edges._replace(times=times)), seed=0)
    assert split.hidden.times.min() > split.graph.edges.times.max()
    assert split.hidden.size == pytest.approx(graph.edges.size / 10, abs=1)


@pytest.mark.parametrize("seed", range(5))
def test_the_locality_order_visits_everyone_once(seed):
    graph = random_graph(seed)
    assert sorted(graph.locality_order) == list(range(graph.n))


@pytest.mark.parametrize("hub", [False, True])
def test_the_locality_order_keeps_friends_close(hub):
    graph = generate(20_000)
    star = Edges(np.zeros(graph.n * hub, int), np.arange(graph.n * hub))
    place = np.argsort(graph.with_edges(graph.edges.joined(star)).locality_order)
    assert np.median(abs(place[graph.edges.sources] - place[graph.edges.targets])) < 150
