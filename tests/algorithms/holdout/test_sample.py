"""A large graph is rehearsed on a sample of its lists, to the same effect."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.reranking import graph_of, settings_of
from unbubble.algorithms.fairness import RERANKERS
from unbubble.algorithms.fairness.base import Goal, Reranker
from unbubble.algorithms.fairness.matching import match
from unbubble.algorithms.holdout import rehearsal, sample
from unbubble.algorithms.holdout.model_selection import best_alternative
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import NO_EDGES, Graph
from unbubble.graph.hashing import sample_people
from unbubble.graph.rules import Rules
from unbubble.jobs.suggest import recommend


def sampling(monkeypatch, share):
    def choose(graph, _):
        return sample_people(graph, round(share * graph.n), sample.SAMPLE_SEED)

    monkeypatch.setattr(rehearsal, "choose_sample", choose)


def trials(graph, name="resource-allocation", k=10):
    predictor = make_predictor(name)
    splits = rehearsal.plan_splits(graph, predictor)
    return rehearsal.rehearse(splits, predictor, Reranker(Goal(k))).tuning


def test_the_sample_follows_the_hidden_links_and_not_the_people():
    graph = Graph.build(np.arange(600_000), NO_EDGES)
    assert sample.choose_sample(graph, hidden=40_000) is None
    for hidden, size in (100_000, 300_000), (300_000, 100_000), (10**7, 100_000):
        assert len(sample.choose_sample(graph, hidden)) == pytest.approx(size, rel=0.01)


def test_a_sample_tunes_and_measures_as_everyone_does(monkeypatch):
    graph = generate(8000, lean=0.15)
    settings = settings_of(graph, public="gender")
    whole = recommend(graph, settings).summary
    sampling(monkeypatch, 0.25)
    part = recommend(graph, settings).summary
    (exact,), (sampled,) = whole.attributes, part.attributes
    assert sampled.cross_hits.hits == pytest.approx(exact.cross_hits.hits / 4, rel=0.1)
    assert sampled.strength == pytest.approx(exact.strength, rel=0.15)
    for a, b in (
        (whole.recall, part.recall),
        (whole.accuracy_loss, part.accuracy_loss),
        (exact.accepted_modred, sampled.accepted_modred),
        (exact.groups[0].recall, sampled.groups[0].recall),
    ):
        assert b.low < a.value < b.high
    assert part.most_shown <= part.cap


def test_a_cap_costs_a_sample_what_it_costs_everyone(monkeypatch):
    def cost():
        pool = trials(graph, k=30)[0].pool
        return 1 - match(pool, 10, 15).scores.sum() / pool.top(10).scores.sum()

    graph = generate(8000)
    exact = cost()
    sampling(monkeypatch, 0.2)
    assert exact > 0.015
    assert cost() == pytest.approx(exact, abs=0.01)


@pytest.mark.parametrize("fairness", RERANKERS)
def test_every_method_rehearses_on_a_sample_with_rules_and_short_lists(fairness, monkeypatch):
    graph = graph_of("several", 900)
    everyone = np.arange(graph.n)
    graph = graph.with_edges(graph.edges.take(graph.edges.sources % 9 > 0))
    graph = replace(graph, rules=Rules(None, everyone % 5 > 0, everyone % 7 > 0))
    settings = settings_of(graph, fairness=fairness, max_exposure=40, top_k=20)
    whole = recommend(graph, settings).summary
    sampling(monkeypatch, 0.5)
    part = recommend(graph, settings).summary
    assert part.recall.low < whole.recall.value < part.recall.high
    assert part.recall != whole.recall


def test_a_samples_lists_are_padded_as_everyones_are(monkeypatch):
    graph = generate(400, edges_per_person=2)
    pool = trials(graph)[0].pool
    assert not pool.top(10).filled.all()
    sampling(monkeypatch, 0.5)
    part = trials(graph)[0].pool
    assert (part.targets == pool.top(10).padded(pool.graph, 0).targets[part.sample]).all()


@pytest.mark.parametrize("share", [None, 0.5])
def test_model_selection_finds_the_better_predictor(share, monkeypatch):
    if share:
        sampling(monkeypatch, share)
    graph, (weak, strong) = generate(1000), ("preferential-attachment", "resource-allocation")
    assert best_alternative([weak, strong], trials(graph, weak), 10) == strong
    assert best_alternative([weak], trials(graph, strong), 10) is None
