"""The audit, against networkx and plain loops, through each of its doors."""

import json
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from typer.testing import CliRunner

import unbubble
from tests.conftest import on_one_server
from tests.support import datasets
from unbubble import UnbubbleError
from unbubble.algorithms.measures.parity import parity
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.cli import app
from unbubble.connector.memory import from_networkx
from unbubble.connector.neo4j import standing_lists
from unbubble.graph import Edges
from unbubble.jobs.report.audit import describe_audit

TEAMS = ["[red]a[/red]", "b", "组", None]


def case(directed):
    """Return a graph, suggestions with repeats and faults, and the links that formed later."""
    rng, g = np.random.default_rng(1), nx.gnp_random_graph(80, 0.1, seed=2, directed=directed)
    for person in g:
        g.nodes[person].update(team=TEAMS[person % 4], age=int(rng.integers(20, 60)))
    suggested = [tuple(pair) for pair in rng.integers(80, size=(1500, 2)).tolist()]
    free = [pair for pair in combinations(g, 2) if not g.has_edge(*pair)]
    return g, suggested, [free[at] for at in rng.permutation(len(free))[:600]]


def q(g, pairs):
    teams = {person: team for person, team in g.nodes(data="team") if team}
    known = type(g)(list(pairs)).subgraph(teams)
    return nx.community.modularity(known, [{p for p in known if teams[p] == t} for t in TEAMS[:3]])


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("segregated", [False, True])
def test_figures_equal_a_recomputation(directed, segregated):
    g, suggested, formed = case(directed)
    if segregated:
        g.remove_edges_from([(u, v) for u, v in g.edges if (u - v) % 2])
    found = unbubble.audit(g, protected="team", suggestions=suggested, formed=formed)
    effect, later = found.attributes[0].suggestions, type(g)(formed)
    shown = {(u, v) for u, v in suggested if u != v and not g.has_edge(u, v)}
    hits = {pair for pair in shown if later.has_edge(*pair)}
    today, after = q(g, g.edges), q(g, [*g.edges, *shown])
    assert (found.suggestions.audited, found.suggestions.left_out) == (
        len(shown),
        1500 - len(shown),
    )
    assert [
        found.modularity,
        effect.q_after,
        effect.q_suggested,
        effect.q_accepted,
    ] == pytest.approx([today, after, q(g, shown), q(g, hits)])
    teams = {person: team for person, team in g.nodes(data="team") if team}
    crossing = [
        np.mean([teams[u] != teams[v] for u, v in type(g)(list(pairs)).subgraph(teams).edges])
        for pairs in (g.edges, shown, hits)
    ]
    shares = [found.attributes[0].cross_share, effect.cross_suggested, effect.cross_accepted]
    assert shares == pytest.approx(crossing)
    opening = f"By team: Of 100 links, {100 * crossing[0]:.0f} join different groups; by chance 6"
    assert list(describe_audit(found))[2].startswith(opening)
    ratios, text = [effect.modred, effect.accepted_modred.value], str(list(describe_audit(found)))
    if segregated:
        assert ratios == pytest.approx([1 - after / today, 1 - q(g, hits) / today])
    else:
        assert ratios == [None, None]
    assert ("ratio to it is given" in text) != segregated == ("Accepted modred is" in text)
    for team, group, row in zip(range(4), effect.groups, effect.mixing, strict=True):
        to_find = sum(len(later[person]) for person in later if person % 4 == team)
        assert group.recall.value == pytest.approx(sum(u % 4 == team for u, _ in hits) / to_find)
        assert group.exposure.value == pytest.approx(sum(v % 4 == team for _, v in shown) / 20)
        ends = np.bincount([v % 4 for u, v in shown if u % 4 == team])
        assert row == pytest.approx(ends / ends.sum())


@pytest.mark.parametrize("directed", [False, True])
def test_parity_from_counts_equals_parity_over_every_unlinked_pair(directed):
    g, suggested, formed = case(directed)
    found = unbubble.audit(g, protected="team", suggestions=suggested, formed=formed)
    effect = found.attributes[0].suggestions
    pairs = [p for p in (permutations if directed else combinations)(g, 2) if not g.has_edge(*p)]
    marks = [np.array([h.has_edge(*p) for p in pairs]) for h in map(type(g), (suggested, formed))]
    team = from_networkx(g, protected=["team"]).protected[0]
    expected = parity(team, Edges(*np.array(pairs).T), *marks, directed=directed)
    for level, gaps in zip((effect.mixed_pairs, effect.subgroup_pairs), expected, strict=True):
        for name, gap in gaps._asdict().items():
            assert getattr(level, name).model_dump() == pytest.approx(gap._asdict())


def test_links_that_formed_may_be_in_the_graph_already():
    g, suggested, formed = case(False)
    before, after = (
        unbubble.audit(graph, protected="team", suggestions=suggested, formed=formed)
        for graph in (g, nx.compose(g, nx.Graph(formed)))
    )
    assert before == after


