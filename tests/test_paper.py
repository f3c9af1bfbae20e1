"""The figures of Masrour et al. (2020), on the authors' own splits."""

import networkx as nx
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score
from typer.testing import CliRunner

from benchmarks import paper_tables
from benchmarks.paper_tables import DUTCH, FACEBOOK, TABLE_3, TABLE_4, compare, link_chances
from tests.datasets import folder
from unbubble.cli import app


@pytest.mark.parametrize(("name", "within"), [(DUTCH, 0.0002), (FACEBOOK, 0.0006)])
def test_table_3(name, within):
    assert link_chances(folder(name), "group") == pytest.approx(TABLE_3[name], abs=within)


def test_the_plain_predictors_have_the_published_auc():
    for name, row in compare(folder(FACEBOOK), "group", 3, ["Jac", "Ad-Ad", "Pr-At"]).items():
        assert row.accuracy["auc"].mean == pytest.approx(TABLE_4[name][2], abs=0.005)


def test_one_command_prints_every_row_beside_the_published_one(capsys):
    paper_tables.main([str(folder(DUTCH)), "--repeats", "1"])
    rows = {line.split(" | ")[0][2:]: line for line in capsys.readouterr().out.splitlines()}
    assert len(TABLE_4) == 13
    for name, published in TABLE_4.items():
        ours, theirs = map(float, rows[name].split(" | ")[1:3])
        assert 0 < ours < 1
        assert theirs == round(published[0], 3)


def test_a_graph_without_examples_is_split():
    (row,) = compare(folder("facebook-ego107"), "gender", 1, ["Ad-Ad"]).values()
    assert 0.75 < row.accuracy["auc"].mean < 0.9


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
    assert area >= 0.86
    assert modred >= 0.35


def test_the_default_method_beats_every_row_of_table_4(tmp_path):
    area, modred = through_score(tmp_path, 0, "--predictor", "learned")
    assert area >= 0.951
    assert modred >= 0.92
