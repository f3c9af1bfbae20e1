"""Fairness acts only on evidence, and a figure is shown only where there is some."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import unbubble
from tests.support import datasets
from tests.support.graphs import Hidden
from unbubble.algorithms.holdout.splits import Split
from unbubble.algorithms.inference import calibrated
from unbubble.algorithms.measures.segregation import segregation, segregation_of
from unbubble.algorithms.predictors.learned import Learned
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute
from unbubble.jobs.report.verdict import judge
from unbubble.jobs.statistics.estimates import share

GRAPH = generate(1500)
PLAIN = {"predictor": "resource-allocation"}


def with_coins(graph, seed=0, chances=(0.5, 0.5)):
    coins = np.random.default_rng(seed).choice(len(chances), graph.n, p=chances)
    return replace(graph, protected=(Attribute.from_values("coin", coins.tolist()),))


@pytest.mark.parametrize("chances", [(0.5, 0.5), (0.9, 0.1), (0.25,) * 4])
def test_z_is_standard_for_a_random_attribute(chances):
    graphs = (with_coins(GRAPH, seed, chances) for seed in range(300))
    z = [segregation_of(graph, graph.protected[0]).z for graph in graphs]
    assert np.std(z) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize("options", [{}, {"infer": "decoupled"}])
@pytest.mark.parametrize("seed", range(3))
def test_coin_flips_steer_nothing_and_get_no_ratio(seed, options):
    graph = with_coins(GRAPH, seed)
    coin = graph.protected[0]
    coin = replace(coin, codes=np.where(np.arange(graph.n) % 3, coin.codes, -1).astype(np.int32))
    graph = replace(graph, protected=(coin,))
    summary = unbubble.suggest(graph, protected="coin", **PLAIN, **options).summary
    (figures,) = summary.attributes
    assert (figures.strength, figures.bound) == (0, "no evidence")
    assert figures.modred is figures.accepted_modred.value is None
    assert {point.accepted_modred for point in figures.curve} == {None}
    assert judge(summary, figures).tone == "unsure"


def test_coin_flips_cost_next_to_nothing_among_coauthors_by_time():
    hidden = Hidden(with_coins(datasets.load("nber-coauthors", time=True)))
    off, fair = (
        unbubble.suggest(hidden.graph, protected="coin", fairness=how, **PLAIN)
        for how in ("off", "modred")
    )
    coins, pairs = hidden.graph.protected[0].codes, fair.suggestions.pairs
    assert np.mean(coins[pairs.sources] != coins[pairs.targets]) == pytest.approx(0.5, abs=0.02)
    assert hidden.hits(fair).size >= 0.97 * hidden.hits(off).size


def test_coin_flips_move_no_given_pair():
    pairs = np.random.default_rng(0).integers(GRAPH.n, size=(4000, 2)).tolist()
    for seed in range(4):
        scored = unbubble.score(with_coins(GRAPH, seed), pairs, protected="coin", **PLAIN)
        assert scored.summary.attributes[0].strength == 0
        assert scored.summary.attributes[0].modred is None


def test_a_tiny_graph_gives_too_little_evidence():
    summary = unbubble.suggest(nx.karate_club_graph(), protected="club", **PLAIN).summary
    (figures,) = summary.attributes
    assert (figures.strength, figures.bound) == (0, "no evidence")
    assert summary.recall.value is figures.accepted_modred.value is figures.q_accepted is None
    assert judge(summary, figures).headline.startswith("Too little evidence")


def test_nothing_is_spent_that_cannot_be_measured(monkeypatch):
    few = GRAPH.edges.take(np.s_[:5]).rows(GRAPH.n, directed=False)
    monkeypatch.setattr(Split, "held_out", few)
    summary = unbubble.suggest(GRAPH, protected="gender", **PLAIN).summary
    assert (summary.attributes[0].strength, summary.attributes[0].bound) == (0, "no evidence")
    assert not summary.rehearsed and not summary.prices


def test_a_few_accepted_links_between_the_declared_give_too_little_evidence():
    gender = GRAPH.protected[0]
    few = replace(gender, codes=np.where(np.arange(GRAPH.n) % 12, -1, gender.codes).astype("i4"))
    summary = unbubble.suggest(
        replace(GRAPH, protected=(few,)), protected="gender", **PLAIN
    ).summary
    assert summary.rehearsed
    assert summary.attributes[0].bound == "no evidence"
    assert judge(summary, summary.attributes[0]).headline.startswith("Too little evidence")


def test_links_that_share_a_person_widen_the_error():
    attribute = Attribute.from_values("side", [0, 1] * 200)
    # Each of two hubs knows one side alone: 400 links, but two pieces of evidence.
    pairs = Edges(np.repeat([0, 1], 199), np.tile(np.arange(2, 400, 2), 2))
    totals = segregation(attribute, pairs, directed=False)
    assert totals.error(pairs) > 5 * totals.error(pairs, clustered=False)


def test_a_directed_link_is_not_counted_twice_in_an_interval():
    directed = replace(GRAPH, directed=True)
    recall = unbubble.suggest(directed, protected="gender", **PLAIN).summary.recall
    hidden = directed.edges.size * 8 * 0.05 / 3
    expected = share(recall.value * hidden, hidden, 1)
    assert recall.high - recall.low == pytest.approx(expected.high - expected.low, rel=0.06)


def test_inference_in_a_rehearsal_sees_no_hidden_link(monkeypatch):
    sizes, infer = [], calibrated.infer

    def counting(graph, *arguments):
        sizes.append(graph.edges.size)
        return infer(graph, *arguments)

    monkeypatch.setattr(calibrated, "infer", counting)
    unbubble.suggest(generate(600, undeclared=0.3), protected="gender", infer="one-hop", **PLAIN)
    whole, *rehearsed = sorted(sizes, reverse=True)
    assert len(rehearsed) == 8
    assert max(rehearsed) < 0.97 * whole


@pytest.mark.slow
def test_nothing_that_is_fitted_or_chosen_sees_the_reporting_links(monkeypatch):
    def run():
        return unbubble.suggest(GRAPH, protected="gender")

    before = run()
    # Report on the pairs that preferential attachment likes, which would make it the winner.
    liked = unbubble.suggest(GRAPH, protected="gender", predictor="preferential-attachment")
    links = liked.suggestions.pairs.simple(directed=False).rows(GRAPH.n, directed=False)
    monkeypatch.setattr(Split, "held_out", links)
    after = run()
    assert after.summary.recall != before.summary.recall
    np.testing.assert_equal(after.suggestions.table(), before.suggestions.table())


def test_an_evaluation_says_which_predictor_ran():
    (row,) = unbubble.evaluate(
        nx.karate_club_graph(),
        protected="club",
        predictors="learned",
        post_processors="off",
        repeats=1,
    ).rows
    assert row.asked == "learned"
    assert row.predictor in Learned.alternatives
    assert row.name == f"{row.predictor} (asked: learned)"
