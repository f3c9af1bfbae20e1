"""Scoring given pairs, through the API and the command."""

import json
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import unbubble
from tests.support.reranking import graph_of, scored_pairs_of, settings_of, task_of
from unbubble import UnbubbleError
from unbubble.algorithms.fairness import RERANKERS
from unbubble.algorithms.fairness.scored_pairs import Checked
from unbubble.algorithms.holdout.examples import fit_to_examples, usable
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.algorithms.predictors.attachment import PreferentialAttachment
from unbubble.algorithms.predictors.base import LinkPredictor
from unbubble.algorithms.predictors.neighborhood import AdamicAdar
from unbubble.cli import app
from unbubble.graph import Edges
from unbubble.jobs.suggest.fitting import reranker_of

GRAPH, LABELLED, TESTED = task_of(graph_of("groups"))
TRAIN, ANSWERS = (list(zip(*(c.tolist() for c in x), strict=True)) for x in (LABELLED, TESTED))
PAIRS = [row[:2] for row in ANSWERS]


def score(pairs=PAIRS, graph=GRAPH, **options):
    defaults = {"protected": "gender", "predictor": "adamic-adar", "train": TRAIN}
    return unbubble.score(graph, pairs, **defaults | options)


def decided(scored, **settings):
    decision = reranker_of(settings_of(scored.graph, **settings)).decide(scored)
    return decision, decision.predicted


@pytest.mark.parametrize("train", [TRAIN, None], ids=["labelled", "untrained"])
def test_with_fairness_off_the_score_ranks_as_the_index_does(train):
    table = score(fairness="off", train=train).table()
    g = nx.Graph(zip(*(end.tolist() for end in GRAPH.edges[:2]), strict=True))
    index = np.round([x for *_, x in nx.adamic_adar_index(g, PAIRS)], 9)
    order = np.argsort(index)
    np.testing.assert_equal(np.diff(table["score"][order]) > 1e-13, np.diff(index[order]) > 0)
    np.testing.assert_equal(table["fair_score"], table["score"])
    assert table["predicted"].sum() == round(
        len(PAIRS) * (LABELLED.labels.mean() if train else 0.5)
    )
    assert table["score"].mean() == pytest.approx(TESTED.labels.mean(), abs=0.06)


@pytest.mark.parametrize("fairness", RERANKERS)
def test_neither_row_order_nor_the_order_of_ends_shows(fairness):
    forward = score(fairness=fairness).table()
    train = [(v, u, label) for u, v, label in TRAIN[::-1]]
    backward = score([(v, u) for u, v in PAIRS[::-1]], train=train, fairness=fairness).table()
    for column in "score", "fair_score", "predicted":
        np.testing.assert_equal(forward[column], backward[column][::-1])


@pytest.mark.parametrize("fairness", RERANKERS)
def test_repeats_agree_self_pairs_lose_and_edges_count_once(fairness):
    edges = list(zip(*(end[:200].tolist() for end in GRAPH.edges[:2]), strict=True))
    pairs = [(7, 7), *PAIRS[:50], *PAIRS, *edges]
    result = score(pairs, fairness=fairness)
    table = result.table()
    for column in "score", "fair_score", "predicted":
        assert table[column][0] == 0
        np.testing.assert_equal(table[column][1:51], table[column][51:101])
    links = Edges(table["source"], table["target"]).take(table["predicted"] == 1)
    together = segregation_of(GRAPH.with_edges(GRAPH.edges.joined(links)), GRAPH.protected[0])
    assert result.summary.attributes[0].q_pred == pytest.approx(together.value)


@pytest.mark.parametrize("fairness", RERANKERS)
@pytest.mark.parametrize("pairs", [[], [(3, 3)], PAIRS[:1]], ids=["none", "self", "one"])
def test_next_to_no_pairs(fairness, pairs):
    assert len(score(pairs, fairness=fairness).table()["predicted"]) == len(pairs)


@pytest.mark.parametrize("target", [0.2, 0.5, 0.7])
def test_modred_lands_on_its_goal_and_does_not_overshoot(target):
    scored = scored_pairs_of(graph_of("groups", 1000))
    attribute = scored.graph.protected[0]
    decision, predicted = decided(scored, target_modred=target, max_accuracy_loss=0.5)
    goal = (1 - target) * scored.reference(attribute).value
    assert goal - 0.001 < scored.segregation(attribute, predicted).value <= goal
    assert decision.bounds[0] == "target"


def test_modred_stops_at_the_budget_or_for_want_of_room_and_says_which():
    scored = scored_pairs_of(graph_of("groups"))
    decision, predicted = decided(scored, target_modred=5, max_accuracy_loss=0.02)
    assert 0.015 < scored.loss(predicted) <= 0.02
    assert decision.bounds[0] == "accuracy budget"
    assert decided(scored, target_modred=10, max_accuracy_loss=1)[0].bounds[0] == "no room"
    decision, predicted = decided(scored, target_modred=-5)
    assert (decision.strengths[0], decision.bounds[0]) == (0, "target")
    np.testing.assert_equal(predicted, scored.plain)


