from dataclasses import replace

import numpy as np
import pytest

import unbubble
from tests.support.graphs import Hidden, random_graph
from unbubble.algorithms.holdout.splits import hide_edges
from unbubble.algorithms.predictors.learned import Learned
from unbubble.algorithms.predictors.learned import nearest as nearest_module
from unbubble.algorithms.predictors.learned.context import prepare
from unbubble.algorithms.predictors.learned.descent import _add_slopes, train
from unbubble.algorithms.predictors.learned.features import Pair
from unbubble.algorithms.predictors.learned.losses import LogLoss
from unbubble.algorithms.predictors.learned.network import Network, apply
from unbubble.algorithms.predictors.learned.scoring import described_pairs
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges, Graph


def dense_weights(nearest, n):
    weights = np.zeros((n, n))
    np.add.at(
        weights,
        (np.repeat(np.arange(n), np.diff(nearest.people.indptr)), nearest.people.indices),
        nearest.weights,
    )
    return weights


def hits(hidden, **options):
    return hidden.hits(
        unbubble.suggest(hidden.graph, protected="gender", fairness="off", **options)
    ).size


@pytest.mark.parametrize("seed", range(3))
def test_nearest_neighbour_weights_nearly_minimise_the_ridge_objective(seed):
    graph = random_graph(seed, n=120)
    nearest, rows = (
        nearest_module.find_nearest(graph),
        graph.matrix().toarray() + 3 * np.eye(graph.n),
    )
    weights, penalties = dense_weights(nearest, graph.n), nearest_module.penalties(graph)
    for u in np.flatnonzero(graph.degrees):
        chosen = np.flatnonzero(weights[u])
        system, pull = (
            rows[chosen] @ rows[chosen].T + np.diag(penalties[chosen]),
            rows[chosen] @ rows[u],
        )
        exact, found = np.linalg.solve(system, pull), weights[u, chosen]
        assert 2 * found @ pull - found @ system @ found > 0.98 * exact @ pull