def test_a_number_is_measured_by_assortativity():
    g, *_ = case(False)
    found = unbubble.audit(g, protected=["age", "team"], numeric="age")
    assert found.modularity == pytest.approx(nx.numeric_assortativity_coefficient(g, "age"))
    assert [len(attribute.groups) for attribute in found.attributes] == [0, 3]


def test_any_age_can_be_audited_but_not_a_group_for_each_person():
    g, *_ = case(False)
    nx.set_node_attributes(g, {person: 12 + person / 3 for person in g}, "age")
    assert unbubble.audit(g, protected="age", numeric="age").attributes[0].declared == 80
    with pytest.raises(UnbubbleError, match="`numeric`"):
        unbubble.audit(g, protected="age")


def test_small_groups_and_counts_are_never_shown():
    g, suggested, formed = case(False)
    for person, team in ((3, "rare"), (7, "rare"), (11, "no answer")):
        g.nodes[person]["team"] = team
    found = unbubble.audit(
        g, protected="team", declined=["no answer"], suggestions=suggested, formed=formed[:4]
    )
    (team,) = found.attributes
    assert "rare" not in found.model_dump_json()
    assert team.declined is team.suggestions.q_accepted is found.suggestions.recall.value is None
    assert all(kind.true_positive is None for kind in team.suggestions.subgroup_pairs.kinds)
    assert team.groups[0].share == pytest.approx(20 / 60)


@pytest.mark.parametrize("pairs", [[], [(0, 2)]])
@pytest.mark.parametrize("links", [[], [(0, 1)]])
def test_next_to_nothing_can_be_audited(links, pairs):
    g = nx.Graph(links)
    g.add_nodes_from((person, {"team": person % 2}) for person in range(4))
    found = unbubble.audit(g, protected="team", suggestions=pairs, formed=pairs)
    assert (found.modularity, found.attributes[0].cells) == (-0.5 if links else None, [])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"formed": [(0, 1)]}, "Give the suggestions too"),
        ({"suggestions": [(0, "1")]}, "'1', but nobody has that key"),
        ({"suggestions": [0, 1]}, "wrong shape"),
        ({"suggestions": [(0, 1)], "formed": [(0, 1, 0)]}, "wrong shape"),
    ],
)
def test_bad_pairs_are_refused(given, message):
    with pytest.raises(UnbubbleError, match=message):
        unbubble.audit(case(False)[0], protected="team", **given)


def command(*arguments):
    result = CliRunner().invoke(app, ["audit", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_command_on_files(tmp_path):
    g, suggested, formed = case(False)
    people = [(person, team or "") for person, team in g.nodes(data="team")]
    flags = ["--protected", "team"]
    tables = {"nodes": people, "edges": g.edges, "suggestions": suggested, "formed": formed}
    for name, rows in tables.items():
        head = "id,team" if name == "nodes" else "source,target"
        (tmp_path / name).write_text("\n".join([head, *(f"{a},{b}" for a, b in rows)]), "utf-8")
        flags += [f"--{name}", tmp_path / name]
    expected = unbubble.audit(g, protected="team", suggestions=suggested, formed=formed)
    assert json.loads(command(*flags, "--json")) == expected.model_dump()
    text = command(*flags)
    assert f"Modularity Q is {expected.modularity:.4f}" in text
    assert "[red]a[/red] with 组" in text
    assert "Equalised odds" in text
    assert "Equalised odds" not in command(*flags[:-2])


def test_the_command_on_18_groups():
    nodes, edges = datasets.files("lastfm-asia")
    text = command("--nodes", nodes, "--edges", edges, "--protected", "country")
    assert "Modularity Q is 0.7508" in text
    assert "#18 17" in text


@on_one_server
def test_a_job_audits_its_own_stored_suggestions(neo, monkeypatch):
    graph = generate(120, undeclared=0.1)
    neo.load(graph)
    neo.query(
        "MATCH (a:Person {id: 1}), (b:Person) CREATE (a)-[:SUGGESTED {job: 'x', rank: 1}]->(b)"
    )
    monkeypatch.setenv("NEO4J_PASSWORD", neo.server.password)
    monkeypatch.setattr(standing_lists, "SUGGESTIONS_PER_PAGE", 500)
    assert json.loads(command("--config", neo.config(), "--json"))["suggestions"] is None
    neo.run()
    pairs = [(person, row["target"]) for person, rows in neo.lists().items() for row in rows]
    found = json.loads(command("friends", "--config", neo.config(), "--json"))
    assert found == unbubble.audit(graph, protected="gender", suggestions=pairs).model_dump()
    after = found["attributes"][0]["suggestions"]["q_after"]
    assert after == pytest.approx(neo.runs()[0]["q_after"])
