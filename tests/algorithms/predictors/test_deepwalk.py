"""DeepWalk, and what it shares with FLIP: walks, the search for near vectors, and the scorer."""

import pickle

import numpy as np
import pytest
from scipy.special import expit

from tests.support.datasets import load
from tests.support.paper import on_facebook
from unbubble.algorithms.holdout.sampling import paper_split
from unbubble.algorithms.holdout.splits import HIDDEN_SHARE, hide_edges
from unbubble.algorithms.lists.candidates import NOBODY, Quota
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.predictors.base import Examples
from unbubble.algorithms.predictors.embedding.base import EmbeddingScorer, Head
from unbubble.algorithms.predictors.embedding.deepwalk import DeepWalk
from unbubble.algorithms.predictors.embedding.forest import Forest, leaf
from unbubble.algorithms.predictors.embedding.skipgram import SkipGram, learn
from unbubble.algorithms.predictors.embedding.walks import Batch, below, noise_table, walk
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.hashing import scramble

QUICK = {"dimensions": 16, "walks": 2, "length": 12, "window": 3, "threads": 1}
both_methods = pytest.mark.parametrize("name", ["deepwalk", "flip"])


def graph_of(n, pairs, directed=False):
    groups = Attribute.from_values("team", (["a", "b", None] * n)[:n])
    edges = Edges(*np.array(pairs, np.int32).reshape(-1, 2).T)
    return Graph.build(np.arange(n), edges, directed=directed, protected=[groups])


def random_scorer(graph):
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(graph.n, 8)).astype(np.float32)
    return EmbeddingScorer.of(graph, Head.logistic(vectors, rng.normal(size=8), 0.0), rng)


def agreement(scorer, people):
    """Return the share of these people's true top ten that the search finds."""
    graph, found = scorer.graph, 0
    strangers = graph.matrix().toarray() + np.eye(graph.n) == 0
    for u, kept in zip(people, scorer.block(Quota.top(10), people).targets, strict=True):
        others = np.flatnonzero(strangers[u]).astype(np.int32)
        scores = scorer.pairs(np.full_like(others, u), others)
        found += len({*others[np.argsort(-scores, kind="stable")[:10]]} & {*kept})
    return found / (10 * len(people))


def test_walks_step_to_each_neighbour_alike():
    star = graph_of(5, [(0, v) for v in range(1, 5)])
    walks = walk(star.neighbors, Batch(np.zeros(500, np.int32), np.uint64(3), 0.0), 16)
    assert not walks[:, ::2].any()
    assert np.bincount(walks[:, 1::2].ravel()) == pytest.approx([0, *[1000] * 4], rel=0.1)


def test_noise_follows_degree_to_the_three_quarters():
    counts = np.bincount(noise_table(graph_of(18, [(0, v) for v in range(1, 17)])), minlength=18)
    assert counts[0] / counts[1] == pytest.approx(8, rel=0.1)
    assert counts[17] == 0


def plain_skip_gram(model, walks, rate, salt):
    x, y, noise, window = model
    salt = np.uint64(scramble(salt))
    for (i, t), centre in np.ndenumerate(walks):
        turn = (i * walks.shape[1] + t) * 6
        drawn = [noise[below(len(noise), salt, turn + k)] for k in range(1, 6)]
        outputs = [centre, *(v for v in drawn if v != centre)]
        ys, reach = y[outputs], 1 + below(window, salt, turn)
        for s, u in enumerate(walks[i]):
            if 0 < abs(s - t) <= reach:
                pulls = rate * ((np.arange(len(outputs)) == 0) - expit(ys @ x[u]))
                np.add.at(y, outputs, np.outer(pulls, x[u]))
                x[u] += pulls @ ys


@pytest.mark.parametrize("dimensions", [5, 40])
def test_the_skip_gram_kernel_matches_its_plain_twin(dimensions):
    rng = np.random.default_rng(dimensions)
    start = rng.normal(0, 0.5, (2, 20, dimensions)).astype(np.float32)
    walks, ours, twin = rng.integers(20, size=(3, 12), dtype=np.int32), start.copy(), start.copy()
    for method, tables in (learn, ours), (plain_skip_gram, twin):
        method(SkipGram(*tables, np.arange(20, dtype=np.int32), 3), walks, 0.05, np.uint64(7))
    assert np.abs(twin - start).max() > 0.2
    np.testing.assert_allclose(ours, twin, atol=0.005)