def test_each_attribute_reaches_its_own_goal():
    scored, targets = (
        scored_pairs_of(graph_of("several")),
        {"gender": 0.4, "cohort": 0.2, "age": 0.3},
    )
    _, predicted = decided(scored, target_modred=targets, max_accuracy_loss=1)
    for a in scored.graph.protected:
        goal = (1 - targets[a.name]) * max(scored.reference(a).value, 0)
        assert scored.segregation(a, predicted).value <= goal


def test_the_estimate_of_q_ref_makes_up_for_scores_that_know_nothing():
    scored = scored_pairs_of(graph_of("groups", 2000))
    attribute, pairs, flat = (
        scored.graph.protected[0],
        scored.pairs,
        np.full(scored.pairs.size, 0.5),
    )
    labels = attribute.codes[pairs.sources] == attribute.codes[pairs.targets]
    checked = Checked(pairs.take(np.s_[::3]), flat[::3], labels[::3])
    estimate = replace(scored, scores=flat, checked=checked).reference(attribute).value
    assert estimate == pytest.approx(scored.segregation(attribute, labels).value, abs=0.02)


@dataclass(frozen=True)
class Parrot(LinkPredictor):
    """It knows its training links by heart, and nothing else."""

    def fit(self, graph, examples=None):
        links = {(u, v) for u, v, label in zip(*examples, strict=True) if label}

        class Memory:
            def pairs(self, sources, targets):
                return np.array(
                    [1.0 + (pair in links) for pair in zip(sources, targets, strict=True)]
                )

        return Memory()


@pytest.mark.parametrize("costly", [False, True])
def test_a_model_that_learns_by_heart_earns_no_confidence(costly, monkeypatch):
    monkeypatch.setattr(Parrot, "costly", costly)
    twice = LABELLED._make(np.tile(column, 2) for column in LABELLED)
    fitted = fit_to_examples(Parrot(), GRAPH, usable(GRAPH, twice))
    assert np.ptp(fitted.checked.scores) == 0
    assert fitted.calibration(np.ones(1))[0] == pytest.approx(0.5, abs=0.1)


def test_a_rival_that_does_better_on_unseen_pairs_is_used_and_named(monkeypatch):
    monkeypatch.setattr(PreferentialAttachment, "alternatives", ("adamic-adar",))
    monkeypatch.setattr(AdamicAdar, "alternatives", ("preferential-attachment",))
    weak, strong = score(predictor="preferential-attachment"), score()
    assert weak.summary.predictor == strong.summary.predictor == "adamic-adar"
    assert "adamic-adar did better" in weak.summary.notes[0]
    np.testing.assert_equal(weak.table(), strong.table())


def test_training_links_that_are_all_edges_already_give_way_to_hidden_edges():
    edges = [
        (u, v, 1) for u, v in zip(*(end[:100].tolist() for end in GRAPH.edges[:2]), strict=True)
    ]
    result = score(train=edges + [row for row in TRAIN if not row[2]][:300])
    assert result.summary.predicted == round(len(PAIRS) / 4)
    assert "100" in result.summary.notes[0]
    np.testing.assert_equal(result.table()["score"], score(train=None).table()["score"])


def test_inference_withholds_the_score_and_gathers_no_pairs_at_the_cut():
    graph, labelled, tested = task_of(graph_of("groups", 1000))
    pairs, train = np.column_stack(tested[:2]), np.column_stack(labelled)
    secret, shown = (
        score(pairs, graph, train=train, infer="one-hop", store_inferred=x).table()
        for x in (False, True)
    )
    assert np.isnan(secret["score"]).all()
    np.testing.assert_equal(secret["fair_score"], shown["fair_score"])
    assert (shown["fair_score"] != shown["score"]).mean() > 0.9


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"pairs": [(0, "ann")]}, "nobody has that key"),
        ({"pairs": [0, 1]}, "wrong shape"),
        ({"train": PAIRS}, "source, target, label"),
        ({"train": [(0, 1, 2)]}, "not 0 or 1"),
        ({"train": [(0, 1, 1)]}, "both labels"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(UnbubbleError, match=message):
        score(**given)


def test_the_command_keeps_the_order_and_never_reads_the_pairs_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    gender = GRAPH.protected[0]
    groups = np.array([*gender.groups, ""])[gender.codes]
    pl.DataFrame({"id": GRAPH.keys, "gender": groups}).write_csv("nodes.csv")
    for name, columns in ("edges", GRAPH.edges[:2]), ("train", LABELLED):
        pl.DataFrame(list(columns), ["source", "target", "label"][: len(columns)]).write_csv(name)
    pl.DataFrame({"source": TESTED[0], "target": TESTED[1], "label": "unreadable"}).write_csv(
        "pairs"
    )
    command = "score --nodes nodes.csv --edges edges --pairs pairs --train train --protected gender"
    command += " --predictor adamic-adar --out"
    done, expected = CliRunner().invoke(app, f"{command} out.csv --json"), score()
    assert json.loads(done.stdout) == expected.summary.model_dump()
    written = pl.read_csv("out.csv")
    assert written.columns == ["source", "target", "score", "fair_score", "predicted"]
    assert written.select("source", "target").rows() == PAIRS
    np.testing.assert_equal(written["fair_score"].to_numpy(), expected.table()["fair_score"])
    assert "(bound: " in CliRunner().invoke(app, f"{command} out.csv").stdout
    assert "also an input" in str(CliRunner().invoke(app, f"{command} pairs").exception)
