import pickle
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import logsigmoid

from tests.support.paper import on_facebook
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.predictors.embedding.base import EmbeddingScorer
from unbubble.algorithms.predictors.embedding.flip import Flip
from unbubble.algorithms.predictors.embedding.flip_adversary import Adversary
from unbubble.algorithms.predictors.embedding.flip_layers import PairNetwork, Table
from unbubble.algorithms.predictors.embedding.flip_training import skip_gram_loss, window_weights
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute

CPU = torch.device("cpu")
QUICK = {"dimensions": 16, "walks": 4, "length": 12, "window": 3, "threads": 1, "gpu": False}


def top_ten(graph, **options):
    return Flip(**QUICK | options).fit(graph).candidates(Quota.top(10))


def test_a_table_of_one_column_is_adam():
    start = np.array([[1.0], [-2.0], [0.5]], np.float32)
    table, twin = Table(start.copy(), CPU), torch.tensor(start, requires_grad=True)
    optimiser, rows = torch.optim.Adam([twin], lr=0.1), np.array([2, 0, 1, 2])
    for _ in range(20):
        (table.take(rows) ** 4).sum().backward()
        table.step(0.1)
        optimiser.zero_grad()
        (twin[rows] ** 4).sum().backward()
        optimiser.step()
    torch.testing.assert_close(table.values, twin.detach(), atol=1e-4, rtol=0)


def test_a_step_moves_only_the_rows_taken():
    table = Table(np.ones((3, 2), np.float32), CPU)
    for row in 0, 2:
        table.take(np.array([row])).sum().backward()
        table.step(0.25)
    assert table.values[:, 0].tolist() == pytest.approx([0.75, 1, 0.75], abs=1e-4)


def test_the_skip_gram_gradient_is_that_of_negative_sampling():
    length, window = 7, 3
    weights = window_weights(length, window)
    products = torch.linspace(-3, 3, 2 * weights.numel()).view(2, length, -1).requires_grad_()
    terms = [
        -logsigmoid(products[:, t, s]).mean() - 5 * logsigmoid(-products[:, t, length:]).mean()
        for reach in range(1, window + 1)
        for t in range(length)
        for s in range(length)
        if 0 < abs(s - t) <= reach
    ]
    ours = torch.autograd.grad(skip_gram_loss(products, weights), products)
    torch.testing.assert_close(ours, torch.autograd.grad(sum(terms) / len(terms), products))


def test_the_numpy_head_computes_what_the_network_does():
    rng, graph = np.random.default_rng(0), generate(50)
    network, vectors = PairNetwork(12, 1, rng, CPU), torch.tensor(rng.normal(size=(50, 12))).float()
    u, v = rng.integers(50, size=(2, 200), dtype=np.int32)
    logits = network.logits(vectors[u], vectors[v])[:, 0].detach().numpy()
    scorer = EmbeddingScorer.of(graph, network.head(vectors), rng)
    np.testing.assert_allclose(scorer.pairs(u, v), 0.5 + logits / (4 + 2 * abs(logits)), atol=1e-5)
    assert b"torch" not in pickle.dumps(scorer)


def test_the_discriminator_learns_groups_that_vectors_give_away_and_skips_the_unknown():
    rng, graph = np.random.default_rng(0), generate(200, undeclared=0.3)
    gender, adversary = graph.protected[0], Adversary(graph, 3, rng, CPU)
    vectors, losses = torch.eye(3)[gender.codes].requires_grad_(), []
    for _ in range(150):
        u, v = rng.integers(200, size=(2, 64))
        losses.append(adversary.play(Edges(u, v), vectors[u], vectors[v], vectors[u, 0], critic=1))
    losses[-1].backward()
    assert losses[-1] < losses[0] / 3
    assert vectors.grad[gender.known].any()
    assert not vectors.grad[~gender.known].any()


def test_only_the_adversary_reads_protected_values():
    graph = generate(100)
    blind = top_ten(replace(graph, protected=()), alpha=0).scores
    np.testing.assert_array_equal(top_ten(graph, alpha=0).scores, blind)


def test_an_attribute_that_nobody_declared_does_no_harm():
    empty = [Attribute.from_values("x", [None] * 100, numeric=numeric) for numeric in (False, True)]
    assert (top_ten(replace(generate(100), protected=tuple(empty))).scores > 0).all()


def test_the_adversary_mixes_many_groups_and_numbers_at_once():
    graph = generate(600)
    city, age = graph.properties
    graph = replace(graph, protected=(city, age))
    plain, fair = (
        top_ten(graph, alpha=alpha, length=40, dimensions=32, walks=10).targets
        for alpha in (0, 0.5)
    )
    for codes in city.codes, age.bands[0]:
        assert (codes[fair] == codes[:, None]).mean() < 0.8 * (
            codes[plain] == codes[:, None]
        ).mean()


def test_alpha_buys_modred_on_the_papers_facebook_split():
    off, low, high = (on_facebook(Flip(alpha=alpha, threads=1)) for alpha in (0, 0.05, 0.4))
    default = np.mean([on_facebook(Flip(seed, threads=1)) for seed in range(3)], axis=0)
    assert default[0] >= 0.86
    assert default[1] >= 0.35
    assert off[1] < 0.15
    assert off[1] < low[1] < default[1] < high[1]


def test_a_fit_leaves_torch_as_it_was():
    threads, state = torch.get_num_threads(), torch.get_rng_state()
    top_ten(generate(30))
    assert torch.get_num_threads() == threads
    assert torch.equal(torch.get_rng_state(), state)


def test_without_torch_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UnbubbleError, match=r"pip install '\.\[flip\]'"):
        make_predictor("flip")


@pytest.mark.parametrize("options", [{"alpha": 1.5}, {"beta": 0}, {"critic": float("inf")}])
def test_weights_out_of_range_are_refused(options):
    with pytest.raises(UnbubbleError, match="alpha from 0 to 1"):
        Flip(**options)