def test_leaves_hold_the_nearest_vectors():
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(1500, 16))
    vectors = np.tile(centres, (2, 1)) + rng.normal(0, 0.2, (3000, 16))
    forest = Forest.grow(vectors.astype(np.float32), rng)
    pools = [np.concatenate([leaf(forest, t, u) for t in range(8)]) for u in range(200)]
    assert np.mean([u + 1500 in pool for u, pool in enumerate(pools)]) > 0.95
    assert max(map(len, pools)) <= 8 * 64


def test_equal_vectors_still_make_small_leaves():
    forest = Forest.grow(np.zeros((1000, 4), np.float32), np.random.default_rng(0))
    assert np.bincount(forest.leaves[0]).max() <= 64


def test_a_small_graph_gets_its_exact_top_k():
    assert agreement(random_scorer(generate(200)), np.arange(200, dtype=np.int32)) == 1


def test_someone_who_knows_almost_everyone_is_offered_the_rest():
    scorer = random_scorer(graph_of(2000, [(0, v) for v in range(4, 2000)]))
    (kept,) = scorer.block(Quota.top(4), np.zeros(1, np.int32)).targets
    assert sorted(kept) == [NOBODY, 1, 2, 3]


def test_huge_logits_do_not_tie():
    head = Head.logistic(np.array([[1], [50], [51], [-800], [-801]], np.float32), np.ones(1), 0.0)
    scorer = EmbeddingScorer.of(graph_of(5, []), head, np.random.default_rng(0))
    scores = scorer.pairs(np.zeros(4, np.int32), np.array([4, 3, 1, 2], np.int32))
    assert (np.diff([0, *scores, 1]) > 0).all()


@both_methods
@pytest.mark.parametrize(
    ("n", "pairs", "directed"),
    [
        (1, [], False),
        (3, [], False),
        (3, [(0, 1), (1, 2)], False),
        (3, [(0, 1), (1, 2), (0, 2)], False),
        (4, [(0, 1), (2, 1)], True),
        (6, [(0, 1)], False),
    ],
)
def test_odd_graphs_get_everyone_allowed(name, n, pairs, directed):
    graph = graph_of(n, pairs, directed)
    kept = make_predictor(name, **QUICK).fit(graph).candidates(Quota.top(n))
    linked = set(pairs) if directed else {*pairs, *((v, u) for u, v in pairs)}
    for u, targets in enumerate(kept.targets):
        assert set(targets) - {NOBODY} == {v for v in range(n) if v != u and (u, v) not in linked}
    assert ((kept.scores >= 0) & (kept.scores <= 1)).all()


@both_methods
def test_scores_are_symmetric_and_repeatable_whatever_the_order_of_examples(name):
    graph, examples = paper_split(generate(150), seed=0)
    u, v, _ = examples
    scorer = make_predictor(name, **QUICK).fit(graph, examples)
    again = make_predictor(name, **QUICK).fit(graph, Examples(*(c[::-1] for c in examples)))
    other = make_predictor(name, seed=1, **QUICK).fit(graph, examples)
    np.testing.assert_array_equal(scorer.pairs(u, v), pickle.loads(pickle.dumps(again)).pairs(v, u))
    assert (scorer.pairs(u, v) != other.pairs(u, v)).any()


@both_methods
def test_the_head_learns_from_the_examples_given(name):
    graph, (u, v, labels) = paper_split(generate(150), seed=0)
    for labelled in labels, ~labels:
        scores = make_predictor(name, **QUICK).fit(graph, Examples(u, v, labelled)).pairs(u, v)
        assert scores[labelled].mean() > scores[~labelled].mean()


def test_a_setting_out_of_range_is_named():
    with pytest.raises(UnbubbleError, match="`window` is 0"):
        DeepWalk(window=0)


@pytest.mark.parametrize("threads", [1, 2])
def test_auc_on_the_papers_facebook_split(threads):
    assert on_facebook(DeepWalk(threads=threads))[0] >= 0.93


def test_top_ten_on_a_real_graph():
    split = hide_edges(load("amherst41", "gender"), 0, share=HIDDEN_SHARE)[0]
    scorer, n = DeepWalk().fit(split.graph), split.graph.n
    lists, hidden = scorer.candidates(Quota.top(10)).targets, split.hidden
    recall = np.mean(
        [v in lists[u] for u, v in zip(*hidden.joined(hidden.reversed())[:2], strict=True)]
    )
    agreed = agreement(scorer, np.arange(0, n, n // 200, dtype=np.int32))
    assert recall > 0.12
    assert agreed > 0.9
