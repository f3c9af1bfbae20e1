"""No handful of people is counted, outright or as the difference between two counts."""

from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest

import unbubble
from unbubble.graph import Edges
from unbubble.graph.attribute import Attribute
from unbubble.jobs.report.audit import describe_audit
from unbubble.jobs.statistics.small_counts import OTHERS, UNDECLARED, ReportedGroups


def network(**sizes):
    values = [None if name == "blank" else name for name, n in sizes.items() for _ in range(n)]
    g = nx.powerlaw_cluster_graph(len(values), 4, 0.5, seed=0)
    nx.set_node_attributes(g, dict(enumerate(values)), "team")
    return g


def small(*counts):
    return [count for count in counts if count is not None and 0 < abs(count) < 10]


def test_nothing_small_follows_from_any_mix_of_sizes():
    for b, rare, scarce, declined, inferred, blank in product([4, 25], *[[0, 3, 8, 30]] * 5):
        sizes = [40, b, rare, scarce, declined, inferred + blank]
        values = np.repeat(np.array(["a", "b", "c", "d", "no", None]), sizes)
        team = Attribute.from_values("team", values, declined=["no"])
        chances = np.ones((len(values), len(team.groups)))
        chances[team.declined] = chances[len(values) - blank :] = np.nan
        reported = ReportedGroups.of(team)
        counts = reported.coverage(replace(team, inferred=chances))
        listed = dict(zip(reported.names, reported.sizes.tolist(), strict=True))
        undeclared = len(values) - counts.declared
        assert not small(*listed.values(), *counts, undeclared)
        if listed:
            assert sum(listed.values()) == len(values)
            assert listed.get(UNDECLARED, 0) == undeclared
        if None not in counts or max(declined, inferred, blank) >= 10:
            assert not small(undeclared - (counts.declined or 0) - (counts.inferred or 0))
        assert abs(counts.declared - team.known.sum()) < 10
        if not small(*sizes, inferred, blank):
            assert counts == (team.known.sum(), declined, inferred)


@pytest.mark.parametrize(
    ("sizes", "groups", "declared"),
    [
        ({"rare": 3}, ["a and a few others", "b"], 103),
        ({"blank": 3}, ["a and a few others", "b"], 103),
        ({"rare": 3, "blank": 20}, ["a", "b", UNDECLARED], 100),
        ({"rare": 6, "scarce": 6, "blank": 3}, ["a", "b", OTHERS], 115),
    ],
)
def test_an_audit_counts_a_few_people_with_others(sizes, groups, declared):
    found = unbubble.audit(network(a=60, b=40, **sizes), protected="team", suggestions=[(0, 99)])
    (team,) = found.attributes
    assert (team.cells, team.declared) == (groups, declared)
    assert sum(group.people for group in team.suggestions.groups) == found.people
    assert not small(team.declared - sum(group.people for group in team.groups))
    assert all(group.share == group.people / declared for group in team.groups)
    assert "rare" not in found.model_dump_json() + str(list(describe_audit(found)))


@pytest.mark.parametrize("blank", [0, 40])
def test_a_summary_counts_a_few_people_with_others(blank):
    g = network(a=60, b=40, rare=3, no=2, blank=blank)
    options = {"declined": ["no"], "predictor": "resource-allocation", "infer": "one-hop"}
    summary = unbubble.suggest(g, protected="team", **options).summary
    (team,) = summary.attributes
    assert sum(group.people for group in team.groups) == summary.people
    assert team.declared == sum(group.people for group in team.groups if group.name != UNDECLARED)
    assert team.declined is None
    assert not small(team.inferred, summary.people - team.declared - team.inferred)
    assert "rare" not in summary.model_dump_json()


@pytest.mark.parametrize(
    ("counts", "row"),
    [
        ([12, 4, 4], [0.6, None, None]),
        ([20, 0, 0], [1, None, None]),
        # Three pairs would follow from the other two shares.
        ([70, 27, 3], [0.7, None, None]),
        ([20, 3, 0], [None, None, None]),
        ([701, 296, 3], [0.7, 0.3, None]),
        ([2000, 1, 0], [0.99, None, None]),
    ],
)
def test_a_row_with_withheld_cells_has_shares_of_the_whole_row(counts, row):
    reported = ReportedGroups.of(Attribute.from_values("team", [*"abc"] * 10))
    targets = np.repeat([3, 1, 2], counts)
    assert reported.mixing(Edges(0 * targets, targets))[0] == row


def test_one_cell_is_no_matrix():
    g = network(**dict.fromkeys("abcde", 6))
    found = unbubble.audit(g, protected="team", suggestions=[(0, 29)])
    blocks = list(describe_audit(found))
    assert found.attributes[0].cells == [OTHERS]
    assert "Too little evidence" in str(blocks) and "of each row" not in str(blocks)
    assert all(block.rows for block in blocks if not isinstance(block, str))
