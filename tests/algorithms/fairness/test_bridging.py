"""Circles buy more on a polarised graph, from seen values alone."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from tests.support import datasets
from tests.support.graphs import Hidden, random_graph, to_networkx
from tests.support.reranking import settings_of
from unbubble.algorithms.fairness import bridging
from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.algorithms.measures.crossing import across
from unbubble.algorithms.model import Model
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.jobs.suggest import recommend, rerank, score


@pytest.mark.parametrize("seed", range(4))
def test_a_circle_is_the_commonest_group_among_friends(seed):
    graph = random_graph(seed)
    groups, twin = graph.protected[0].codes, to_networkx(graph)
    partitions = (np.arange(graph.n) % 5 == 0).astype(np.int32)
    winners = bridging._commonest(graph.neighbors, groups, partitions, np.zeros(3, np.int64))
    assert (groups[winners] < 0).tolist() == (groups < 0).tolist()
    for u in np.flatnonzero(groups >= 0):
        friends = [v for v in twin[u] if partitions[v] == partitions[u] and groups[v] >= 0]
        votes = Counter(groups[friends])
        votes[groups[u]] += 0.5
        assert votes[groups[winners[u]]] == max(votes.values())
        assert winners[u] in [u, *friends]


def test_circles_know_nothing_of_a_value_that_was_redrawn():
    graph = randomized(generate(1000), [])
    gender = graph.protected[0]
    unread = ~np.isin(np.arange(graph.n), graph.donors["gender"])
    flipped = replace(gender, codes=gender.codes ^ unread)
    assert unread.sum() > 200
    before, after = (
        one.codes[bridging.circles(replace(graph, protected=(one,)), one)]
        for one in (gender, flipped)
    )
    assert (before == after).all()


def test_they_gain_more_links_across_political_blogs(monkeypatch):
    graph = datasets.load("polblogs", "leaning")

    def crossing(**settings):
        results = ((one, recommend(one.graph, settings_of(graph, **settings))) for one in splits)
        hits = [one.hits(result) for one, result in results]
        return np.sum([(x.size, across(graph.protected[0], x).size) for x in hits], axis=0)

    splits = [Hidden(graph, seed) for seed in range(3)]
    off, bridged = crossing(fairness="off"), crossing()
    monkeypatch.setattr(bridging, "_LEAST_SHARE", 2)
    assert bridged[1] - off[1] > 1.5 * (crossing()[1] - off[1]) > 0
    assert bridged[0] > 0.87 * off[0]


def test_the_share_is_stored_and_leaves_unknown_and_public_values_alone():
    graph = datasets.load("polblogs", "leaning")
    leaning = graph.protected[0]
    leaning = replace(leaning, codes=np.where(np.arange(graph.n) % 10, leaning.codes, -1))
    graph = replace(graph, protected=(leaning,))
    result = recommend(graph, settings_of(graph))
    model, pairs = Model.from_json(result.model.to_json()), result.suggestions.pairs
    assert model.reranker.circle_shares[0] > 0.5
    scorer, pool = score(model, randomized(graph, []))
    lists = rerank(model, scorer, pool).lists
    assert (lists.pairs().targets == pairs.targets).all()
    scores, fair = lists.scores[lists.filled], lists.fair_scores[lists.filled]
    np.testing.assert_allclose(model.reranker.fair_scores(pool, pairs, scores), fair, rtol=1e-4)
    unknown = ~(leaning.known[pairs.sources] & leaning.known[pairs.targets])
    assert (scores == fair)[unknown].all()
    public = recommend(graph, settings_of(graph, public="leaning")).model.reranker
    assert public.circle_shares == (0,)
