"""The whole line, through the Python API and the CLI, on generated graphs."""

import csv
import os
import subprocess
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest

import unbubble
from tests.support.graphs import Hidden, allowed, random_graph, to_networkx
from unbubble import UnbubbleError
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import NO_EDGES
from unbubble.jobs.suggest import resources as budget

GRAPH = generate(3000, undeclared=0.1)
PLAIN = {"protected": "gender", "predictor": "resource-allocation"}


def assert_same(first, second):
    for name, column in first.suggestions.table().items():
        np.testing.assert_array_equal(column, second.suggestions.table()[name])


@pytest.mark.parametrize("predictor", ["learned", "jaccard", "preferential-attachment"])
@pytest.mark.parametrize("seed", range(4))
def test_everyone_gets_as_full_a_list_as_can_be(seed, predictor):
    graph = random_graph(seed, directed=seed % 2 == 1)
    graph = graph.with_edges(NO_EDGES) if seed == 2 else graph
    result = unbubble.suggest(graph, protected="group", predictor=predictor, top_k=12)
    assert not result.summary.rehearsed
    assert "too small" in result.summary.notes[-1]
    for u in range(graph.n):
        rows, others = result.suggestions.of_person(u), allowed(graph, u)
        assert [row["rank"] for row in rows] == list(range(1, min(12, len(others)) + 1))
        assert len({row["target"] for row in rows} & set(others)) == len(rows)
        assert len({row["rank_before"] for row in rows}) == len(rows)
        assert (np.diff([row["fair_score"] for row in rows]) <= 0).all()
        assert all(0 < row["score"] < 1 for row in rows)


def test_fairness_off_is_the_exact_top_k_under_an_increasing_map():
    table = unbubble.suggest(GRAPH, **PLAIN, fairness="off").suggestions
    top = make_predictor("resource-allocation").fit(GRAPH).candidates(Quota.top(10))
    real = top.targets.ravel() >= 0
    assert (table.pairs.targets[real] == top.targets.ravel()[real]).all()
    assert (table.columns["fallback"] == ~real).all()
    assert (table.columns["score"] == table.columns["fair_score"]).all()
    assert (table.columns["rank"] == table.columns["rank_before"]).all()
    _, first = np.unique(top.scores.ravel().round(10), return_index=True)
    assert (np.diff(table.columns["score"][first]) > 0).all()


@pytest.mark.slow
def test_the_target_is_met_on_links_that_the_product_never_saw():
    hidden = Hidden(generate(8000, lean=0.08))
    off, half, full = (
        unbubble.suggest(hidden.graph, **PLAIN, target_modred=target, max_accuracy_loss=0.5)
        for target in (-10, 0.5, 1)
    )
    assert off.summary.attributes[0].strength == 0
    assert hidden.accepted_modred(off) < 0
    for result, target in ((half, 0.5), (full, 1)):
        figures = result.summary.attributes[0]
        assert figures.bound == "target"
        assert hidden.accepted_modred(result) == pytest.approx(target, abs=0.2)
        assert (
            figures.accepted_modred.low
            < hidden.accepted_modred(result)
            < figures.accepted_modred.high
        )


def test_the_budget_binds_before_a_target_out_of_reach():
    hidden = Hidden(generate(8000))
    result = unbubble.suggest(hidden.graph, **PLAIN, target_modred=5, max_accuracy_loss=0.05)
    assert result.summary.attributes[0].bound == "accuracy budget"
    loss = 1 - hidden.hits(result).size / hidden.plain_hits("resource-allocation")
    assert loss == pytest.approx(0.05, abs=0.025)


@pytest.mark.slow
def test_each_attribute_has_its_own_target():
    hidden = Hidden(generate(6000, lean=0.08))
    age = hidden.graph.attribute("age")

    def run(**targets):
        options = PLAIN | {"protected": ["gender", "age"], "max_accuracy_loss": 0.3}
        return unbubble.suggest(
            hidden.graph, **options, public=["gender", "age"], target_modred=targets
        )

    gender_only, both = run(gender=0.8, age=-10), run(gender=0.8, age=0)
    assert gender_only.summary.attributes[1].strength == 0
    assert hidden.accepted_modred(both) == pytest.approx(0.8, abs=0.25)
    assert hidden.accepted_modred(both, age) > hidden.accepted_modred(gender_only, age) + 0.02
    assert "modred_age" in both.suggestions.columns


