"""Runs that share a fit give what they give alone."""

from dataclasses import replace

import numpy as np

from tests.support.reranking import graph_of, settings_of
from unbubble.jobs.evaluate.methods import remembering
from unbubble.jobs.suggest import recommend


def test_a_shared_fit_serves_other_attributes():
    several, make = graph_of("several"), remembering()
    for attribute in several.protected[:2]:
        graph = replace(several, protected=(attribute,))
        shared, alone = (
            recommend(graph, settings_of(graph), make),
            recommend(graph, settings_of(graph)),
        )
        np.testing.assert_equal(shared.suggestions.table(), alone.suggestions.table())
