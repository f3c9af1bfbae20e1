"""The kernels between candidates and lists, against plain twins."""

from collections import Counter

import numpy as np
import pytest

from tests.support.graphs import allowed, random_graph
from unbubble.algorithms.fairness.base import wide_quota
from unbubble.algorithms.fairness.matching import match, worth
from unbubble.algorithms.lists.calibration import Calibration
from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.padding import pad
from unbubble.algorithms.lists.pool import Pool
from unbubble.algorithms.predictors import make_predictor


@pytest.mark.parametrize("cap", [0, 2, 3, 7])
@pytest.mark.parametrize("seed", range(6))
def test_matching_equals_taking_pairs_from_the_best_down(seed, cap):
    graph, k = random_graph(seed), 3
    found = (
        make_predictor("common-neighbors")
        .fit(graph)
        .candidates(wide_quota(graph, k, graph.protected))
    )
    pool = Pool(graph, *found)
    fair = pool.scores * worth(0.7 * pool.costs[:, 0].astype(float))
    expected, shown = [[] for _ in range(graph.n)], Counter()
    for u, j in sorted(
        np.argwhere(pool.targets != NOBODY).tolist(), key=lambda s: -round(fair[*s], 9)
    ):
        v = pool.targets[u, j]
        if len(expected[u]) < k and (not cap or shown[v] < cap):
            expected[u].append(v)
            shown[v] += 1
    lists = match(pool, k, cap, np.full((graph.n, 1), 0.7))
    assert [row[row != NOBODY].tolist() for row in lists.targets] == expected


def test_worth_falls_like_a_line_and_stays_positive():
    values = worth(np.linspace(-40, 40, 801))
    assert (np.diff(values) < 0).all()
    assert values[-1] > 0
    assert worth(np.array([-1, 0, 0.5])) == pytest.approx([2, 1, 0.5], abs=0.005)


@pytest.mark.parametrize("seed", range(6))
def test_padding_takes_the_best_connected_who_are_allowed(seed):
    graph = random_graph(seed)
    padded = pad(graph, np.full((graph.n, 4), NOBODY, np.int32), cap=0)
    for u, row in enumerate(padded):
        expected = sorted(allowed(graph, u), key=lambda v: -graph.degrees[v])[:4]
        assert row[row != NOBODY].tolist() == expected


def test_padding_keeps_to_the_cap():
    graph = random_graph(0, n=200)
    padded = pad(graph, np.full((graph.n, 4), NOBODY, np.int32), cap=6)
    assert (padded != NOBODY).all()
    assert np.bincount(padded.ravel()).max() == 6


@pytest.mark.parametrize("size", [0, 1, 30, 2000, 100_000])
@pytest.mark.parametrize("seed", range(3))
def test_calibration_is_strictly_increasing_whatever_it_saw(size, seed):
    rng = np.random.default_rng(seed)
    raw = rng.integers(0, 6, size) * rng.random(size).round(1)
    calibrate = Calibration.fit(raw, rng.random(size) < [0, 0.3, 1][seed])
    chances = calibrate(np.linspace(0, 20, 400))
    assert (np.diff(chances) > 0).all()
    assert 0 < chances[0] < chances[-1] < 1


def test_calibration_finds_the_true_chance():
    rng = np.random.default_rng(0)
    raw = rng.exponential(size=300_000)
    calibrate = Calibration.fit(raw, rng.random(len(raw)) < raw**2 / (raw**2 + 20))
    points = np.array([0.5, 1, 2, 4])
    np.testing.assert_allclose(calibrate(points), points**2 / (points**2 + 20), rtol=0.15)
