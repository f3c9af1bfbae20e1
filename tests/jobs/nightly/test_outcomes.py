"""Suggestions that became links are counted once, by the run that replaces them."""

import networkx as nx
import numpy as np
import pytest

from tests.conftest import on_one_server
from tests.support.operating import GRAPH
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.connector.neo4j import batches, publisher
from unbubble.connector.neo4j import standing_lists as standing_lists
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.jobs.nightly.outcomes import tally


def accept(neo, every):
    """Turn some suggestions into links, the wrong way round; return all of them and the links."""
    standing = [(p, row["target"], row["rank"]) for p, rows in neo.lists().items() for row in rows]
    links = [[b, a] for a, b, _ in sorted(standing)[::every]]
    neo.query(
        "UNWIND $links AS l MATCH (a:Person {id: l[0]}), (b:Person {id: l[1]}) "
        "CREATE (a)-[:KNOWS]->(b)",
        links=links,
    )
    return standing, nx.Graph(links)


def real(run):
    return {name: value for name, value in run.items() if name.startswith("real_")}


def test_the_record_matches_a_recount(neo, monkeypatch):
    neo.load(GRAPH)
    neo.run("other", top_k=2)
    neo.run()
    standing, links = accept(neo, every=7)
    monkeypatch.setattr(standing_lists, "SUGGESTIONS_PER_PAGE", 500)
    result = neo.run(infer="one-hop")
    first, second = neo.runs()
    gender = dict(neo.query("MATCH (p:Person) WHERE p.gender IS NOT NULL RETURN p.id, p.gender"))
    taken = [row for row in standing if links.has_edge(*row[:2])]
    assert len(taken) > links.number_of_edges(), "some pairs were suggested both ways"
    known = links.subgraph(gender)
    groups = [{p for p in known if gender[p] == g} for g in set(gender.values())]
    q = nx.community.modularity(known, groups)
    expected = {
        "real_acceptance_rate": len(taken) / 1200,
        "real_q_accepted": pytest.approx(q),
        "real_accepted_modred": pytest.approx((second["q_before"] - q) / abs(second["q_before"])),
    }
    for name, rows in (("real_offered", standing), ("real_accepted", taken)):
        same = [gender[a] == gender[b] for a, b, _ in rows if a in gender and b in gender]
        expected |= {
            name: len(rows),
            f"{name}_by_rank": [sum(row[2] == rank for row in rows) for rank in range(1, 11)],
            f"{name}_same": same.count(True),
            f"{name}_cross": same.count(False),
        }
    assert real(second) == result.outcomes == expected
    assert not real(first) and "counted" not in second
    assert f"{len(taken)} ({len(taken) / 1200:.1%}) had become links" in result.notes[-1]


@on_one_server
def test_a_run_that_dies_while_publishing_loses_and_doubles_nothing(neo, monkeypatch):
    neo.load(GRAPH)
    neo.run()
    standing, links = accept(neo, every=7)

    def interrupt(done, total):
        if done < total:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(publisher, "RELATIONSHIPS_PER_BATCH", 300)
        patch.setattr(batches, "advance", interrupt)
        neo.run()
    assert len({rows[0]["run"] for rows in neo.lists().values()}) == 2
    neo.run()
    neo.run()
    taken = sum(links.has_edge(a, b) for a, b, _ in standing)
    assert [run.get("real_accepted") for run in neo.runs()] == [None, None, taken, 0]


def tallied(links, offered, directed=False):
    """People 0 to 19 are in one group, 20 to 39 in another, and 40 declined."""
    team = Attribute.from_values("team", [*"a" * 20, *"b" * 20, "no"], declined=["no"])
    graph = Graph.build(range(41), Edges(*np.array(links).T), protected=[team], directed=directed)
    ones = np.ones(len(offered), int)
    return tally(graph, Edges(*np.array(offered).T, ones / 10), ones)[0]


def test_small_counts_are_suppressed_with_their_twins():
    same, cross = [(0, b) for b in range(1, 9)], [(0, b) for b in range(20, 28)]
    both_ways = cross[:3] + [(b, a) for a, b in cross[:3]]
    figures = tallied(same + cross[:3], same + both_ways + cross[3:])
    assert (figures["real_accepted"], figures["real_offered_cross"]) == (14, 11)
    assert not {"real_accepted_same", "real_accepted_cross"} & set(figures)
    assert "real_q_accepted" not in tallied(same[:2] + cross[:2], same + cross)
    assert "real_offered_same" not in tallied(same, same + cross[:4])
    assert "real_q_accepted" not in tallied(
        [(40, b) for b in range(9)], [(40, b) for b in range(9)]
    )


def test_no_ratio_is_taken_to_a_modularity_that_may_be_chance():
    same, cross = [(0, b) for b in range(1, 9)], [(0, b) for b in range(20, 26)]
    figures = tallied(same + cross, same + cross)
    assert "real_q_accepted" in figures and "real_accepted_modred" not in figures
    apart = [(a, a + step) for a in (*range(15), *range(20, 35)) for step in (1, 2, 3)]
    assert "real_accepted_modred" in tallied(apart + cross, apart[:5] + cross)


def test_in_a_directed_graph_only_a_link_from_the_list_owner_counts():
    assert tallied([(1, 0), (0, 2)], [(0, 1), (0, 2)], directed=True)["real_accepted"] == 1


@on_one_server
def test_a_job_is_not_graded_on_the_links_that_it_caused(neo):
    neo.load(generate(400))
    neo.query("MATCH (a)-[r:KNOWS]->(b) SET r.at = (a.id * 7919 + b.id * 104729) % 1009")
    options = {"time": "at", "fairness": "off"}
    first = neo.run(**options).summary.recall
    links = 0
    for night in (1, 2):
        links += accept(neo, every=9)[1].number_of_edges()
        # Each has a time of its own, or they would be taken for a migration.
        neo.query(
            "MATCH (a)-[r:KNOWS]->(b) WHERE r.at IS NULL SET r.at = $at + (a.id + b.id) / 1e3",
            at=1009 + night,
        )
        summary = neo.run(**options, dry_run=night == 2).summary
        assert summary.recall.value == pytest.approx(first.value, abs=0.01)
        assert summary.notes[0].endswith(f"graded: {links:,}.")
    renamed = neo.run("renamed", **options, dry_run=True).summary
    assert "caused by suggestions" in renamed.notes[0]
    neo.config(**options)
    assert neo.command("clean", "friends", "--yes").wait() == 0
    assert neo.value("MATCH (n:UnbubblePrompted) RETURN count(n)") == 0
