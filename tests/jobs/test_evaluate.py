import json

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

import unbubble
from tests.conftest import on_one_server
from tests.support.datasets import files
from tests.support.reranking import graph_of, settings_of
from unbubble import UnbubbleError
from unbubble.algorithms.measures.accuracy import auc
from unbubble.algorithms.predictors.neighborhood import AdamicAdar
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.cli import app
from unbubble.jobs.evaluate.methods import with_method
from unbubble.jobs.evaluate.protocols import hide_from_job

GRAPH = graph_of("groups")


def evaluate(graph=GRAPH, **options):
    return unbubble.evaluate(graph, **{"protected": "gender", "repeats": 1} | options)


def test_auc_is_scikit_learns():
    rng = np.random.default_rng(0)
    labels, scores = rng.random(200) < 0.3, rng.integers(8, size=200)
    assert auc(labels, scores) == pytest.approx(roc_auc_score(labels, scores))
    assert np.isnan(auc(labels | True, scores))


@pytest.mark.parametrize("predictor", ["adamic-adar", "learned"])
def test_ranking_figures_are_those_of_a_separate_run_recounted(predictor):
    rows = evaluate(predictors=predictor, post_processors=["greedy", "modred"], seed=4).rows
    rest, hidden = hide_from_job(GRAPH, 4)
    assert rest.edges.size + hidden.size == GRAPH.edges.size
    assert not rest.outgoing.contains(*hidden[:2]).any()
    shown = unbubble.suggest(
        rest, protected="gender", predictor=predictor, seed=4
    ).suggestions.pairs
    later, codes = nx.Graph(zip(*hidden[:2], strict=True)), GRAPH.protected[0].codes
    hits = [pair for pair in zip(*shown[:2], strict=True) if later.has_edge(*pair)]
    accepted = nx.Graph([(u, v) for u, v in hits if min(codes[u], codes[v]) >= 0])
    q = nx.community.modularity(accepted, [{u for u in accepted if codes[u] == g} for g in (0, 1)])
    found = {name: figure.mean for name, figure in rows[1].attributes["gender"].items()}
    assert rows[1].accuracy["recall"].mean == pytest.approx(len(hits) / (2 * hidden.size))
    assert found["q_accepted"] == pytest.approx(q)
    assert found["accepted_modred"] == pytest.approx(1 - q / found["q_today"])


@pytest.mark.parametrize("protocol", ["ranking", "paper"])
def test_more_post_processors_take_no_more_fits(protocol, monkeypatch):
    fits, fit = [], AdamicAdar.fit
    monkeypatch.setattr(AdamicAdar, "fit", lambda *given: fits.append(1) or fit(*given))
    evaluate(protocol=protocol, predictors="adamic-adar", post_processors="off")
    alone = len(fits)
    evaluate(protocol=protocol, predictors="adamic-adar")
    assert len(fits) == 2 * alone > 0


def test_repeats_are_summed_up_as_mean_and_spread():
    given = {"protocol": "paper", "predictors": "jaccard", "post_processors": "off"}
    each = [evaluate(seed=seed, **given).rows[0].accuracy["auc"].mean for seed in (5, 6, 7)]
    together = evaluate(seed=5, repeats=3, **given).rows[0].accuracy["auc"]
    assert (together.mean, together.spread) == pytest.approx((np.mean(each), np.std(each)))
    assert together.spread > 0


@pytest.mark.parametrize("protocol", ["ranking", "paper"])
@pytest.mark.parametrize("kind", ["several", "directed"])
def test_every_attribute_gets_figures_and_a_panel(protocol, kind, tmp_path):
    graph = graph_of(kind)
    names = [attribute.name for attribute in graph.protected]
    found = evaluate(graph, protected=names, protocol=protocol, predictors="jaccard")
    found.plot(tmp_path / "plot.svg")
    for name in names:
        assert f"By {name}" in (tmp_path / "plot.svg").read_text()
        assert 0 < found.rows[0].attributes[name]["mixed_equal_opportunity_ratio"].mean <= 1


