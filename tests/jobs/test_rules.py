"""Scoring, auditing and simulating obey the application's rules, and keep its history."""

from dataclasses import replace
from itertools import combinations, permutations

import numpy as np
import pytest

import unbubble
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.graph.rules import Rules
from unbubble.jobs import simulate
from unbubble.jobs.report.page import Subject, render
from unbubble.jobs.report.wording import describe
from unbubble.settings import Settings

PLAIN = {"protected": "gender", "predictor": "resource-allocation", "fairness": "off"}
PEOPLE = np.arange(300)
RULED = replace(
    unbubble.generate(300),
    rules=Rules((PEOPLE % 2).astype(np.int32), PEOPLE % 5 != 0, PEOPLE % 7 != 0),
)


def allowed(u, v):
    return u % 2 == v % 2 and v % 5 != 0 and u % 7 != 0


def test_a_forbidden_pair_has_no_score():
    pairs = [(u, v) for u in range(20) for v in range(20) if u != v]
    scored = unbubble.score(RULED, pairs, **PLAIN)
    table, fine = scored.table(), np.array([allowed(*pair) for pair in pairs])
    for column in "score", "fair_score":
        assert np.isnan(table[column]).tolist() == (~fine).tolist()
    assert table["predicted"][~fine].sum() == 0
    assert table["predicted"].sum() == pytest.approx(fine.sum() / 2, abs=2)


def test_recall_is_of_the_links_that_a_list_may_find():
    formed = list(zip(*(end[::3].tolist() for end in RULED.edges[:2]), strict=True))
    both_ways = formed + [(v, u) for u, v in formed]
    fine = [pair for pair in both_ways if allowed(*pair)]
    for suggestions, forbidden in (fine, 0), (both_ways, len(both_ways) - len(fine)):
        found = unbubble.audit(RULED, protected="gender", suggestions=suggestions, formed=formed)
        assert (found.suggestions.recall.value, found.suggestions.forbidden) == (1, forbidden)


@pytest.mark.parametrize("directed", [False, True])
def test_parity_is_over_the_pairs_that_the_rules_allow(directed):
    graph = replace(RULED, directed=directed)
    linked = set(zip(*(end.tolist() for end in graph.edges[:2]), strict=True))
    free = [
        (u, v)
        for u, v in (permutations if directed else combinations)(range(300), 2)
        if (u, v) not in linked and (allowed(u, v) or (allowed(v, u) and not directed))
    ]
    shown, codes = set(free[::7]), graph.protected[0].codes
    effect = unbubble.audit(graph, protected="gender", suggestions=shown).attributes[0].suggestions

    def rate(*kinds):
        return np.mean([(u, v) in shown for u, v in free if (codes[u], codes[v]) in kinds])

    mixed = [rate((0, 0), (1, 1)), rate((0, 1), (1, 0))]
    across = [rate((0, 1)), rate((1, 0))] if directed else mixed[1:]
    assert [kind.suggested for kind in effect.mixed_pairs.kinds] == pytest.approx(mixed)
    each = [kind.suggested for kind in effect.subgroup_pairs.kinds]
    assert each == pytest.approx([rate((0, 0)), *across, rate((1, 1))])


def test_the_report_tells_of_history_rules_and_the_silent():
    days = np.random.default_rng(0).permutation(RULED.edges.size) * 86_400.0
    graph = RULED.with_edges(RULED.edges._replace(times=1.4e9 + days))
    made = unbubble.suggest(graph, **PLAIN).summary
    silent = f"{made.dormant_share:.1%} of the suggestions name someone"
    assert made.dormant_share > 0 and silent in " ".join(describe(made))
    settings = Settings(**PLAIN, within="tenant", suggestable="findable").model_dump()
    page = render(Subject("A graph", "", made, settings))
    assert all(part in page for part in (silent, "earlier moments", "<bdi>findable</bdi> appear"))
    assert "a twentieth" not in page and "get a list" not in page


def test_chance_is_taken_inside_each_partition_of_a_graph_from_python():
    """Two cliques of 30, one nearly all women and one nearly all men, are as mixed as can be."""
    u, v = np.triu_indices(30, 1)
    gender = Attribute.from_values("gender", ["f"] * 27 + ["m"] * 30 + ["f"] * 3)
    graph = Graph.build(
        np.arange(60), Edges(np.r_[u, u + 30], np.r_[v, v + 30]), protected=[gender]
    )
    parted = replace(graph, rules=Rules((np.arange(60) // 30).astype(np.int32)))
    whole, inside = (unbubble.audit(g, protected="gender").modularity for g in (graph, parted))
    assert whole > 0.3 and abs(inside) < 0.02


def test_a_simulation_keeps_every_event_and_knows_its_own_links(monkeypatch):
    seen, recommend = [], simulate.recommend
    monkeypatch.setattr(simulate, "recommend", lambda g, s: seen.append(g) or recommend(g, s))
    twice = RULED.edges.joined(RULED.edges)
    graph = RULED.with_edges(twice._replace(times=np.arange(twice.size, dtype=float)))
    found = unbubble.simulate(graph, rounds=2, cross_acceptance=[1], **PLAIN)
    accepted = found.scenarios[0].unbubble[1].accepted
    assert seen[-1].prompted.size == accepted > 0
    assert seen[-1].events.size == twice.size + accepted