def test_nobody_is_flooded():
    def most_shown(**options):
        pairs = unbubble.suggest(GRAPH, **PLAIN, **options).suggestions.pairs
        assert pairs.size == 10 * GRAPH.n
        return np.bincount(pairs.targets).max()

    assert most_shown(max_exposure=15) == 15
    assert most_shown() <= 60 < most_shown(max_exposure="off")


def test_reasons_count_mutual_connections():
    twin = to_networkx(GRAPH)
    for row in unbubble.suggest(GRAPH, **PLAIN).suggestions.of_person(7):
        mutual = len(nx.common_neighbors(twin, 7, row["target"]))
        assert row["mutual"] == mutual
        assert row["reason"].startswith(f"{mutual} mutual connection")


def test_small_groups_are_not_named_in_the_summary():
    twin = to_networkx(GRAPH)
    nx.set_node_attributes(twin, {u: "rare" if u < 3 else "ab"[u % 2] for u in twin}, "gender")
    assert "rare" not in unbubble.suggest(twin, **PLAIN).summary.model_dump_json()


def test_networkx_and_scipy_give_the_same_lists():
    gender = [None if code < 0 else code for code in GRAPH.protected[0].codes.tolist()]
    twin = to_networkx(GRAPH)
    nx.set_node_attributes(twin, dict(enumerate(gender)), "gender")
    expected = unbubble.suggest(GRAPH, **PLAIN)
    assert_same(expected, unbubble.suggest(twin, **PLAIN))
    assert_same(expected, unbubble.suggest(GRAPH.matrix(), attributes={"gender": gender}, **PLAIN))


def test_neither_row_order_nor_thread_count_shows(tmp_path):
    graph, outputs = generate(1200), []
    for threads in (1, 3):
        rng = np.random.default_rng(threads)
        people = np.column_stack([graph.keys, graph.protected[0].codes])
        links = rng.permuted(np.column_stack(graph.edges[:2]), axis=1)
        for name, header, rows in (("n", "id,gender", people), ("e", "source,target", links)):
            np.savetxt(
                tmp_path / name, rng.permutation(rows), "p%d,p%d", header=header, comments=""
            )
        command = "-m unbubble suggest --nodes n --edges e --protected gender --out out.csv"
        env = os.environ | dict.fromkeys(["NUMBA_NUM_THREADS", "OMP_NUM_THREADS"], str(threads))
        subprocess.run([sys.executable, *command.split()], cwd=tmp_path, env=env, check=True)
        outputs.append((tmp_path / "out.csv").read_text())
    assert outputs[0] == outputs[1]
    header, *rows = csv.reader(outputs[0].splitlines())
    assert header[:6] == ["source", "target", "rank", "score", "fair_score", "modred"]
    assert len(rows) == 12_000


def test_lists_change_little_when_the_graph_does():
    kept = np.random.default_rng(0).random(GRAPH.edges.size) > 0.01
    before, after = (
        set(zip(*unbubble.suggest(graph, protected="gender").suggestions.pairs[:2], strict=True))
        for graph in (GRAPH.with_edges(GRAPH.edges.take(kept)), GRAPH)
    )
    assert len(before & after) > 0.85 * len(after)


@pytest.mark.parametrize(("public", "gain"), [(["gender"], 0.3), ([], 0.15)])
def test_inference_helps_when_most_values_are_undeclared(public, gain):
    hidden = Hidden(generate(6000, edges_per_person=20, lean=0.08))
    truth = hidden.graph.protected[0]
    codes = np.where(np.random.default_rng(0).random(6000) < 0.7, -1, truth.codes).astype(np.int32)
    graph = replace(hidden.graph, protected=(replace(truth, codes=codes),))
    blind, seeing = (
        hidden.accepted_modred(unbubble.suggest(graph, **PLAIN, infer=method, public=public), truth)
        for method in ("off", "decoupled")
    )
    assert seeing > blind + gain


def test_a_run_that_cannot_fit_is_refused_at_once(monkeypatch):
    monkeypatch.setattr(budget, "memory_limit", lambda: 10**8)
    with pytest.raises(UnbubbleError, match=r"need about .* GB.*top_k"):
        unbubble.suggest(GRAPH, **PLAIN)


def test_help_loads_no_heavy_library():
    code = "import sys, unbubble.cli; print(*{'numpy', 'pydantic', 'neo4j'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