def test_a_label_carries_options_and_goals_and_a_jobs_own_options_stay_with_its_method():
    job = settings_of(GRAPH, fairness="greedy", fairness_options={"rescore": True})
    assert with_method(job, "fairness", "greedy:share=0.1").fairness_options == {
        "rescore": True,
        "share": "0.1",
    }
    other = with_method(job, "fairness", "modred:max_accuracy_loss=0.3")
    assert (other.fairness_options, other.max_accuracy_loss) == ({}, 0.3)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"protocol": "papers"}, "Did you mean 'paper'"),
        ({"predictors": ["jaccard", "jacard"]}, "Did you mean 'jaccard'"),
        ({"post_processors": "greedy:shares=1"}, "Did you mean 'share'"),
        ({"post_processors": "greedy:0.1"}, "NAME=VALUE"),
        ({"repeats": 0}, "repeats"),
        ({"methods": "zgl"}, "protocol inference"),
        ({"protocol": "inference", "predictors": "jaccard"}, "takes no predictors"),
        ({"protocol": "inference", "shares": [20]}, "less than 1"),
        ({"graph": GRAPH.with_edges(GRAPH.edges.take(np.arange(3)))}, "larger graph"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(UnbubbleError, match=message):
        evaluate(**given)


def command(*arguments):
    nodes, edges = files("reed98")
    given = ["evaluate", "--nodes", nodes, "--edges", edges, "--repeats", 2, *arguments]
    return CliRunner().invoke(app, list(map(str, given)), catch_exceptions=False).stdout


def test_the_command_prints_a_table_or_json_and_draws(tmp_path):
    given = ["--protected", "year", "--predictor", "jaccard", "--protocol", "paper"]
    text = command(*given, "--plot", tmp_path / "plot.png")
    off, greedy, ours = json.loads(command(*given, "--json"))["rows"]
    plain, swapped, tuned = (row["attributes"]["year"]["modred"] for row in (off, greedy, ours))
    assert plain["mean"] < swapped["mean"] < tuned["mean"]
    line = next(line for line in text.splitlines() if "jaccard + modred" in line)
    assert f"{tuned['mean']:.2f} ± {tuned['spread']:.2f}" in line
    assert all(title in text for title in ("Q_ref", "Q_pred", "Equalised odds"))
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_the_inference_protocol_draws_auc_against_labelled_share(tmp_path):
    given = ["--protected", "gender", "--protocol", "inference", "--share", 0.5, "--share", 0.1]
    given += ["--method", "zgl", "--method", "decoupled"]
    curve = json.loads(command(*given, "--json", "--plot", tmp_path / "plot.svg"))["curve"]
    areas = {(point["method"], point["share"]): point["auc"]["mean"] for point in curve}
    assert areas["decoupled", 0.5] > max(areas["decoupled", 0.1], areas["zgl", 0.5])
    assert "decoupled" in (tmp_path / "plot.svg").read_text()
    assert "50% labelled" in command(*given)


@on_one_server
def test_a_jobs_graph_is_evaluated_and_nothing_is_written(neo):
    graph = generate(200)
    neo.load(graph)
    given = ["evaluate", "--config", str(neo.config()), "--repeats", "1", "--json"]
    done = CliRunner().invoke(app, given, env=neo.env, catch_exceptions=False)
    direct = evaluate(neo.with_secret(graph), predictor="resource-allocation")
    assert json.loads(done.stdout) == direct.model_dump()
    assert (neo.runs(), neo.lists()) == ([], {})


def test_a_tiny_graph_gives_too_little_evidence():
    given = {"predictor": "resource-allocation", "repeats": 1}
    tiny = unbubble.evaluate(nx.karate_club_graph(), protected="club", **given)
    large = unbubble.evaluate(unbubble.generate(500), protected="gender", **given)
    assert ["Too little evidence" in str([*x.describe()]) for x in (tiny, large)] == [True, False]
