"""Each matrix-free method against its formula, written with dense matrices."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from unbubble.algorithms.inference import make_model
from unbubble.algorithms.inference.methods.posterior import Posterior
from unbubble.algorithms.inference.methods.spectral import overlaps
from unbubble.algorithms.inference.methods.walks import hop, hopping, reach
from unbubble.algorithms.inference.quality import calibration_error
from unbubble.algorithms.measures.accuracy import macro_auc
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute

N = 70


def random_graph(seed, edges):
    return Graph.build(
        np.arange(N), Edges(*np.random.default_rng(seed).integers(N, size=(2, edges)))
    )


@pytest.fixture(params=[2, 20, None], ids=["two classes", "twenty", "numbers"])
def task(request):
    """A connected graph, its dense matrix, an attribute, and the declared people's rows."""
    graph, rng = random_graph(0, 300), np.random.default_rng(1)
    values = rng.permutation(N) % request.param if request.param else rng.normal(50, 9, N)
    stated = [value if u % 2 else None for u, value in enumerate(values)]
    attribute = Attribute.from_values("x", stated, numeric=not request.param)
    rows = np.eye(len(attribute.groups))[attribute.codes] if request.param else values[:, None]
    return graph, graph.matrix().toarray(), attribute, rows[attribute.known]


def conditional_mean(precision, known, declared):
    mean = np.empty((N, declared.shape[1]))
    pull = -precision[~known][:, known] @ (declared - declared.mean(0))
    mean[~known] = declared.mean(0) + np.linalg.solve(precision[~known][:, ~known], pull)
    mean[known] = declared
    return mean


@pytest.mark.parametrize("solver", ["direct", "iterated"])
@pytest.mark.parametrize("gamma", [1, 0.7])
class TestSmoothers:
    def test_zgl(self, task, gamma, solver):
        graph, a, attribute, declared = task
        model = make_model("zgl", gamma=gamma, solver=solver, tolerance=1e-12)
        found = model.estimate(graph, attribute)
        expected = conditional_mean(np.diag(a.sum(1)) - gamma * a, attribute.known, declared)
        assert found.converged
        np.testing.assert_allclose(found.identity, expected, atol=1e-9)

    @pytest.mark.parametrize("power", [1, 0, 2])
    def test_decoupled(self, task, gamma, solver, power):
        graph, a, attribute, declared = task
        found = make_model(
            "decoupled", gamma=gamma, solver=solver, weight_power=power, tolerance=1e-12
        ).estimate(graph, attribute)
        w, base = a * a.sum(0) ** power, declared.mean(0)
        precision = np.diag(w.sum(1)) - gamma**2 * (w / w.sum(0)) @ w.T
        identity = conditional_mean(precision, attribute.known, declared)
        assert found.converged
        np.testing.assert_allclose(found.identity, identity, atol=1e-9)
        preference = base + gamma * (w / w.sum(0)).T @ (identity - base)
        np.testing.assert_allclose(found.preference, preference, atol=1e-9)


def test_posterior(task):
    graph, a, attribute, declared = task
    known, base = attribute.known, declared.mean(0)
    cosine = a @ a / np.sqrt(np.outer(a.sum(0), a.sum(0)))
    weights = np.linalg.solve(cosine[known][:, known] + 0.5 * np.eye(known.sum()), declared - base)
    found = Posterior().estimate(graph, attribute).identity[~known]
    expected = base + cosine[~known][:, known] @ weights
    np.testing.assert_allclose(found, expected, atol=0.01 * declared.std())


