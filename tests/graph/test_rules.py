"""Partitions, and who may be suggested or get a list, through every method."""

from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

from tests.support.graphs import to_networkx
from unbubble import UnbubbleError
from unbubble.algorithms.fairness import RERANKERS
from unbubble.algorithms.fairness.randomized_response import randomized
from unbubble.algorithms.measures.segregation import segregation, segregation_of
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute
from unbubble.graph.attribute.checks import require_usable
from unbubble.graph.rules import Rules
from unbubble.jobs.suggest import recommend
from unbubble.settings import Settings

PLAIN = generate(1200, undeclared=0.1)
RNG = np.random.default_rng(0)
# Mostly by city, with some people astray and a few tiny tenants.
TENANT = np.where(
    RNG.random(PLAIN.n) < 0.05, RNG.integers(12, size=PLAIN.n), PLAIN.attribute("city").codes // 2
).astype(np.int32)
RULES = Rules(TENANT, RNG.random(PLAIN.n) < 0.8, RNG.random(PLAIN.n) < 0.7)


def ruled(*attributes, rules=RULES, graph=PLAIN):
    return replace(graph, rules=rules).protecting(attributes or graph.protected)


METHODS = [{"predictor": name} for name in ("learned", "jaccard", "preferential-attachment")]
METHODS += [{"predictor": "deepwalk", "predictor_options": {"walks": 1, "length": 10}}]
METHODS += [{"fairness": name, "infer": "one-hop"} for name in RERANKERS]


@pytest.mark.parametrize("method", METHODS, ids=str)
def test_lists_hold_everyone_allowed_and_nobody_else(method):
    graph = ruled()
    settings = Settings(**{"protected": "gender", "predictor": "adamic-adar"} | method)
    sources, targets = recommend(graph, settings).suggestions.pairs[:2]
    may = np.equal.outer(TENANT, TENANT) & np.outer(RULES.recipients, RULES.suggestable)
    may &= ~nx.to_numpy_array(to_networkx(graph), dtype=bool) & ~np.eye(graph.n, dtype=bool)
    assert may[sources, targets].all()
    sizes = np.bincount(sources, minlength=graph.n)
    np.testing.assert_array_equal(sizes, np.minimum(may.sum(axis=1), 10))


def test_recall_is_of_the_links_that_a_list_may_find():
    settings = Settings(protected="gender", predictor="adamic-adar", fairness="off")
    free, bound = (recommend(g, settings).summary.recall.value for g in (PLAIN, ruled()))
    assert bound > free


def test_q_is_the_mean_of_the_partitions_own():
    graph, gender = ruled(), PLAIN.protected[0]
    twin, values, sizes = to_networkx(graph), [], []
    for tenant in range(TENANT.max() + 1):
        part = twin.subgraph(np.flatnonzero((tenant == TENANT) & gender.known).tolist())
        if part.number_of_edges():
            groups = [{u for u in part if gender.codes[u] == code} for code in (0, 1)]
            values.append(nx.community.modularity(part, groups))
            sizes.append(part.number_of_edges())
    q = segregation_of(graph, graph.protected[0]).value
    assert q == pytest.approx(np.average(values, weights=sizes))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("name", ["gender", "age"])
def test_one_more_link_changes_q_as_a_recount_does(name, directed):
    graph = ruled(PLAIN.attribute(name), graph=replace(PLAIN, directed=directed))
    (attribute,) = graph.protected
    u, v = np.flatnonzero((TENANT == 0) & attribute.known)[:20].reshape(2, -1)
    recounted = [
        segregation(attribute, graph.edges.joined(Edges(*pair)), directed=directed).value
        for pair in zip(u[:, None], v[:, None], strict=True)
    ]
    assert segregation_of(graph, attribute).after(u, v) == pytest.approx(recounted, rel=1e-9)


@pytest.mark.parametrize("numeric", [False, True])
def test_an_attribute_that_only_differs_between_tenants_steers_nothing(numeric):
    leaning = RNG.random(PLAIN.n) < np.where(TENANT % 2, 0.9, 0.1)
    country = Attribute.from_values("country", leaning.astype(int).tolist(), numeric=numeric)
    assert segregation_of(PLAIN, country).z > 20
    settings = Settings(protected="country", predictor="adamic-adar")
    (figures,) = recommend(ruled(country), settings).summary.attributes
    assert (figures.strength, figures.differs_from_chance) == (0, False)


def test_a_redrawn_value_comes_from_the_same_partition():
    donors = randomized(ruled(), []).donors["gender"]
    assert (TENANT[donors] == TENANT).all()
    assert 0.3 < np.mean(donors != np.arange(PLAIN.n)) < 0.4


def test_mixing_by_age_is_allowed_once_minors_are_apart():
    ages = RNG.integers(13, 60, PLAIN.n)
    age = Attribute.from_values("age", ages.tolist(), numeric=True)
    apart = Rules((2 * (TENANT % 2) + (ages < 18)).astype(np.int32))
    require_usable(ruled(age, rules=apart).protected[0], mixing=True)
    with pytest.raises(UnbubbleError, match=r"`within`.*`filter`"):
        require_usable(ruled(age).protected[0], mixing=True)
