from dataclasses import replace

import numpy as np
import pytest

from tests.support.reranking import graph_of, settings_of
from unbubble.algorithms.fairness import make_reranker
from unbubble.algorithms.fairness.base import Goal
from unbubble.algorithms.fairness.scored_pairs import Checked, ScoredPairs
from unbubble.algorithms.holdout.sampling import non_links
from unbubble.errors import UnbubbleError
from unbubble.jobs.suggest import recommend

GRAPH = graph_of("groups", 600)


def uneven(sharp_inside):
    """Return calibrated scores that are sharper for one kind of pair, their labels and kinds."""
    rng, codes = np.random.default_rng(0), GRAPH.protected[0].codes
    pairs = non_links(GRAPH, 80_000, rng).simple(directed=False)
    first, second = codes[pairs.sources], codes[pairs.targets]
    kinds = np.where(np.minimum(first, second) < 0, -1, first == second)
    shape = np.where(kinds == sharp_inside, 0.3, 1.5)
    scores = rng.beta(shape, shape * 1.2)
    labels = rng.random(pairs.size) < scores
    checked = Checked(pairs, scores, labels)
    return (
        ScoredPairs(GRAPH, pairs, scores, np.ones(pairs.size, int), 40_000, checked),
        labels,
        kinds,
    )


@pytest.mark.parametrize("inside", [0, 1])
@pytest.mark.parametrize("w", [0, 0.5, 1])
def test_costs_become_equal_and_only_the_better_served_kind_changes(inside, w):
    scored, labels, kinds = uneven(inside)
    fair = make_reranker("equalized-odds", Goal(), miss_weight=w).decide(scored).fair_scores

    def gap(scores):
        a, b = (
            (1 - w) * scores[(kinds == k) & ~labels].mean()
            + w * (1 - scores[(kinds == k) & labels]).mean()
            for k in (0, 1)
        )
        return abs(a - b)

    assert gap(scored.scores) > 0.1
    assert gap(fair) < 0.01
    changed = fair != scored.scores
    assert set(kinds[changed]) == {inside}
    np.testing.assert_allclose(fair[changed], labels[kinds == inside].mean())


def test_with_no_link_to_learn_from_nothing_changes():
    scored, labels, _ = uneven(1)
    scored = replace(scored, checked=scored.checked._replace(labels=labels & False))
    fair = make_reranker("equalized-odds", Goal()).decide(scored).fair_scores
    np.testing.assert_equal(fair, scored.scores)


def test_the_job_withholds_one_kind_and_never_for_an_inferred_value():
    chosen = {"fairness": "equalized-odds", "infer": "one-hop", "store_inferred": True}
    graph = graph_of("several", 600)
    graph = replace(graph, protected=graph.protected[:1])
    found = recommend(graph, settings_of(graph, top_k=40, public="gender", **chosen)).suggestions
    changed = found.pairs.take(found.columns["score"] != found.columns["fair_score"])
    first, second = (graph.protected[0].codes[end] for end in changed[:2])
    assert len(set(first == second)) == 1
    assert min(first.min(), second.min()) >= 0


def test_a_weight_out_of_range_is_refused():
    with pytest.raises(UnbubbleError, match="from 0 to 1"):
        make_reranker("equalized-odds", Goal(), miss_weight=2)
