"""Of the accepted suggestions, as many are taken for unaided as would have formed anyway."""

import numpy as np
import pytest

from unbubble.algorithms.holdout import feedback
from unbubble.graph import Edges, Graph


@pytest.mark.parametrize("clicks", [0, 0.02, 0.2])
def test_the_unaided_links_are_recovered_in_number_and_in_kind(clicks):
    rng, people = np.random.default_rng(0), 200_000
    listed = Edges(np.arange(people), np.arange(people) + people, rng.choice([0.002, 0.03], people))
    anyway = rng.random(people) < listed.weights
    taken = listed.take(anyway | (rng.random(people) < clicks))
    # The lists find a quarter of the unaided links.
    outside = Edges(np.arange(3 * anyway.sum()), np.arange(3 * anyway.sum()) + 1)
    graph = Graph.build(np.arange(2 * people), taken.joined(outside), directed=True)
    expected = feedback.expectation(listed.weights)
    caused = feedback.prompted(graph, taken, expected, graph.edges.size, 0.25)
    for score in (0.002, 0.03):
        kept = (taken.weights == score).sum() - (caused.weights == score).sum()
        assert kept == pytest.approx((anyway & (listed.weights == score)).sum(), rel=0.15)
