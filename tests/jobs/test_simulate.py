"""The feedback loop and its acceptance models."""

import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from typer.testing import CliRunner

import unbubble
from tests.support import datasets
from unbubble import UnbubbleError
from unbubble.algorithms.holdout.sampling import non_links
from unbubble.algorithms.simulation.acceptance import MODELS
from unbubble.algorithms.simulation.audience import Audience
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.cli import app
from unbubble.jobs import simulate as simulation

GRAPH = generate(400, undeclared=0.1)
PAIRS = non_links(GRAPH, 30_000, np.random.default_rng(0))
QUICK = {"protected": "gender", "predictor": "resource-allocation"}


def test_cross_group_pairs_accept_less_often_and_no_others():
    accepted = MODELS["flat"](GRAPH, 0.4, 0).accepts(GRAPH, PAIRS, 0.5)
    first, second = (GRAPH.protected[0].codes[end] for end in PAIRS[:2])
    unknown = np.minimum(first, second) < 0
    kinds = (unknown, ~unknown & (first == second), ~unknown & (first != second))
    assert [accepted[kind].mean() for kind in kinds] == pytest.approx([0.4, 0.4, 0.2], abs=0.02)


def test_mutual_friends_follows_its_formula():
    g = nx.Graph(zip(*(end.tolist() for end in GRAPH.edges[:2]), strict=True))
    g.add_nodes_from(range(GRAPH.n))
    typical = np.mean([len(nx.common_neighbors(g, *link)) for link in g.edges])
    m = np.array([len(nx.common_neighbors(g, *pair)) for pair in zip(*PAIRS[:2], strict=True)])
    chances = MODELS["mutual-friends"](GRAPH, 0.3, 0).chances(GRAPH, PAIRS)
    assert chances == pytest.approx(0.3 * (m + 1) / (m + 1 + typical))


def test_hidden_links_accepts_real_links_only():
    model = MODELS["hidden-links"](GRAPH, 0.2, 0)
    assert model.start.edges.size == pytest.approx(0.7 * GRAPH.edges.size, rel=0.05)
    assert model.accepts(model.start, GRAPH.edges, 1).all()
    assert not model.accepts(model.start, PAIRS, 1).any()


@pytest.mark.parametrize("acceptance", MODELS)
def test_the_same_lists_get_the_same_answers(acceptance):
    baseline = {"predictor": "adamic-adar", "fairness": "off"}
    found = unbubble.simulate(
        GRAPH, protected="gender", rounds=2, acceptance=acceptance, **baseline
    )
    for scenario in found.scenarios:
        assert scenario.unbubble == scenario.adamic_adar
        assert 0 == scenario.unbubble[0].accepted < scenario.unbubble[1].accepted


def test_a_round_adds_the_accepted_pairs():
    everyone = {"acceptance": "flat", "acceptance_rate": 1, "cross_acceptance": [1]}
    (scenario,) = unbubble.simulate(GRAPH, rounds=1, **everyone, **QUICK).scenarios
    figures = unbubble.suggest(GRAPH, **QUICK).summary.attributes[0]
    values = [step.modularity["gender"] for step in scenario.unbubble]
    assert values == pytest.approx([figures.q_before, figures.q_after])


@pytest.mark.parametrize("directed", [False, True])
def test_no_pair_is_offered_twice_and_new_links_are_the_newest(directed, monkeypatch):
    ones, seen, recommend = np.ones(GRAPH.edges.size), [], simulation.recommend
    dated = replace(GRAPH, edges=GRAPH.edges._replace(weights=ones, times=ones), directed=directed)

    def watched(graph, settings):
        result = recommend(graph, settings)
        seen.append((graph, set(zip(*result.suggestions.pairs[:2], strict=True))))
        return result

    monkeypatch.setattr(simulation, "recommend", watched)
    found = unbubble.simulate(dated, rounds=2, cross_acceptance=[1], **QUICK)
    (_, first), (grown, second) = seen[-2:]
    assert not first & second
    assert (grown.edges.times > 1).sum() == found.scenarios[0].unbubble[1].accepted > 0


def test_people_tire_of_what_they_ignore_and_draw_anew():
    pairs, audience = PAIRS.simple(directed=True), Audience(MODELS["flat"](GRAPH, 0.4, 0), 0.5, 1)
    rates = []
    for _ in range(3):
        accepted = audience.accepts(GRAPH, pairs)
        pairs, rates = pairs.take(~accepted), [*rates, accepted.mean()]
    assert rates == pytest.approx([0.4, 0.2, 0.1], abs=0.015)


def test_rotation_gains_links_among_people_who_tire_and_learns_how_fast():
    options = {"rounds": 8, "cross_acceptance": [1], **QUICK}
    tired, tireless = (unbubble.simulate(GRAPH, fatigue=x, **options).rotation for x in (0.4, 0))
    assert tired.on[:2] == tired.off[:2]
    assert tired.on[-1].accepted > 1.3 * tired.off[-1].accepted
    assert tireless.on[-1].accepted == pytest.approx(tireless.off[-1].accepted, rel=0.1)
    assert tired.learned and tired.discount == pytest.approx(0.6, abs=0.11)
    assert tireless.learned and tireless.discount >= 0.9


def test_a_school_ends_less_segregated_than_under_adamic_adar():
    nodes, edges = datasets.files("haverford76")
    flags = f"--nodes {nodes} --edges {edges} --protected year --predictor resource-allocation"
    arguments = ["simulate", *flags.split(), "--rounds", "2", "--json"]
    found = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    (theirs, ours), (theirs_reluctant, ours_reluctant) = (
        [scenario[system][-1]["modularity"]["year"] for system in ("adamic_adar", "unbubble")]
        for scenario in found["scenarios"]
    )
    assert ours < theirs < theirs_reluctant
    assert ours < ours_reluctant < theirs_reluctant
    ends = (found["scenarios"][0][system][-1] for system in ("adamic_adar", "unbubble"))
    theirs, ours = (end["cross_share"]["year"] for end in ends)
    assert 0 < theirs < ours < 1


def test_the_table_and_plot_take_several_attributes(tmp_path):
    rows = (f"{person},{person % 2},{20 + person // 3}" for person in range(30))
    (tmp_path / "n").write_text("\n".join(["id,$team^$,age", *rows]))
    links = (f"{u},{v}" for u, v in nx.watts_strogatz_graph(30, 4, 0.2, seed=0).edges)
    (tmp_path / "e").write_text("\n".join(["source,target", *links]))
    arguments = ["simulate", "--nodes", tmp_path / "n", "--edges", tmp_path / "e"]
    arguments += ["--protected", "$team^$", "--protected", "age", "--numeric", "age"]
    arguments += ["--predictor", "jaccard", "--rounds", 3, "--plot", tmp_path / "q.svg"]
    text = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout
    for shown in (text, (tmp_path / "q.svg").read_text("utf-8")):
        assert all(part in shown for part in ("Q by $team^$", "r by age", "0.5 times as often"))
        assert "No rotation" in shown and "30%" in shown


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"acceptance": "hidden"}, "Did you mean 'hidden-links'"),
        ({"rounds": 0}, "rounds"),
        ({"cross_acceptance": [2]}, "cross_acceptance"),
        ({"acceptance_rate": float("nan")}, "acceptance_rate"),
        ({"plot": "q.txt"}, r"\.png"),
    ],
)
def test_bad_options_are_refused(given, message):
    with pytest.raises(UnbubbleError, match=message):
        unbubble.simulate(GRAPH, **QUICK, **given)
