"""Many nights in memory: small changes must not pile up."""

from dataclasses import replace

import numpy as np
import pytest

from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.algorithms.lists.standing import Standing
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.jobs.suggest import recommend, rerank, score
from unbubble.jobs.suggest.renewal import compared_columns, renew
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.settings import Settings


def left_standing(made, settings):
    columns = {name: made.columns[name] for name in ["rank", *compared_columns(settings)]}
    pairs = made.pairs._replace(weights=made.columns["score"])
    return Standing(pairs, columns, np.zeros(made.graph.n, int))


def values(made):
    weights = 1 - (made.columns["rank"] - 1) / 18
    return np.bincount(made.pairs.sources, made.columns["fair_score"] * weights, made.graph.n)


@pytest.mark.parametrize(
    "chosen", [{"max_exposure": 12}, {"max_exposure": "off"}, {"fairness": "off"}], ids=str
)
def test_lists_stay_within_their_bounds_and_settle_each_night(chosen):
    whole = replace(generate(1500, undeclared=0.1), secret="fixed")
    settings = Settings(protected="gender", predictor="resource-allocation", **chosen)
    arrives = np.random.default_rng(0).random(whole.edges.size)
    first = recommend(whole.without(arrives > 0.95), settings)
    made, model, written = first.suggestions, first.model, []
    for share in np.linspace(0.955, 1, 10):
        graph = randomized(whole.without(arrives > share), ())
        scored = score(model, graph)
        made = renew(left_standing(made, settings), model, *scored, settings)
        ideal, worth = map(values, (Suggestions.of(graph, rerank(model, *scored), settings), made))
        assert worth.sum() >= 0.996 * ideal.sum()
        assert not graph.blocked.contains(*made.pairs[:2]).any()
        if cap := model.reranker.cap:
            assert np.bincount(made.pairs.targets).max() <= cap
        else:
            assert (worth >= 0.75 * ideal - 1e-9).all()
        assert renew(left_standing(made, settings), model, *scored, settings).kept.all()
        written.append(1 - made.kept.mean())
    assert 0 < np.mean(written) < 0.3


def test_a_lower_cap_holds_over_the_kept_lists_too():
    graph = randomized(generate(800), ())
    settings = Settings(protected="gender", predictor="resource-allocation", max_exposure=20)
    first = recommend(graph, settings)
    model = replace(first.model, reranker=replace(first.model.reranker, cap=17))
    made = renew(left_standing(first.suggestions, settings), model, *score(model, graph), settings)
    assert np.bincount(first.suggestions.pairs.targets).max() == 20
    assert np.bincount(made.pairs.targets).max() == 17
    assert made.kept.any()
