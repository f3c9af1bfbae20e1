"""A list must not give away the values of the people in it."""

from dataclasses import replace

import numpy as np
import pytest

import unbubble
from unbubble.algorithms.fairness.base import Goal
from unbubble.algorithms.fairness.equalized_odds import EqualizedOdds, Mix
from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.algorithms.lists.pool import Pool
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute

GRAPH = generate(2000, lean=0.15)


def with_twins(graph, night):
    """Add pairs of accounts that copy someone's friends, one of each gender."""
    copied = np.random.default_rng(night).choice(graph.n, 60, replace=False)
    rows = [graph.neighbors.indices[slice(*graph.neighbors.indptr[u : u + 2])] for u in copied]
    friends = [row for row in rows for _ in range(2)]
    twins = graph.n + np.arange(len(friends))
    links = Edges(np.repeat(twins, list(map(len, friends))), np.concatenate(friends))
    genders = [*graph.protected[0].codes.tolist(), *[0, 1] * len(copied)]
    return Graph.build(
        np.arange(twins[-1] + 1),
        graph.edges.joined(links),
        protected=[Attribute.from_values("gender", genders)],
    )


def share_guessed(**options):
    """Guess that whoever ranks higher for one twin has the other's gender, over three nights."""
    votes = np.zeros(GRAPH.n + 120)
    for night in range(3):
        graph = with_twins(GRAPH, night)
        table = unbubble.suggest(
            graph, protected="gender", predictor="resource-allocation", seed=night, **options
        ).suggestions.table()
        twin = table["source"] - GRAPH.n
        points = (11 - table["rank"]) * np.where(twin % 2, -1, 1) * (twin >= 0)
        votes += np.bincount(table["target"], points, len(votes))
    sure = np.flatnonzero(abs(votes[: GRAPH.n]) >= 3)
    assert len(sure) > 300
    return np.mean((votes[sure] > 0) == GRAPH.protected[0].codes[sure])


@pytest.mark.parametrize("method", [{}, {"fairness": "greedy", "fairness_options": {"share": 0.3}}])
@pytest.mark.slow
def test_twin_accounts_learn_little_unless_the_attribute_is_public(method):
    assert share_guessed(**method) <= 0.85
    assert share_guessed(public="gender", **method) > 0.95


def seen(graph, name="gender"):
    attribute = graph.attribute(name)
    donors = randomized(replace(graph, protected=(attribute,)), []).donors[name]
    return (attribute.numbers if attribute.numeric else attribute.codes)[donors]


def test_four_in_ten_are_drawn_from_the_population():
    graph = generate(20_000, undeclared=0.2)
    gender, age = graph.attribute("gender"), graph.attribute("age").numbers
    assert np.mean((seen(graph) == gender.codes)[gender.known]) == pytest.approx(0.8, abs=0.01)
    assert ((seen(graph) < 0) == ~gender.known).all()
    assert np.corrcoef(seen(graph, "age"), age)[0, 1] == pytest.approx(0.6, abs=0.02)
    assert np.quantile(seen(graph, "age"), [0.1, 0.9]) == pytest.approx(
        np.quantile(age, [0.1, 0.9]), abs=1
    )


@pytest.mark.parametrize("secret", [None, "stored"])
def test_what_is_seen_stays_as_people_join(secret):
    before, after = (seen(replace(g, secret=secret)) for g in (GRAPH, with_twins(GRAPH, 0)))
    assert np.mean(before == after[: GRAPH.n]) > 0.995


def test_the_keys_alone_do_not_tell_who_is_redrawn():
    def redrawn(graph):
        return randomized(graph, []).donors["gender"] != np.arange(graph.n)

    shuffled = GRAPH.protected[0].take(np.random.default_rng(0).permutation(GRAPH.n))
    for other in replace(GRAPH, protected=(shuffled,)), replace(GRAPH, secret="stored"):
        assert abs(np.corrcoef(redrawn(GRAPH), redrawn(other))[0, 1]) < 0.08


def test_equalized_odds_withholds_by_what_it_sees():
    method = EqualizedOdds(Goal(), mixes=(Mix(same_group=True, share=1, base_rate=0.5),))
    graph, pairs = randomized(GRAPH, []), GRAPH.edges
    fair = method.fair_scores(Pool(graph, None, None), pairs, np.zeros(pairs.size))
    alike = GRAPH.protected[0].codes[pairs.sources] == seen(GRAPH)[pairs.targets]
    assert ((fair == 0.5) == alike).all()
