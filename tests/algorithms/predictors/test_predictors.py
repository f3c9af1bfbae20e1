"""The contract that every predictor keeps, and the plain ones against networkx."""

import pickle
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from tests.support import datasets
from tests.support.graphs import allowed, random_graph, to_networkx
from unbubble import UnbubbleError
from unbubble.algorithms.lists.candidates import NOBODY, Quota, best_of
from unbubble.algorithms.predictors import PREDICTORS, TIMED_PREDICTORS, make_predictor
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.rules import Rules


def common_neighbors(twin, pairs):
    return ((u, v, len(nx.common_neighbors(twin, u, v))) for u, v in pairs)


ORACLES = {
    "common-neighbors": common_neighbors,
    "jaccard": nx.jaccard_coefficient,
    "adamic-adar": nx.adamic_adar_index,
    "resource-allocation": nx.resource_allocation_index,
    "preferential-attachment": nx.preferential_attachment,
}


def oracle(name, twin, pairs):
    return np.array([score for *_, score in ORACLES[name](twin, list(pairs))], float)


CASES = [*((name, name in TIMED_PREDICTORS) for name in PREDICTORS), ("learned", True)]
"""Each predictor, and whether its graph has times."""


@pytest.fixture(scope="module", params=[(*c, d) for c in CASES for d in (False, True)], ids=str)
def scorer(request):
    name, timed, directed = request.param
    return make_predictor(name).fit(random_graph(1, directed=directed, n=80, timed=timed))


def wide(graph):
    return Quota(5, 3, *[graph.protected[0].codes[None]] * 2)


def test_candidates_are_allowed_distinct_sorted_and_scored_like_pairs(scorer):
    graph = scorer.graph
    found = scorer.candidates(wide(graph))
    assert (found.targets != NOBODY).mean() > 0.5
    for u, (targets, scores) in enumerate(zip(*found, strict=True)):
        size = np.count_nonzero(targets != NOBODY)
        assert (targets[size:] == NOBODY).all()
        assert len(set(targets[:size]) & set(allowed(graph, u))) == size
        assert (np.diff(scores[: min(size, 5)]) <= 0).all()
        assert (scores >= 0).all()
        assert all(
            graph.protected[0].codes[v] not in (-1, graph.protected[0].codes[u])
            for v in targets[5:size]
        )
        again = scorer.pairs(np.full(size, u, np.int32), targets[:size].copy())
        np.testing.assert_allclose(again, scores[:size], rtol=1e-4)


def test_a_result_depends_neither_on_the_block_nor_on_the_process(scorer):
    whole, some = scorer.candidates(wide(scorer.graph)), np.array([3, 17, 40], np.int32)
    part = pickle.loads(pickle.dumps(scorer)).block(wide(scorer.graph), some)
    np.testing.assert_array_equal(part.targets, whole.targets[some])
    np.testing.assert_array_equal(part.scores, whole.scores[some])


@pytest.mark.parametrize(("name", "timed"), CASES)
@pytest.mark.parametrize("edges", [NO_EDGES, Edges(np.array([0, 1]), np.array([1, 2]))])
def test_the_smallest_graphs(name, timed, edges):
    graph = random_graph(0).with_edges(edges._replace(times=edges.sources * 1.0 if timed else None))
    found = make_predictor(name).fit(graph).candidates(Quota.top(3))
    assert np.isfinite(found.scores).all()
    assert not graph.blocked.contains_rows(found.targets).any()


@pytest.mark.parametrize(("name", "timed"), [c for c in CASES if c[0] not in ("flip", "deepwalk")])
def test_the_protected_attribute_is_no_feature(name, timed):
    graph = random_graph(2, n=80, timed=timed)
    with_it, without = (
        make_predictor(name).fit(g).candidates(Quota.top(5))
        for g in (graph, replace(graph, protected=()))
    )
    np.testing.assert_array_equal(with_it.scores, without.scores)


@pytest.mark.parametrize("name", ORACLES)
@pytest.mark.parametrize("seed", range(6))
def test_the_top_k_is_exactly_that_of_networkx(name, seed):
    graph = random_graph(seed)
    found, twin = make_predictor(name).fit(graph).candidates(Quota.top(4)), to_networkx(graph)
    for u in range(graph.n):
        others = np.array(allowed(graph, u))
        scores = oracle(name, twin, ((u, v) for v in others.tolist()))
        best = np.lexsort((others, -scores))[: min(4, np.count_nonzero(scores))]
        np.testing.assert_allclose(found.scores[u, : len(best)], scores[best], rtol=1e-12)
        assert (found.targets[u, len(best) :] == NOBODY).all()
        if name in ("common-neighbors", "preferential-attachment"):
            assert found.targets[u, : len(best)].tolist() == others[best].tolist()