@pytest.mark.parametrize("seed", range(3))
def test_features_equal_matrix_products(seed):
    graph = random_graph(seed)
    context, links = prepare(graph)[0], graph.matrix().toarray()
    sources, targets = np.nonzero((links + np.eye(graph.n) == 0) & (graph.degrees[:, None] > 0))
    weights = dense_weights(context.nearest, graph.n)
    mixture = weights @ (links + 3 * np.eye(graph.n))
    allocation = links / np.maximum(graph.degrees, 1) @ links
    expected = {
        Pair.COMMON_NEIGHBORS: links @ links,
        Pair.MIXTURE: mixture,
        Pair.NEAREST: weights,
        Pair.PATHS_AT_FRIENDS: allocation @ links,
        Pair.MIXTURE_AT_FRIENDS: mixture @ links,
        Pair.FRIENDS_AT_NEAREST: links @ weights.T,
        Pair.NEAREST_AT_NEAREST: weights @ weights.T,
        Pair.MIXTURE_AT_NEAREST: mixture @ weights.T,
        Pair.PATHS_AT_NEAREST: allocation @ weights.T,
        Pair.NEAREST_REVERSED: weights.T,
        Pair.RESOURCE_ALLOCATION: allocation,
        Pair.VERY_NEAREST_AT_FRIENDS: np.maximum(weights, 0) ** 2 @ links,
        Pair.FRIENDS_AT_VERY_NEAREST: links @ np.maximum(weights, 0).T ** 2,
    }
    features = described_pairs(context, None, sources.astype(np.int32), targets.astype(np.int32))
    for column, matrix in expected.items():
        np.testing.assert_allclose(features[:, column], matrix[sources, targets], atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_a_pass_over_everyone_and_a_list_of_those_reached_give_the_same(seed):
    small = random_graph(seed)
    pairs = [end.astype(np.int32) for end in np.nonzero(1 - np.eye(small.n))]
    few, many = (
        described_pairs(*prepare(Graph.build(np.arange(n), small.edges)), *pairs)
        for n in (small.n, 15_000)
    )
    np.testing.assert_allclose(few, many, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("rows", [1, 48, 101])
def test_back_propagation_equals_matrix_products(rows):
    rng, shapes = np.random.default_rng(0), [(1, 8, 48), (1, 49, 16), (1, 17, 1)]
    x, errors, *layers = (rng.normal(size=s).astype("f4") for s in [(rows, 7), rows, *shapes])
    network, slopes = (Network(errors[:0], *ws) for ws in (layers, [0 * w for w in layers]))
    seen = [x]
    for (layer,) in layers[:2]:
        seen.append(np.maximum(seen[-1] @ layer[:-1] + layer[-1], 0))
    scratch = np.zeros((48, 48), "f4"), np.zeros((17, 48), "f4")
    _add_slopes(network, x, seen[1], seen[2].copy(), errors, scratch, slopes)
    error = errors[:, None]
    for depth in (2, 1, 0):
        expected = np.vstack([seen[depth].T @ error, error.sum(axis=0)])
        np.testing.assert_allclose(slopes[depth + 1][0], expected, rtol=1e-3, atol=1e-3)
        error = error @ layers[depth][0, :-1].T * (seen[depth] > 0)


def test_the_network_learns_a_ratio():
    rng = np.random.default_rng(0)
    features = rng.lognormal(size=(40_000, 3)).astype(np.float32) * np.float32([1000, 0.01, 1])
    truth = 1 / (1 + (features[:, 0] / features[:, 1] / 1e5) ** -2)
    network, chances = (
        train(features.copy(), LogLoss(rng.random(len(truth)) < truth), 0),
        np.empty(len(truth)),
    )
    apply(network, features, chances)
    assert np.abs(chances - truth).mean() < 0.03


def test_it_beats_the_plain_predictors_on_a_generated_graph():
    hidden = Hidden(generate(2000))
    assert hits(hidden) > max(map(hidden.plain_hits, ["adamic-adar", "resource-allocation"]))


def test_a_plain_predictor_that_wins_the_rehearsal_is_used(monkeypatch):
    from unbubble.algorithms.predictors import learned

    monkeypatch.setattr(
        learned, "train", lambda x, loss, seed: train(x, LogLoss(1 - loss.labels), seed)
    )
    summary = unbubble.suggest(generate(400), protected="gender").summary
    assert summary.predictor in learned.Learned.alternatives
    assert f"not show learned to be better than {summary.predictor}" in summary.notes[0]


@pytest.mark.slow
def test_properties_serve_newcomers():
    graph = generate(1500)
    new = np.arange(graph.n) < 30
    graph = graph.with_edges(
        graph.edges.take(~new[graph.edges.sources] & ~new[graph.edges.targets])
    )
    city = graph.attribute("city").codes

    def at_home(**options):
        table = unbubble.suggest(graph, protected="gender", **options).suggestions
        rows = new[table.pairs.sources]
        assert table.columns["fallback"][rows].all()
        return np.mean(city[table.pairs.sources[rows]] == city[table.pairs.targets[rows]])

    assert at_home() < 0.3
    assert at_home(properties=["city", "age"]) > 0.8


@pytest.mark.slow
def test_direction_is_learned():
    graph = generate(1500)
    hidden = Hidden(
        replace(graph, directed=True).with_edges(graph.edges.joined(graph.edges.reversed()))
    )
    result = unbubble.suggest(hidden.graph, protected="gender", fairness="off")
    assert hidden.hits(result).size > 0.85 * len(hidden.links.indices)
    assert "Follows you" in result.suggestions.columns["reason"]


@pytest.mark.slow
def test_weights_are_learned():
    graph = generate(1500)
    noise = Edges(*np.random.default_rng(0).integers(graph.n, size=(2, 3 * graph.edges.size)))
    hidden = Hidden(graph)
    weights = np.append(np.full(hidden.graph.edges.size, 9.0), np.ones(noise.size))
    noisy = hidden.graph.edges.joined(noise)
    hidden.graph = graph.with_edges(noisy)
    without = hits(hidden)
    hidden.graph = graph.with_edges(noisy._replace(weights=weights))
    assert hits(hidden) > 1.03 * without


def test_a_model_refuses_a_graph_with_other_features():
    graph = generate(200)
    model = Learned().rehearse([split.training for split in hide_edges(graph, 0)])[0]
    weighed = graph.with_edges(graph.edges._replace(weights=np.ones(graph.edges.size)))
    with pytest.raises(unbubble.UnbubbleError, match="Fit it anew"):
        model.fit(weighed)
