"""Pools, padding and ranking, under discounts and with a control group."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from tests.support.reranking import graph_of, settings_of
from unbubble.algorithms.fairness import RERANKERS
from unbubble.algorithms.fairness.base import Reranker
from unbubble.algorithms.lists.discounts import RESTING, Discounts
from unbubble.algorithms.lists.impressions import Impressions
from unbubble.algorithms.lists.ranking import score_lists
from unbubble.graph import Edges, Graph
from unbubble.graph.rules import Rules
from unbubble.jobs.suggest import recommend, rerank, score

WHOLE = graph_of("plain")
# Person 0 has no links, and so a list that is all padding.
GRAPH = WHOLE.without(WHOLE.edges.sources == 0)


@cache
def fitted(fairness="off", **changes):
    made = recommend(GRAPH, settings_of(GRAPH, fairness=fairness, **changes))
    return made.model, made.suggestions.graph


def ranked(model, graph):
    return rerank(model, *score(model, graph))


def discounting(graph, pairs, weights):
    weights = np.broadcast_to(weights, pairs.size).astype(float)
    return replace(graph, discounts=pairs._replace(weights=weights).simple(directed=True))


def test_a_discounted_pool_is_the_best_of_all_pairs():
    model, graph = fitted()
    scorer, random = model.predictor.fit(graph), np.random.default_rng(0)
    pairs = Edges(*np.indices((graph.n, graph.n), np.int32).reshape(2, -1))
    raw = scorer.pairs(*pairs[:2])
    possible = (raw > 0) & (pairs.sources != pairs.targets) & ~graph.blocked.contains(*pairs[:2])
    # From nobody to most of a person's candidates.
    chosen = possible & (random.random(pairs.size) < pairs.sources / graph.n)
    weights = np.where(chosen, random.uniform(0.1, 1, pairs.size), 1)
    graph = discounting(graph, pairs.take(chosen), weights[chosen])
    plain = (model.calibration(raw) * weights * possible).reshape(graph.n, -1)
    best = -np.sort(-plain, axis=1)[:, :10]
    full = best[:, -1] > model.calibration(np.zeros(1))
    assert full.mean() > 0.9
    assert ranked(model, graph).lists.fair_scores[full] == pytest.approx(best[full])


@pytest.mark.parametrize("fairness", RERANKERS)
def test_resting_people_leave_a_list_and_no_other_list_changes(fairness):
    model, graph = fitted(fairness, max_exposure="off")
    before = ranked(model, graph)
    resting = before.lists.filled & (np.arange(graph.n) % 10 == 0)[:, None]
    assert before.padded[0].all()
    graph = discounting(graph, before.lists.pairs(resting), RESTING)
    after = ranked(model, graph).lists
    assert after.filled.all()
    assert (Discounts.of(graph).at(*after.pairs()[:2]) == 1).all()
    # Greedy spends one budget of swaps on all the lists.
    if fairness != "greedy":
        assert (after.targets == before.lists.targets)[~resting].all()


@pytest.mark.parametrize("fairness", ["off", "modred", "equalized-odds"])
def test_a_discount_lowers_the_fair_score_and_leaves_the_chance(fairness):
    model, graph = fitted(fairness)
    graph = discounting(graph, ranked(model, graph).lists.pairs(), 0.8)
    scorer, pool = score(model, graph)
    lists = rerank(model, scorer, pool).lists
    pairs = lists.pairs()
    chances, weights = (
        model.calibration(scorer.pairs(*pairs[:2])),
        Discounts.of(graph).at(*pairs[:2]),
    )
    assert 0.3 < (weights < 1).mean() < 0.9
    assert lists.scores.ravel() == pytest.approx(chances)
    fair = model.reranker.fair_scores(pool, pairs, chances) * weights
    assert lists.fair_scores.ravel() == pytest.approx(fair, rel=1e-5)
    assert (np.diff(lists.fair_scores) <= 0).all()
    again, _ = score_lists(lists.targets, pool, scorer, model.calibration, model.reranker)
    assert np.array(again) == pytest.approx(np.array(lists), rel=1e-5)


def test_seven_visits_change_every_list_even_among_ties():
    # The leaves of a hub are all equally likely to each other, and just run out in seven lists.
    leaves = np.arange(1, 72)
    graph = Graph.build(range(100), Edges(leaves * 0, leaves))
    model, impressions = fitted()[0], Impressions()
    lists = before = ranked(model, graph).lists
    for _ in range(7):
        pairs = lists.pairs()
        impressions, _ = impressions.shown(pairs, np.zeros(pairs.size, np.uint8), 0)
        lists = ranked(model, replace(graph, discounts=impressions.discounts(0.8))).lists
    assert (lists.targets[:, :, None] == before.targets[:, None]).sum(axis=(1, 2)).max() <= 5


def test_where_there_is_nobody_else_the_least_discounted_return():
    model, graph = fitted()
    graph = replace(graph, rules=Rules(partition=(np.arange(graph.n) > 15).astype(np.int32)))
    others = np.arange(1, 16, dtype=np.int32)
    graph = discounting(graph, Edges(others * 0, others), RESTING * others / 20)
    assert set(ranked(model, graph).lists.targets[0]) == set(range(6, 16))


@pytest.mark.parametrize("fairness", ["modred", "greedy", "equalized-odds"])
def test_the_control_group_gets_fairness_off_and_the_others_keep_to_the_cap(fairness):
    model, graph = fitted(fairness, max_exposure=14)
    graph = discounting(graph, ranked(model, graph).lists.pairs(), 0.8)
    off = ranked(replace(model, reranker=Reranker(model.reranker.goal)), graph)
    control = np.arange(graph.n) % 3 == 0
    assert (ranked(model, graph).lists.targets != off.lists.targets)[control].any()
    found = ranked(model, replace(graph, control=control))
    for ours, theirs in zip((*found.lists, *found[1:3]), (*off.lists, *off[1:3]), strict=True):
        assert (ours == theirs)[control].all()
    everywhere, in_control = (
        np.bincount(rows.ravel(), minlength=graph.n)
        for rows in (found.lists.targets, found.lists.targets[control])
    )
    assert in_control.max() > 14
    assert (everywhere <= np.maximum(in_control, 14)).all()