@pytest.mark.parametrize("classes", [2, 3, 20])
@pytest.mark.parametrize("penalty", [0.05, 1, 20])
def test_link_equals_scikit_learn(classes, penalty):
    graph = random_graph(classes, 300)
    graph = graph.with_edges(graph.edges.joined(Edges(np.zeros(N, int), np.arange(N))))
    attribute = Attribute.from_values("x", [u // 3 % classes if u % 3 else None for u in range(N)])
    known, rows = attribute.known, graph.matrix()
    twin = LogisticRegression(C=1 / penalty, tol=1e-9, max_iter=10_000)
    expected = twin.fit(rows[known], attribute.codes[known]).predict_proba(rows[~known])
    found = make_model("link", penalty=penalty).estimate(graph, attribute)
    assert found.converged
    np.testing.assert_allclose(found.identity[~known], expected, atol=0.02)


@pytest.mark.parametrize(("name", "hops"), [("one-hop", 1), ("two-hop", 2)])
def test_votes_count_walks(name, hops):
    graph = random_graph(0, 120)
    attribute = Attribute.from_values("x", [["a", None, "b", None, "c"][u % 5] for u in range(N)])
    known = attribute.known
    walks = np.linalg.matrix_power(graph.matrix().toarray(), hops)[~known][:, known]
    with np.errstate(invalid="ignore"):
        expected = walks @ np.eye(3)[attribute.codes[known]] / walks.sum(1, keepdims=True)
    np.testing.assert_allclose(
        make_model(name).estimate(graph, attribute).identity[~known], expected
    )


def test_decoupled_identity_does_not_cross_a_bipartite_graph():
    graph = Graph.build(np.arange(5), Edges(np.arange(4), np.arange(1, 5)))
    attribute = Attribute.from_values("x", ["a", None, None, None, "b"])
    found = make_model("decoupled").estimate(graph, attribute)
    np.testing.assert_allclose(found.identity[:, 1], [0, np.nan, 0.5, np.nan, 1])
    np.testing.assert_allclose(found.preference[:, 1], [np.nan, 0.25, np.nan, 0.75, np.nan])


@pytest.mark.parametrize("seed", range(20))
def test_kernels(seed):
    graph, rng = random_graph(seed, 30 + 5 * seed), np.random.default_rng(seed)
    a, start = graph.matrix().toarray(), rng.random(N) < 0.04
    even = start
    for _ in range(N):
        even = even | (a @ (a @ even) > 0)
    assert np.array_equal(reach(graph, start), [even, a @ even > 0])
    some = rng.random((2, N)) < 0.7
    hinted = reach(graph, start | even & some[0], (a @ even > 0) & some[1])
    assert np.array_equal(hinted, [even, a @ even > 0])

    u, v = a.nonzero()
    cosines = overlaps(graph.neighbors)
    assert np.allclose(cosines, (a @ a)[u, v] / np.sqrt(graph.degrees[u] * graph.degrees[v]))

    x, scale = rng.normal(size=(N, 1 + seed % 3)), rng.integers(3, size=N)
    assert np.allclose(hop(graph, x, scale), scale[:, None] * a @ x)
    a[u, v] = weights = rng.random(len(u), np.float32)
    assert np.allclose(hop(graph, x, None, weights), a @ x)


@pytest.mark.parametrize("columns", [1, 3])
def test_a_product_in_many_parts_fills_the_rows_of_people_with_no_link(columns, monkeypatch):
    monkeypatch.setattr("unbubble.algorithms.inference.methods.walks._SMALLEST_PART", 5)
    rng = np.random.default_rng(0)
    graph = Graph.build(np.arange(700), Edges(*(5 + 690 * rng.random((2, 4000)) ** 3).astype(int)))
    x, scale = rng.normal(size=(700, columns)), rng.integers(3, size=700).astype(float)
    assert graph.degrees.max() > 64
    np.testing.assert_allclose(hop(graph, x), graph.matrix() @ x)
    np.testing.assert_array_equal(hopping(graph, scale)(x), hop(graph, x, scale))


def test_a_solve_in_many_stretches_of_rows(task, monkeypatch):
    graph, _, attribute, _ = task
    model = make_model("decoupled", tolerance=1e-12)
    whole = model.estimate(graph, attribute)
    monkeypatch.setattr("unbubble.algorithms.inference.methods.parts._ROWS", 16)
    np.testing.assert_allclose(model.estimate(graph, attribute).identity, whole.identity, atol=1e-9)


def test_quality_figures():
    rng = np.random.default_rng(0)
    codes, scores = rng.integers(3, size=200), rng.dirichlet([1, 1, 1], 200).round(1)
    areas = [roc_auc_score(codes == c, scores[:, c]) for c in range(3)]
    assert macro_auc(codes, scores) == pytest.approx(np.mean(areas))
    promised = np.array([[0.1, 0.9]] * 2 + [[0.75, 0.25]] * 2)
    assert calibration_error(np.array([1, 0, 0, 0]), promised) == pytest.approx((0.4 + 0.25) / 2)
