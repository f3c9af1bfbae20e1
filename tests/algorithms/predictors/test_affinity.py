"""Signals and memberships against plain matrix algebra, and the bounds on their work."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.clubs import community
from tests.support.graphs import allowed, random_graph
from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.predictors.affinity.base import ranks
from unbubble.algorithms.predictors.affinity.memberships import MOST_ITEMS, Memberships
from unbubble.algorithms.predictors.affinity.signals import Signals
from unbubble.algorithms.predictors.affinity.types import Types
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.rules import Rules


def everyone(graph):
    return np.arange(graph.n, dtype=np.int32)


def random_rows(graph, seed, targets):
    rng, size = np.random.default_rng(seed), 3 * graph.n
    ends = (rng.integers(top, size=size, dtype=np.int32) for top in (graph.n, targets))
    return Edges(*ends, rng.random(size), rng.random(size))


def tables(affinity):
    """Return each feature as a matrix over all pairs."""
    n, people = affinity.graph.n, everyone(affinity.graph)
    rows, targets = np.repeat(np.arange(n), n), np.tile(people, n)
    return affinity.describe(affinity.closest(people), rows, targets).T.reshape(-1, n, n)


def assert_tables(found, expected):
    others = ~np.eye(found.shape[1], dtype=bool)
    for column, matrix in expected.items():
        np.testing.assert_allclose(found[column][others], matrix[others], atol=1e-4, rtol=1e-4)


def cosines(graph, rows):
    """Return the pairs' cosines, who holds what, and the shared part of each person's vector."""
    weights = np.zeros((graph.n, rows.targets.max() + 1))
    np.maximum.at(weights, rows[:2], rows.weights)
    holds = weights > 0
    weights[holds] = 0.5 + ranks(weights[holds], holds.sum(), 0.5)
    vectors = weights * np.log1p(graph.n / np.maximum(holds.sum(axis=0), 1))
    vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    vectors *= holds.sum(axis=0) > 1
    return vectors @ vectors.T, holds.astype(float), vectors


@pytest.mark.parametrize("seed", range(3))
def test_membership_features_equal_matrix_products(seed):
    graph = random_graph(seed, directed=seed == 1)
    rows, friends = random_rows(graph, seed, 25), graph.matrix().toarray()
    (alike, holds, vectors), links = cosines(graph, rows), np.zeros((graph.n, graph.n))
    links[graph.edges[:2]] = 1
    links = links if graph.directed else friends
    strengths = (alike - np.diag(alike.diagonal())) * (1 + graph.degrees) ** 0.1
    shares = strengths / np.maximum(strengths.max(axis=1, keepdims=True), 1e-9)
    allotted = strengths / np.sqrt(links.sum(axis=1) + 1) @ links
    expected = {
        0: alike,
        1: holds @ holds.T,
        2: holds / np.maximum(holds.sum(axis=0), 1) @ holds.T,
        5: friends / np.maximum(graph.degrees, 1)[:, None] @ vectors @ vectors.T,
        -8: (shares > 0) @ links,
        -7: shares**4 @ links,
        -6: allotted,
        -5: shares,
        -4: allotted @ friends / np.maximum(graph.degrees, 1),
    }
    assert_tables(tables(Memberships.of(graph, rows)), expected)


@pytest.mark.parametrize("seed", range(3))
def test_signal_features_keep_direction_count_and_recency(seed):
    graph = random_graph(seed)
    rows, friends = random_rows(graph, seed, graph.n), graph.matrix().toarray()
    rows = rows.take(rows.sources != rows.targets)
    weights = 0.5 + ranks(rows.weights, rows.size, 0.5)
    ages = 1 - ranks(rows.times, rows.size, 0)

    def summed(amounts):
        matrix = np.zeros((graph.n, graph.n))
        np.add.at(matrix, rows[:2], amounts)
        return matrix

    sent = [summed(x) for x in (1, weights, np.exp(-ages / 0.03), np.exp(-ages / 0.3))]
    worth = summed(weights * (0.5 + np.exp(-ages / 0.3)))
    strengths = np.log1p(worth + worth.T)
    partners = strengths > 0
    expected = [partners, friends @ strengths, partners @ strengths, *sent, *(x.T for x in sent)]
    assert_tables(tables(Signals.of(graph, rows)), dict(enumerate(expected)))


@pytest.mark.parametrize("kind", [Signals, Memberships])
def test_the_order_of_rows_and_the_unit_of_weights_never_show(kind):
    graph = random_graph(4)
    rows = random_rows(graph, 4, 12)._replace(times=None)
    other = rows.take(slice(None, None, -1))._replace(weights=1e6 * rows.weights[::-1])
    np.testing.assert_array_equal(tables(kind.of(graph, rows)), tables(kind.of(graph, other)))


@pytest.mark.parametrize("kind", [Signals, Memberships])
@pytest.mark.parametrize("seed", range(3))
def test_candidates_are_the_allowed_partners_and_their_friends(kind, seed):
    graph, rng = random_graph(seed), np.random.default_rng(seed)
    rules = Rules(rng.integers(2, size=graph.n, dtype=np.int32), *(rng.random((2, graph.n)) < 0.8))
    graph = replace(graph, rules=rules)
    affinity = kind.of(graph, random_rows(graph, seed, 12))
    people = everyone(graph)
    near = affinity.strengths(np.repeat(people, graph.n), np.tile(people, graph.n)) > 0
    near = near.reshape(graph.n, -1) & ~np.eye(graph.n, dtype=bool)
    reached = near + near @ graph.matrix().toarray()
    for u, offered in enumerate(affinity.propose(affinity.closest(people), graph.n)):
        wanted = [v for v in allowed(graph, u) if reached[u, v] and graph.allowed.eligible(u, v)]
        assert sorted(offered[offered != NOBODY]) == wanted


@pytest.mark.parametrize("kind", [Signals, Memberships])
def test_a_type_with_no_rows_says_nothing(kind):
    graph = random_graph(0)
    affinity = kind.of(graph, NO_EDGES)
    assert not tables(affinity).any()
    assert (affinity.propose(affinity.closest(everyone(graph)), 5) == NOBODY).all()


def test_a_vast_group_and_someone_who_joins_everything_cost_bounded_work():
    """Were either walked whole for each person, this would take billions of steps."""
    n = 100_000
    people = np.arange(n, dtype=np.int32)
    graph = Graph.build(people, Edges(people[:-1], people[1:]))
    rows = Edges(people, np.zeros(n, np.int32)).joined(Edges(people, people + 1))
    affinity = Memberships.of(graph, rows.joined(Edges(np.zeros(n, np.int32), people + 1)))
    assert np.diff(affinity.index.items.indptr).max() == MOST_ITEMS
    assert (affinity.propose(affinity.closest(people[::5].copy()), 5) != NOBODY).all()


def test_a_group_that_spans_tenants_offers_people_in_each():
    n = 3_000
    people = np.arange(n, dtype=np.int32)
    graph = Graph.build(people, NO_EDGES, rules=Rules(partition=people // 3))
    affinity = Memberships.of(graph, Edges(people, np.zeros(n, np.int32)))
    assert (affinity.propose(affinity.closest(people), 2) // 3 == people[:, None] // 3).all()


def test_only_types_that_follow_the_links_are_relevant():
    graph, rng = community(), np.random.default_rng(1)
    others = rng.permutation(graph.n).astype(np.int32)
    clubs, messages = graph.memberships["MEMBER_OF"], graph.signals["MESSAGED"]
    graph = replace(
        graph,
        signals={**graph.signals, "noise": Edges(messages.sources, others[messages.targets])},
        memberships={**graph.memberships, "noise": Edges(others[clubs.sources], clubs.targets)},
    )
    assert Types.relevant(graph, graph.edges) == Types(("MESSAGED",), ("MEMBER_OF",))


def test_noise_inside_tenants_is_not_relevant():
    rng, n = np.random.default_rng(0), 2_000
    sources = rng.integers(n, size=(3, 5 * n), dtype=np.int32)
    links, noise, groups = map(
        Edges, sources, sources // 100 * 100 + rng.integers(100, size=sources.shape)
    )
    graph = Graph.build(
        np.arange(n),
        links,
        rules=Rules(partition=np.arange(n, dtype=np.int32) // 100),
        signals={"noise": noise},
        memberships={"noise": groups},
    )
    assert not any(Types.relevant(graph, graph.edges))
