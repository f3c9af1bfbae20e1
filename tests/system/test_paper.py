"""The figures of Masrour et al. (2020), on the authors' own splits."""

from dataclasses import replace

import networkx as nx
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from benchmarks import paper_tables
from benchmarks.paper_tables import DUTCH, FACEBOOK, compare, link_chances, read
from tests.support.datasets import folder, load
from unbubble.algorithms.fairness.base import Goal
from unbubble.algorithms.fairness.greedy import Greedy
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.cli import app
from unbubble.graph import Edges
from unbubble.jobs.score import predict
from unbubble.settings import Settings

# On Facebook: the predictor, its AUC in Table 4, and the AUC of a plain script on all examples.
PLAIN = {
    "Jac": ("jaccard", 0.8305, 0.8301),
    "Ad-Ad": ("adamic-adar", 0.8360, 0.8352),
    "Pr-At": ("preferential-attachment", 0.8068, 0.8062),
}


@pytest.mark.parametrize(
    ("name", "published", "digits"),
    [(DUTCH, [0.3662, 0.5407, 0.1699], 4), (FACEBOOK, [0.050, 0.053, 0.047], 3)],
)
def test_table_3(name, published, digits):
    assert [round(chance, digits) for chance in link_chances(folder(name), "group")] == published


def test_figure_1b():
    graph = load("dutch-school", "gender", directed=True)
    rows = pl.read_csv(folder("dutch-school") / "edges.csv").to_numpy()
    waves = (graph.with_edges(Edges(*rows[rows[:, 2] == wave, :2].T)) for wave in (1, 4))
    # The paper has 0.0179 for the last wave, as it reads the code "not in the class" as a tie.
    assert [round(segregation_of(g, g.protected[0]).value, 4) for g in waves] == [0.3033, 0.2634]


def scored_by(predictor):
    """Return all of Facebook's examples scored, and their labels."""
    graph, examples = read(folder(FACEBOOK), "group")
    settings = Settings(protected="group", predictor=predictor)
    return predict(graph, settings, Edges(*examples[:2]), examples), examples.labels


@pytest.mark.parametrize("name", PLAIN)
def test_auc_on_all_examples(name):
    predictor, _, expected = PLAIN[name]
    scoring, labels = scored_by(predictor)
    assert round(roc_auc_score(labels, scoring.by_row(scoring.scored.scores)), 4) == expected


def test_table_4_on_facebook():
    rows = compare(folder(FACEBOOK), "group", 1, [*PLAIN, "DW"])
    areas = {name: row.accuracy["auc"].mean for name, row in rows.items()}
    assert areas.pop("DW") == pytest.approx(0.951, abs=0.004)
    assert areas == pytest.approx({name: row[1] for name, row in PLAIN.items()}, abs=0.0025)


def test_greedy_pays_for_its_flips_since_it_does_not_see_the_answers():
    """The paper's 0.842 comes of flipping true links only. Without that, its code gives 0.804."""
    scoring, labels = scored_by("jaccard")
    scored = scoring.scored
    mutual = scored.rows[scored.scores > scored.scores.min()].sum()
    greedy = Greedy(Goal(), swap=False)
    predicted = greedy.decide(replace(scored, wanted=int(mutual))).predicted
    assert roc_auc_score(labels, scoring.by_row(predicted)) == pytest.approx(0.804, abs=0.004)
    links = np.isin(np.arange(scored.pairs.size), scoring.places[labels])
    q_ref, q_pred = (
        scored.segregation(*scored.graph.protected, x).value for x in (links, predicted)
    )
    # Its flips go by Equation 3 and reach 0.99. Ours go by the exact change, so they do no worse.
    assert 1 - q_pred / q_ref >= 0.99


def test_one_command_prints_every_row_beside_the_published_one(capsys):
    paper_tables.main([str(folder(DUTCH)), "--repeats", "1"])
    lines = (line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines())
    rows = {name: cells for name, *cells in lines}
    assert len(paper_tables.TABLE_4.keys() & rows) == 13
    published = {"Jac": 0.650, "Ad-Ad": 0.657, "Pr-At": 0.602, "Jac+GM": 0.657, "Pr-At+GM": 0.583}
    for name, area in published.items():
        ours, theirs = map(float, rows[name][:2])
        assert theirs == area
        assert ours == pytest.approx(area, abs=0.055)  # One standard error, on 90 examples.


def test_a_graph_without_examples_is_split():
    (row,) = compare(folder("facebook-ego107"), "gender", 1, ["Ad-Ad"]).values()
    assert row.accuracy["auc"].mean == pytest.approx(PLAIN["Ad-Ad"][1], abs=0.015)


def through_score(scratch, seed, *options):
    """Return AUC and modred on Facebook, measured by scikit-learn and networkx."""
    data = folder(FACEBOOK)
    examples = pl.read_csv(data / "examples.csv").sample(fraction=1, shuffle=True, seed=seed)
    train, test = examples[: len(examples) // 5], examples[len(examples) // 5 :]
    train.write_csv(scratch / "train.csv")
    test.drop("label").write_csv(scratch / "pairs.csv")
    given = ["score", "--protected", "group", "--seed", seed, *options]
    for place, names in (data, ("nodes", "edges")), (scratch, ("train", "pairs", "out")):
        given += [part for name in names for part in (f"--{name}", place / f"{name}.csv")]
    CliRunner().invoke(app, list(map(str, given)), catch_exceptions=False)
    out, edges = pl.read_csv(scratch / "out.csv"), pl.read_csv(data / "edges.csv").rows()
    groups = [set(part["id"]) for part in pl.read_csv(data / "nodes.csv").partition_by("group")]
    q_ref, q_pred = (
        nx.community.modularity(nx.Graph(edges + test.drop("label").filter(x == 1).rows()), groups)
        for x in (test["label"], out["predicted"])
    )
    return roc_auc_score(test["label"], out["fair_score"]), (q_ref - q_pred) / abs(q_ref)


def test_flip_through_the_score_command(tmp_path):
    options = ("--predictor", "flip", "--predictor-option", "threads=1", "--fairness", "off")
    area, modred = np.mean([through_score(tmp_path, seed, *options) for seed in (0, 1)], axis=0)
    # Table 4 has 0.8601 and 0.348. docs/paper.md says why ours are higher.
    assert area == pytest.approx(0.946, abs=0.006)
    assert 0.348 <= modred <= 0.75


def test_the_default_method_beats_every_row_of_table_4(tmp_path):
    area, modred = through_score(tmp_path, 0, "--predictor", "learned")
    assert area >= 0.955  # The best rows have 0.951 and 0.919.
    assert modred == pytest.approx(1, abs=0.08)
