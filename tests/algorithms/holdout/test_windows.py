"""Each window holds what formed in it, and its graph knows nothing later."""

from dataclasses import replace

import numpy as np
import pytest

from unbubble.algorithms.holdout.splits import hide_edges, hide_future
from unbubble.algorithms.holdout.windows import cut_times, windows
from unbubble.graph import Edges, Graph


def timed(seed, directed=False, grain=1):
    rng = np.random.default_rng(seed)
    ends = (rng.random((2, 3000)) * np.linspace(20, 150, 3000)).astype(int)
    times = np.where(rng.random(3000) < 0.05, np.nan, np.arange(3000) // grain)
    rows = Edges(*ends, rng.random(3000), times)
    return Graph.build(np.arange(150), rows.take(rng.permutation(3000)), directed=directed), rows


def pairs_of(edges, directed):
    pairs = zip(edges.sources.tolist(), edges.targets.tolist(), strict=True)
    return {pair if directed else tuple(sorted(pair)) for pair in pairs if pair[0] != pair[1]}


@pytest.mark.parametrize("grain", [1, 300])
@pytest.mark.parametrize("directed", [False, True])
def test_windows_match_a_recount(directed, grain):
    graph, rows = timed(0, directed, grain)
    found, later = windows(graph, 0, reporting=2), pairs_of(rows, directed)
    assert [split.reports for split in found] == [True, True] + [False] * (len(found) - 2)
    assert len(found) == (45 if grain == 1 else 10)
    for split in found:
        past = rows.take(~(rows.times > np.nanmax(split.graph.events.times, initial=-np.inf)))
        earlier = pairs_of(past, directed)
        there = {person for pair in earlier for person in pair}
        assert pairs_of(split.graph.edges, directed) == earlier
        assert split.graph.events.size == np.count_nonzero(past.sources != past.targets)
        np.testing.assert_array_equal(
            split.graph.edges.weights, past.simple(directed=directed).weights
        )
        assert pairs_of(split.hidden, directed) == {p for p in later - earlier if there >= set(p)}
        assert split.reports or not len(split.held_out.indices)
        later = earlier


def test_cuts_are_the_distinct_times_nearest_to_the_shares():
    times = np.array([np.nan, 1, 1, 1, 1, 1, 2, 2, 3, 9])
    assert cut_times(times, np.array([0.05, 0.55, 0.62, 0.99])).tolist() == [1, 2, 9]
    assert not len(cut_times(np.ones(5), np.array([0.5])))


def test_no_event_of_a_hidden_link_stays_in_the_graph():
    graph, _ = timed(1)
    for split in hide_future(graph, 0), *hide_edges(graph, 0, folds=2):
        assert pairs_of(split.graph.events, False) == pairs_of(split.graph.edges, False)
        assert not pairs_of(split.graph.events, False) & pairs_of(split.hidden, False)
    future = hide_future(graph, 0)
    assert np.nanmax(future.graph.events.times) <= future.hidden.times.min()


def test_prompted_links_are_never_hidden():
    graph, _ = timed(2)
    graph = replace(graph, prompted=graph.edges.take(graph.edges.times > 2000))
    for split in *windows(graph, 0), *hide_edges(graph, 0, folds=3), hide_future(graph, 0):
        assert split.hidden.size
        assert not pairs_of(split.hidden, False) & pairs_of(graph.prompted, False)


def test_row_order_does_not_show_in_the_events():
    graph, rows = timed(3, grain=100)
    np.testing.assert_equal(tuple(Graph.build(np.arange(150), rows).events), tuple(graph.events))
