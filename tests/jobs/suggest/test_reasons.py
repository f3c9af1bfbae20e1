"""What signals and memberships do to padding, reasons and `fallback`."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.clubs import community, links_alone, pair_set, with_newcomers
from unbubble.algorithms.lists.candidates import NOBODY
from unbubble.algorithms.lists.padding import pad
from unbubble.graph import Edges, Graph
from unbubble.jobs.suggest import recommend
from unbubble.settings import Settings

PLAIN = {"predictor": "resource-allocation"}


def suggestions(graph, **options):
    return recommend(graph, Settings(fairness="off", **options)).suggestions


def edges(*pairs):
    return Edges(*np.array(pairs, np.int32).T.copy())


def village(**more):
    """People 0 to 9 are all linked, 10 and 11 are a pair, and 12 and 13 have no links."""
    links = edges(*((u, v) for u in range(10) for v in range(u)), (10, 11))
    return Graph.build(np.arange(14), links, **more)


@pytest.mark.parametrize("options", [PLAIN, {}], ids=["plain", "swapped for a plain one"])
def test_a_newcomer_starts_with_their_group_and_its_friends(options):
    memberships = {"=CLUB": edges((12, 0), (10, 0)), "WORKS_AT": edges((13, 0), (11, 0))}
    found = suggestions(village(memberships=memberships), top_k=3, **options)
    rows = {row["target"]: (row["reason"], row["fallback"]) for row in found.of_person(12)}
    assert rows[10] == ("In common: =CLUB", False)
    assert rows[11] == ("Suggested to get you started", True)
    assert {row["target"]: row["reason"] for row in found.of_person(13)}[
        11
    ] == "In common: WORKS_AT"


def test_mutual_connections_are_named_before_a_membership():
    graph = village(memberships={"CLUB": edges((10, 0), (1, 0))})
    graph = graph.with_edges(graph.edges.joined(edges((0, 10))))
    reasons = {row["target"]: row["reason"] for row in suggestions(graph, **PLAIN).of_person(10)}
    assert reasons[1] == "1 mutual connection"


def test_a_signal_shows_in_no_reason_and_no_fallback():
    rows = suggestions(village(signals={"VIEWED": edges((13, 12))}), top_k=3, **PLAIN).of_person(12)
    assert 13 in [row["target"] for row in rows]
    assert {(row["reason"], row["fallback"]) for row in rows} == {
        ("Suggested to get you started", True)
    }


def test_padding_from_groups_finds_newcomers_links_and_keeps_to_the_cap():
    graph, wanted = with_newcomers(replace(community(), signals={}))
    without, padded = (suggestions(x, **PLAIN) for x in (links_alone(graph), graph))
    assert len(pair_set(padded.pairs) & wanted) > 5 * len(pair_set(without.pairs) & wanted)
    assert len(pair_set(padded.pairs)) == 10 * graph.n
    empty = np.full((graph.n, 10), NOBODY, np.int32)
    assert np.bincount(pad(graph, empty, 12).ravel()).max() == 12
