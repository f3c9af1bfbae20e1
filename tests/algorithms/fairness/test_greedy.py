"""Greedy post-processing, against a twin that has networkx recompute Q for every flip."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from tests.support.reranking import graph_of, scored_pairs_of, settings_of
from unbubble.algorithms.fairness import greedy, make_reranker
from unbubble.algorithms.fairness.base import Goal
from unbubble.algorithms.measures.segregation import segregation
from unbubble.errors import UnbubbleError
from unbubble.jobs.suggest import recommend


def decide(scored, **options):
    return make_reranker("greedy", Goal(), **options).decide(scored)


def true_q(scored, predicted):
    attribute = scored.graph.protected[0]
    g = nx.DiGraph() if scored.graph.directed else nx.Graph()
    values = attribute.numbers if attribute.numeric else attribute.codes
    g.add_nodes_from((u, {"x": values[u]}) for u in np.flatnonzero(attribute.known))
    links = scored.graph.edges.joined(scored.pairs.take(predicted))
    g.add_edges_from((u, v) for u, v in zip(*links[:2], strict=True) if u in g and v in g)
    if attribute.numeric:
        return nx.numeric_assortativity_coefficient(g, "x")
    return nx.community.modularity(g, [{u for u in g if values[u] == x} for x in (0, 1)])


def true_changes(scored, predicted):
    now, flips = true_q(scored, predicted), np.eye(len(predicted), dtype=bool)
    return np.array([true_q(scored, predicted ^ flip) - now for flip in flips])


def few_scored_pairs(kind):
    scored = scored_pairs_of(graph_of(kind, 40))
    rows = np.linspace(0, scored.pairs.size - 1, 40, dtype=int)
    pairs, scores = scored.pairs.take(rows), scored.scores[rows]
    return replace(scored, pairs=pairs, scores=scores, rows=scored.rows[rows], wanted=20)


@pytest.mark.parametrize("kind", ["groups", "numeric", "directed"])
def test_one_shot_flips_the_pairs_that_lower_q_most(kind):
    scored = few_scored_pairs(kind)
    changes = true_changes(scored, scored.plain)
    flipped = decide(scored, share=0.075, swap=False).predicted != scored.plain
    np.testing.assert_allclose(np.sort(changes[flipped]), np.sort(changes)[:3], atol=1e-12)


@pytest.mark.parametrize("kind", ["groups", "numeric"])
def test_rescoring_takes_the_best_flip_each_time(kind):
    scored = few_scored_pairs(kind)
    twin = scored.plain.copy()
    for _ in range(6):
        twin[np.where(twin == scored.plain, true_changes(scored, twin), np.inf).argmin()] ^= True
    ours = decide(scored, share=0.15, swap=False, rescore=True).predicted
    assert true_q(scored, ours) == pytest.approx(true_q(scored, twin))


def test_a_swap_takes_the_least_certain_of_equal_pairs_and_leaves_the_rest():
    scored = scored_pairs_of(graph_of("groups"))
    fair, predicted = decide(scored)[:2]
    flipped, codes = predicted != scored.plain, scored.graph.protected[0].codes
    assert flipped.sum() == 2 * round(0.015 * scored.pairs.size)
    np.testing.assert_equal(fair[~flipped], scored.scores[~flipped])
    first, second = codes[scored.pairs.sources], codes[scored.pairs.targets]
    assert (np.minimum(first, second)[flipped] >= 0).all()
    assert ((first == second) == scored.plain)[flipped].all()
    out = flipped & scored.plain
    stayed = predicted & (first == second) & (first == first[out][0])
    assert scored.scores[out].max() <= scored.scores[stayed].min()


def test_no_flip_raises_q_however_many_are_allowed():
    scored = few_scored_pairs("groups")
    flipped = decide(scored, share=1, swap=False).predicted != scored.plain
    np.testing.assert_equal(flipped, true_changes(scored, scored.plain) < -1e-12)


def test_a_large_input_is_rescored_in_batches_to_nearly_the_same_q(monkeypatch):
    scored = scored_pairs_of(graph_of("numeric"))
    once, exact = (decide(scored, share=0.3, rescore=x).predicted for x in (False, True))
    monkeypatch.setattr(greedy, "_EVALUATIONS", 0)
    batched = decide(scored, share=0.3, rescore=True).predicted
    assert (batched != scored.plain).sum() == (exact != scored.plain).sum()
    assert true_q(scored, batched) == pytest.approx(true_q(scored, exact), abs=0.002)
    assert true_q(scored, exact) < true_q(scored, once)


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
