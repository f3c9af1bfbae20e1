"""A few people, with the whole graph's figures, are treated as they are in the whole graph."""

from dataclasses import replace

import numpy as np
import pytest

from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.rules import Rules
from unbubble.jobs.refresh.attributes import Distribution
from unbubble.settings import Settings

N = 3000


@pytest.mark.parametrize("partitioned", [False, True])
@pytest.mark.parametrize("numeric", [False, True])
def test_candidates_are_seen_with_their_donors_values_and_cost_the_same(numeric, partitioned):
    rng, settings = np.random.default_rng(0), Settings(protected="x", declined=["no"])
    drawn = rng.normal(1990, 9, N) if numeric else rng.choice(["a", " A", "b", 3, "no"], N)
    values = [None if at % 10 == 0 else value for at, value in enumerate(drawn.tolist())]
    tenants = np.digitize(rng.random(N), [0.02, 0.6]).astype(np.int32) * partitioned
    whole = Graph.build(
        np.arange(N),
        Edges(*rng.integers(N, size=(2, 5 * N))),
        protected=[Attribute.from_values("x", values, numeric=numeric, declined=["no"])],
        rules=Rules(tenants if partitioned else None),
    )
    whole = randomized(replace(whole, secret="secret"), ())
    (attribute,) = whole.protected
    distribution = Distribution.of(whole, attribute, settings)
    assert len(distribution.declared.values) <= 3 * 256
    for tenant in np.unique(tenants):
        asker, *others = people = np.flatnonzero(tenants == tenant)[1:200]
        excerpt = distribution.excerpt([{"x": values[at]} for at in people], tenant, settings)
        part = Graph.build(
            people, NO_EDGES, protected=[excerpt], rules=Rules(None, None, people == asker)
        )
        part = replace(part, secret="secret")
        seen = distribution.as_seen(part, excerpt, tenant)
        donors, rest = whole.seen_as(attribute, np.array(others)), np.arange(1, len(people))
        assert (donors != others).any()
        assert seen.bands[0][rest].tolist() == attribute.bands[0][donors].tolist()
        ours, theirs = segregation_of(part, seen), segregation_of(whole, attribute)
        assert ours.cost(rest * 0, rest) == pytest.approx(theirs.cost(rest * 0 + asker, donors))
        assert not distribution.as_seen(part, excerpt, None).known[rest].any()
