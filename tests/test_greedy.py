"""Greedy post-processing, against a twin that has networkx recompute Q for every flip."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from tests.slates import graph_of, settings_of, slate_of
from unbubble.algorithms.fairness import greedy, make_reranker
from unbubble.algorithms.fairness.base import Goal
from unbubble.algorithms.measures.segregation import segregation
from unbubble.errors import UnbubbleError
from unbubble.jobs.recommend import recommend


def decide(slate, **options):
    return make_reranker("greedy", Goal(), **options).decide(slate)


def true_q(slate, predicted):
    attribute = slate.graph.protected[0]
    g = nx.DiGraph() if slate.graph.directed else nx.Graph()
    values = attribute.numbers if attribute.numeric else attribute.codes
    g.add_nodes_from((u, {"x": values[u]}) for u in np.flatnonzero(attribute.known))
    links = slate.graph.edges.joined(slate.pairs.take(predicted))
    g.add_edges_from((u, v) for u, v in zip(*links[:2], strict=True) if u in g and v in g)
    if attribute.numeric:
        return nx.numeric_assortativity_coefficient(g, "x")
    return nx.community.modularity(g, [{u for u in g if values[u] == x} for x in (0, 1)])


def true_changes(slate, predicted):
    now, flips = true_q(slate, predicted), np.eye(len(predicted), dtype=bool)
    return np.array([true_q(slate, predicted ^ flip) - now for flip in flips])


def small_slate(kind):
    slate = slate_of(graph_of(kind, 40))
    rows = np.linspace(0, slate.pairs.size - 1, 40, dtype=int)
    pairs, scores = slate.pairs.take(rows), slate.scores[rows]
    return replace(slate, pairs=pairs, scores=scores, rows=slate.rows[rows], wanted=20)


@pytest.mark.parametrize("kind", ["groups", "numeric", "directed"])
def test_one_shot_flips_the_pairs_that_lower_q_most(kind):
    slate = small_slate(kind)
    changes = true_changes(slate, slate.plain)
    flipped = decide(slate, share=0.075, swap=False).predicted != slate.plain
    np.testing.assert_allclose(np.sort(changes[flipped]), np.sort(changes)[:3], atol=1e-12)


@pytest.mark.parametrize("kind", ["groups", "numeric"])
def test_rescoring_takes_the_best_flip_each_time(kind):
    slate = small_slate(kind)
    twin = slate.plain.copy()
    for _ in range(6):
        twin[np.where(twin == slate.plain, true_changes(slate, twin), np.inf).argmin()] ^= True
    ours = decide(slate, share=0.15, swap=False, rescore=True).predicted
    assert true_q(slate, ours) == pytest.approx(true_q(slate, twin))


def test_a_swap_takes_the_least_certain_of_equal_pairs_and_leaves_the_rest():
    slate = slate_of(graph_of("groups"))
    fair, predicted = decide(slate)
    flipped, codes = predicted != slate.plain, slate.graph.protected[0].codes
    assert flipped.sum() == 2 * round(0.015 * slate.pairs.size)
    np.testing.assert_equal(fair[~flipped], slate.scores[~flipped])
    first, second = codes[slate.pairs.sources], codes[slate.pairs.targets]
    assert (np.minimum(first, second)[flipped] >= 0).all()
    assert ((first == second) == slate.plain)[flipped].all()
    out = flipped & slate.plain
    stayed = predicted & (first == second) & (first == first[out][0])
    assert slate.scores[out].max() <= slate.scores[stayed].min()


def test_no_flip_raises_q_however_many_are_allowed():
    slate = small_slate("groups")
    flipped = decide(slate, share=1, swap=False).predicted != slate.plain
    np.testing.assert_equal(flipped, true_changes(slate, slate.plain) < -1e-12)


def test_a_large_input_is_rescored_in_batches_to_nearly_the_same_q(monkeypatch):
    slate = slate_of(graph_of("numeric"))
    once, exact = (decide(slate, share=0.3, rescore=x).predicted for x in (False, True))
    monkeypatch.setattr(greedy, "_EVALUATIONS", 0)
    batched = decide(slate, share=0.3, rescore=True).predicted
    assert (batched != slate.plain).sum() == (exact != slate.plain).sum()
    assert true_q(slate, batched) == pytest.approx(true_q(slate, exact), abs=0.002)
    assert true_q(slate, exact) < true_q(slate, once)


@pytest.mark.parametrize("kind", ["groups", "numeric", "several"])
@pytest.mark.parametrize("rescore", [False, True])
def test_the_job_replaces_its_share_of_suggestions_and_lowers_q(kind, rescore):
    graph, options = graph_of(kind, 150), {"share": 0.1, "rescore": rescore}
    plain, fair = (
        recommend(graph, settings_of(graph, **chosen)).suggestions.pairs
        for chosen in ({"fairness": "off"}, {"fairness": "greedy", "fairness_options": options})
    )
    assert plain.joined(fair).simple(directed=True).size == 1500 + 150
    before, after = (
        sum(segregation(a, pairs, directed=False).value for a in graph.protected)
        for pairs in (plain, fair)
    )
    assert after < before - 0.05


@pytest.mark.parametrize("share", [-0.1, 3, float("nan")])
def test_a_share_out_of_range_is_refused(share):
    with pytest.raises(UnbubbleError, match="from 0 to 1"):
        make_reranker("greedy", Goal(), share=share)
