"""The contract of a re-ranker. Every method in the registry is held to it."""

from dataclasses import FrozenInstanceError, replace

import numpy as np
import pytest

from tests.support.reranking import graph_of, scored_pairs_of, settings_of
from unbubble.algorithms.fairness import RERANKERS
from unbubble.algorithms.holdout.sampling import non_links
from unbubble.algorithms.model import Model
from unbubble.algorithms.predictors import make_predictor
from unbubble.jobs.suggest import recommend, rerank, score
from unbubble.jobs.suggest.fitting import reranker_of
from unbubble.jobs.suggest.suggestions import Suggestions

KINDS = ["groups", "numeric", "several", "directed"]
METHODS = [(name, {}) for name in RERANKERS] + [("greedy", {"rescore": True})]
K = 5


@pytest.fixture(params=METHODS, ids=lambda method: "-".join([method[0], *method[1]]))
def method(request):
    return dict(zip(("fairness", "fairness_options"), request.param, strict=True), top_k=K)


def lists_of(graph, **settings):
    return recommend(graph, settings_of(graph, **settings)).suggestions


@pytest.mark.parametrize("kind", KINDS)
def test_lists_are_full_distinct_allowed_and_sorted(method, kind):
    graph = graph_of(kind, 150)
    tempting = lists_of(graph, fairness="off", top_k=1).pairs
    graph = replace(graph, excluded=tempting.simple(directed=False))
    found = lists_of(graph, **method)
    sources, targets = found.pairs[:2]
    assert sources.tolist() == np.repeat(np.arange(graph.n), K).tolist()
    assert found.pairs.simple(directed=True).size == graph.n * K
    assert not graph.blocked.contains(sources, targets).any()
    assert (np.diff(found.columns["fair_score"].reshape(-1, K)) <= 0).all()


@pytest.mark.parametrize("infer", ["off", "one-hop"])
def test_lists_repeat(method, infer):
    first, second = (lists_of(graph_of("groups"), infer=infer, **method) for _ in range(2))
    np.testing.assert_equal(first.table(), second.table())


def test_score_stays_in_the_predictors_own_order(method):
    graph = graph_of("groups")
    found = lists_of(graph, **method)
    raw = make_predictor("resource-allocation").fit(graph).pairs(*found.pairs[:2])
    assert (np.diff(found.columns["score"][np.argsort(raw)]) >= -1e-12).all()


@pytest.mark.parametrize("name", [name for name in RERANKERS if name != "off"])
def test_a_given_cap_holds(name):
    graph = graph_of("groups")
    free, capped = (
        np.bincount(lists_of(graph, fairness=name, top_k=K, max_exposure=cap).pairs.targets).max()
        for cap in ("off", 12)
    )
    assert free > 12 >= capped


def test_people_with_few_choices_get_all_of_them(method):
    graph = graph_of("groups", 40).with_edges(graph_of("groups", 40).edges.take(np.arange(0)))
    graph = graph.with_edges(non_links(graph, 760, np.random.default_rng(0)))
    sizes = np.bincount(lists_of(graph, **method).pairs.sources, minlength=graph.n)
    assert sizes.tolist() == np.minimum(graph.n - 1 - graph.degrees, K).tolist()


@pytest.mark.parametrize("kind", KINDS)
def test_given_pairs_are_predicted_by_fair_score_in_the_wanted_number(method, kind):
    scored = scored_pairs_of(graph_of(kind))
    scores, settings = scored.scores.copy(), settings_of(scored.graph, **method)
    fair, predicted = reranker_of(settings).decide(scored)[:2]
    assert predicted.sum() == scored.wanted
    assert fair[predicted].min() >= fair[~predicted].max()
    assert 0 <= fair.min() <= fair.max() <= 1
    np.testing.assert_equal(reranker_of(settings).decide(scored)[:2], (fair, predicted))
    np.testing.assert_equal(scored.scores, scores)


@pytest.mark.parametrize("kind", KINDS)
def test_a_stored_model_gives_the_same_lists(method, kind):
    assert_stored_model_agrees(graph_of(kind), **method)


def test_a_stored_network_gives_the_same_lists():
    assert_stored_model_agrees(graph_of("groups", 1500), predictor="learned")


def assert_stored_model_agrees(graph, **chosen):
    settings = settings_of(graph, public=[a.name for a in graph.protected], **chosen)
    result = recommend(graph, settings)
    model = Model.from_json(result.model.to_json())
    assert model.predictor_name == settings.predictor
    again = Suggestions.of(graph, rerank(model, *score(model, graph)), settings)
    np.testing.assert_equal(again.table(), result.suggestions.table())
    with pytest.raises(FrozenInstanceError):
        model.reranker.cap = 1
