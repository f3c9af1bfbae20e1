"""The homophily table and the parity measures, against the paper and against plain loops."""

import math
from collections import defaultdict
from itertools import combinations, permutations

import numpy as np
import polars as pl
import pytest

from tests.support import datasets
from unbubble.algorithms.measures.homophily import homophily
from unbubble.algorithms.measures.parity import parity
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute


def test_table_3_for_the_dutch_school():
    graph = datasets.load("flip-dutch-school", "gender")
    held = pl.read_csv(datasets.folder("flip-dutch-school") / "examples.csv").filter(label=1)
    links = graph.edges.joined(Edges(held["source"].to_numpy(), held["target"].to_numpy()))
    found = homophily(graph.protected[0], links, directed=False)
    assert found == pytest.approx((0.3662, 0.5407, 0.1699), abs=5e-5)


def test_table_3_for_facebook():
    graph = datasets.load("facebook-ego107", "gender")
    three_groups = Attribute.from_values("gender", graph.protected[0].codes.tolist())
    found = homophily(three_groups, graph.edges, directed=False)
    assert found == pytest.approx((0.050, 0.053, 0.047), abs=1e-3)


def sample(seed, directed):
    rng = np.random.default_rng(seed)
    values = rng.choice(np.array(["a", "b", "c", None]), 40).tolist()
    pairs = list((permutations if directed else combinations)(range(40), 2))
    return values, pairs, rng.random(len(pairs)) < 0.4, rng.random(len(pairs)) < 0.3


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_homophily_equals_a_count_over_all_pairs(seed, directed):
    values, pairs, _, linked = sample(seed, directed)
    by_kind = {True: [], False: []}
    for (u, v), link in zip(pairs, linked, strict=True):
        if values[u] and values[v]:
            by_kind[values[u] == values[v]].append(link)
    links = Edges(*np.array(pairs)[linked].T)
    assert homophily(Attribute.from_values("x", values), links, directed=directed) == pytest.approx(
        [np.mean(kind) for kind in (by_kind[True] + by_kind[False], by_kind[True], by_kind[False])]
    )


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_parity_equals_plain_loops(seed, directed):
    values, pairs, predicted, labels = sample(seed, directed)
    attribute, edges = Attribute.from_values("x", values), Edges(*np.array(pairs).T)
    found = parity(attribute, edges, predicted, labels, directed=directed)

    def gap(kind_of, wanted):
        kinds = defaultdict(list)
        for (u, v), guess, label in zip(pairs, predicted, labels, strict=True):
            if values[u] and values[v] and label in wanted:
                kinds[kind_of((values[u], values[v]))].append(guess)
        rates = [np.mean(guesses) for guesses in kinds.values()]
        return max(rates) - min(rates), min(rates) / max(rates)

    levels = (lambda ends: ends[0] == ends[1]), tuple if directed else frozenset
    for gaps, kind_of in zip(found, levels, strict=True):
        true, false = gap(kind_of, [True]), gap(kind_of, [False])
        assert gaps.demographic_parity == pytest.approx(gap(kind_of, [True, False]))
        assert gaps.equal_opportunity == pytest.approx(true)
        assert gaps.equalized_odds == pytest.approx(
            (max(true[0], false[0]), min(true[1], false[1]))
        )


@pytest.mark.parametrize("values", [["a", "a", None], [None, None, "a"]])
def test_one_kind_of_pair_or_none_has_no_gap(values):
    pairs, yes = Edges(np.array([0, 1]), np.array([1, 2])), np.ones(2, bool)
    found = parity(Attribute.from_values("x", values), pairs, yes, yes, directed=False)
    assert all(math.isnan(figure) for gaps in found for gap in gaps for figure in gap)
