"""The figures of Masrour et al. (2020), on the authors' own splits."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from tests.support import datasets
from tests.support.benchmarking import benchmark
from tests.support.datasets import folder, load
from tests.support.paper import FACEBOOK, judged
from unbubble.algorithms.fairness.base import Goal
from unbubble.algorithms.fairness.greedy import Greedy
from unbubble.algorithms.measures.segregation import segregation_of
from unbubble.algorithms.predictors.base import Examples
from unbubble.cli import app
from unbubble.graph import Edges
from unbubble.jobs.evaluate.protocols import on_examples
from unbubble.jobs.score import predict
from unbubble.settings import Settings

DUTCH = "flip-dutch-school"
# On Facebook: the predictor, its AUC in Table 4, and the AUC of a plain script on all examples.
PLAIN = {
    "Jac": ("jaccard", 0.8305, 0.8301),
    "Ad-Ad": ("adamic-adar", 0.8360, 0.8352),
    "Pr-At": ("preferential-attachment", 0.8068, 0.8062),
}


def printed_rows(*arguments):
    """Return each table that the benchmark prints, as the entries of each row by its name."""
    tables = benchmark("paper_tables", *arguments, "--repeats", 1).strip().split("\n\n")
    lines = ((line.strip("| ").split(" | ") for line in table.splitlines()[2:]) for table in tables)
    return [{name: entries for name, *entries in table} for table in lines]


def test_table_3():
    rows = printed_rows(folder(DUTCH), folder(FACEBOOK), "--rows")[0]
    dutch, facebook = ([float(x) for x in rows[name][::2]] for name in (DUTCH, FACEBOOK))
    assert dutch == [0.3662, 0.5407, 0.1699]
    assert [round(chance, 3) for chance in facebook] == [0.050, 0.053, 0.047]


def test_figure_1b():
    graph = load("dutch-school", "gender", directed=True)
    rows = pl.read_csv(folder("dutch-school") / "edges.csv").to_numpy()
    waves = (graph.with_edges(Edges(*rows[rows[:, 2] == wave, :2].T)) for wave in (1, 4))
    # The paper has 0.0179 for the last wave, as it reads the code "not in the class" as a tie.
    assert [round(segregation_of(g, g.protected[0]).value, 4) for g in waves] == [0.3033, 0.2634]


def scored_by(predictor):
    """Return all of Facebook's examples scored, and their labels."""
    graph, examples = load(FACEBOOK, "group"), datasets.examples(FACEBOOK)
    settings = Settings(protected="group", predictor=predictor)
    return predict(graph, settings, Edges(*examples[:2]), examples), examples.labels


@pytest.mark.parametrize("name", PLAIN)
def test_auc_on_all_examples(name):
    predictor, _, expected = PLAIN[name]
    scoring, labels = scored_by(predictor)
    assert round(roc_auc_score(labels, scoring.by_row(scoring.scored.scores)), 4) == expected


def test_table_4_on_facebook():
    names = {row[0]: name for name, row in PLAIN.items()} | {"deepwalk:threads=1": "DW"}
    task = load(FACEBOOK, "group"), datasets.examples(FACEBOOK), Settings(protected="group")
    areas = {
        names[row.predictor]: row.accuracy["auc"] for row in on_examples(*task, names, ["off"])
    }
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


def test_one_command_prints_every_row_beside_the_published_one():
    rows = printed_rows(folder(DUTCH))[1]
    bases = ("Jac", "Ad-Ad", "Pr-At", "DW")
    assert {"FLIP", *(base + end for base in bases for end in ("", "+PEO", "+GM"))} <= rows.keys()
    published = {"Jac": 0.650, "Ad-Ad": 0.657, "Pr-At": 0.602, "Jac+GM": 0.657, "Pr-At+GM": 0.583}
    for name, area in published.items():
        ours, theirs = map(float, rows[name][:2])
        assert theirs == area
        assert ours == pytest.approx(area, abs=0.055)  # One standard error, on 90 examples.


def test_a_graph_without_examples_is_split():
    rows = printed_rows(folder("facebook-ego107"), "--protected", "gender", "--rows", "Ad-Ad")[1]
    assert float(rows["Ad-Ad"][0]) == pytest.approx(PLAIN["Ad-Ad"][1], abs=0.015)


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
    out, tested = pl.read_csv(scratch / "out.csv"), Examples(*test.to_numpy().T)
    return judged(tested, out["fair_score"], out["predicted"].to_numpy())


def test_flip_through_the_score_command(tmp_path):
    options = ("--predictor", "flip", "--predictor-option", "threads=1", "--fairness", "off")
    area, modred = np.mean([through_score(tmp_path, seed, *options) for seed in (0, 1)], axis=0)
    # Table 4 has 0.8601 and 0.348. docs/research/paper.md says why ours are higher.
    assert area == pytest.approx(0.946, abs=0.006)
    assert 0.35 <= modred <= 0.75


def test_the_default_method_beats_every_row_of_table_4(tmp_path):
    area, modred = through_score(tmp_path, 0, "--predictor", "learned")
    assert area >= 0.955  # The best rows have 0.951 and 0.919.
    assert modred == pytest.approx(1, abs=0.08)