@pytest.mark.parametrize("name", ORACLES)
def test_raw_indices_equal_networkx_on_a_real_graph(name):
    graph = datasets.load("reed98")
    pairs = np.random.default_rng(0).integers(graph.n, size=(2, 2000), dtype=np.int32)
    sources, targets = pairs[:, pairs[0] != pairs[1]].copy(order="C")
    expected = oracle(
        name, to_networkx(graph), zip(sources.tolist(), targets.tolist(), strict=True)
    )
    found = make_predictor(name).fit(graph).pairs(sources, targets)
    np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.mark.parametrize("name", list(ORACLES)[:4])
def test_a_hub_that_is_not_walked_changes_no_score(name):
    small = random_graph(3, n=300)
    star = Edges(np.full(280, 299), np.arange(280))
    graph = Graph.build(small.keys, small.edges.joined(star))
    walked, bounded = (
        make_predictor(name, hub_degree=limit).fit(graph).candidates(Quota.top(5))
        for limit in (1000, 200)
    )
    np.testing.assert_allclose(bounded.scores, walked.scores, rtol=1e-12)


@pytest.mark.parametrize("name", list(ORACLES)[:4])
@pytest.mark.parametrize("seed", range(3))
def test_scores_stay_exact_among_many_hubs(name, seed):
    graph = random_graph(seed, n=200)
    limit = int(np.quantile(graph.degrees, 0.8))
    found = make_predictor(name, hub_degree=limit).fit(graph).candidates(Quota.top(5))
    people, places = np.nonzero(found.targets != NOBODY)
    pairs = zip(people.tolist(), found.targets[people, places].tolist(), strict=True)
    assert len(people) > 2 * graph.n
    np.testing.assert_allclose(
        found.scores[people, places], oracle(name, to_networkx(graph), pairs)
    )


@pytest.mark.parametrize("name", [*list(ORACLES)[:4], "recent-adamic-adar"])
@pytest.mark.parametrize("tenants", [1, 7])
def test_the_short_cut_through_large_people_changes_no_list(name, tenants):
    rng, n = np.random.default_rng(0), 900
    rows = Edges(*rng.integers(n, size=(2, 500)))
    for centre, leaves in enumerate([np.arange(5, 500), np.arange(300, 900), np.arange(4, n, 2)]):
        rows = rows.joined(Edges(np.full(len(leaves), centre), leaves))
    rules = Rules(np.arange(n, dtype=np.int32) % tenants)
    graph = Graph.build(np.arange(n), rows._replace(times=rng.random(rows.size)), rules=rules)
    scorer, everyone = make_predictor(name).fit(graph), np.arange(n, dtype=np.int32)
    found = scorer.candidates(Quota.top(5))
    for u in everyone[::3]:
        others = everyone[allowed(graph, u)]
        others = others[graph.allowed.eligible(u, others)]
        scores = scorer.pairs(np.full_like(others, u), others)
        np.testing.assert_allclose(found.scores[u], np.sort(scores)[:-6:-1], atol=1e-12)


@pytest.mark.parametrize("count", [1, 10, 30, 100])
@pytest.mark.parametrize("seed", range(4))
def test_best_of_equals_a_sort(count, seed):
    rng = np.random.default_rng(seed)
    pool, scores = rng.permutation(700).astype(np.int32), rng.integers(-5, 40, 700) / 7
    targets = np.empty(count, np.int32)
    assert best_of(pool, scores, targets, np.empty(count)) == count
    assert targets.tolist() == pool[np.lexsort((pool, -scores))[:count]].tolist()


def test_unknown_names_and_options_offer_the_near_match():
    with pytest.raises(UnbubbleError, match="'adamic-adar'"):
        make_predictor("adamic_adar")
    with pytest.raises(UnbubbleError, match="'hub_degree'"):
        make_predictor("jaccard", hub_degre=5)
    with pytest.raises(UnbubbleError, match="integer"):
        make_predictor("jaccard", hub_degree="many")
