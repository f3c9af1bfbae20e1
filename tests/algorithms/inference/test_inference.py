"""The contract that every attribute model keeps, then what is particular to each."""

import subprocess
import sys
from dataclasses import replace

import numba
import numpy as np
import pytest

from tests.support.graphs import showing
from unbubble.algorithms.inference import METHODS, make_model
from unbubble.algorithms.inference.calibrated import infer
from unbubble.algorithms.inference.curve import auc_by_share
from unbubble.algorithms.inference.methods import walks
from unbubble.algorithms.inference.methods.auto import beats_base_rate
from unbubble.algorithms.inference.quality import calibration_error
from unbubble.algorithms.measures.accuracy import macro_auc
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.errors import UnbubbleError
from unbubble.graph import NO_EDGES, Edges, Graph
from unbubble.graph.attribute import Attribute

NUMERIC = ("decoupled", "zgl", "auto")


@pytest.fixture(params=METHODS)
def method(request):
    return request.param


@pytest.fixture(scope="module")
def town():
    """600 people in four cities, with no properties on the graph; then gender, city and age."""
    graph = generate(600, seed=1)
    return replace(graph, properties=()), *graph.protected, *graph.properties


def small(pairs, values, **options):
    ends = np.array(pairs, int).reshape(-1, 2).T
    attribute = Attribute.from_values("group", values, **options)
    return Graph.build(np.arange(len(values)), Edges(*ends)), attribute


class TestContract:
    def test_recovers_many_classes_as_calibrated_probabilities(self, method, town):
        graph, _, city, _ = town
        shown = showing(city, 0.3, 0)
        inference = infer(graph, shown, method)
        found = inference.attribute.inferred
        guessed = ~shown.known & ~np.isnan(found[:, 0])
        assert inference.converged and not inference.abstained
        assert guessed.sum() > 0.75 * (~shown.known).sum()
        assert np.array_equal(found[shown.known], np.eye(4)[city.codes[shown.known]])
        assert np.array_equal(inference.attribute.codes, shown.codes)
        assert np.allclose(found[guessed].sum(axis=1), 1) and found[guessed].min() >= 0
        assert macro_auc(city.codes[guessed], found[guessed]) > 0.9
        assert calibration_error(city.codes[guessed], found[guessed]) < 0.08
        share = "all or nearly all" if guessed.sum() > 0.9 * 420 else "most"
        assert f"for {share} of the undeclared" in inference.note
        assert not {"420", str(guessed.sum()), str(shown.known.sum())} & {*inference.note.split()}

    def test_calibration_keeps_the_raw_order(self, method, town):
        graph, gender, *_ = town
        shown = showing(gender, 0.5, 0)
        raw = make_model(method).estimate(graph, shown).identity[~shown.known, 1]
        calibrated = infer(graph, shown, method).attribute.inferred[~shown.known, 1]
        assert np.array_equal(np.isnan(raw), np.isnan(calibrated))
        order = np.argsort(raw)[: np.count_nonzero(~np.isnan(raw))]
        rises, steps = np.diff(raw[order]) > 1e-9, np.diff(calibrated[order])
        assert rises.sum() > 10 and (steps[rises] > 0).all() and (steps > -1e-12).all()

    def test_people_who_declined_are_neither_inferred_nor_learnt_from(self, method, town):
        graph, gender, *_ = town
        shown, declined = showing(gender, 0.6, 0), np.arange(graph.n) % 7 == 0
        blank = replace(shown, codes=np.where(declined, -1, shown.codes), declined=declined)
        inference = infer(graph, blank, method)
        assert np.isnan(inference.attribute.inferred[declined]).all()
        assert np.isnan(make_model(method).estimate(graph, blank).identity[declined]).all()
        assert inference.preference is None or np.isnan(inference.preference[declined]).all()
        stale = infer(graph, replace(shown, declined=declined), method)
        np.testing.assert_array_equal(stale.attribute.inferred, inference.attribute.inferred)

    def test_nobody_is_guessed_at_beyond_the_labels_reach(self, method, town):
        graph, _, city, _ = town
        pairs = [*zip(*graph.edges[:2], strict=True), (600, 601), (601, 602), (600, 602)]
        values = [code if code >= 0 else None for code in showing(city, 0.5, 0).codes]
        found = infer(*small(pairs, values + [None] * 4), method).attribute.inferred
        assert np.isnan(found[600:]).all() and np.isnan(found[:600, 0]).mean() < 0.1

    def test_threads_do_not_show(self, method, town, monkeypatch):
        graph, gender, *_ = town
        shown = showing(gender, 0.5, 0)
        alone = infer(graph, shown, method, seed=3).attribute.inferred
        monkeypatch.setattr(walks, "_SMALLEST_PART", len(graph.neighbors.indices) // 2)
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", 3)
        np.testing.assert_array_equal(infer(graph, shown, method, seed=3).attribute.inferred, alone)

    @pytest.mark.filterwarnings("error")
    @pytest.mark.parametrize(
        ("pairs", "values"),
        [
            ([], ["a", "b", None]),
            ([], ["a", "b", None] * 20),
            ([(0, 1)], ["a", "b"]),
            ([(0, 2), (1, 2), (2, 3)], ["a", "b", None, None]),
            ([(0, v) for v in range(1, 90)], [None, "a", "b"] * 30),
            ([(u, u + 1) for u in range(59)], ["rare"] + ["a", None] * 29 + [None]),
            ([(u, v) for u in range(40) for v in range(u)], [*range(30), *[None] * 10]),
        ],
        ids=["no edges", "many, no edges", "all declared", "two labels", "star", "rare", "unique"],
    )
    def test_awkward_graphs(self, method, pairs, values):
        graph, attribute = small(pairs, values)
        inference = infer(graph, attribute, method)
        found = inference.attribute.inferred
        filled = ~np.isnan(found).all(axis=1)
        assert inference.converged
        assert np.allclose(found[filled].sum(axis=1), 1)
        assert np.array_equal(found[attribute.known].argmax(1), attribute.codes[attribute.known])
        assert pairs or np.array_equal(filled, attribute.known)

    def test_numbers_are_inferred_or_refused(self, method, town):
        graph, *_, age = town
        shown = showing(age, 0.3, 0)
        if method not in NUMERIC:
            with pytest.raises(UnbubbleError, match="is numeric"):
                infer(graph, shown, method)
            return
        inference = infer(graph, shown, method)
        found = inference.attribute.inferred
        assert np.array_equal(found[shown.known], age.numbers[shown.known])
        explained = 1 - np.nanmean((found - age.numbers)[~shown.known] ** 2) / age.numbers.var()
        assert explained > 0.5
        assert inference.quality.skill == pytest.approx(explained, abs=0.1)

    def test_refuses_too_many_combinations_and_a_single_value(self, method):
        with pytest.raises(UnbubbleError, match="limit"):
            infer(*small([], range(7100)), method)
        with pytest.raises(UnbubbleError, match="single value"):
            infer(*small([(0, 1)], ["a", None]), method)


@pytest.mark.parametrize("name", ["decoupled", "zgl", "link"])
def test_stopping_early_is_reported(name, town):
    graph, gender, *_ = town
    inference = infer(graph, showing(gender, 0.3, 0), name, max_steps=2)
    assert not inference.converged and "did not converge" in inference.note


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("decupled", {}, "Did you mean 'decoupled'"),
        ("zgl", {"gama": 1}, "Did you mean 'gamma'"),
        ("zgl", {"gamma": 1.1}, "at most 1"),
        ("zgl", {"solver": "iterate"}, "Did you mean 'iterated'"),
        ("zgl", {"tolerance": 0}, "between 0 and 1"),
        ("decoupled", {"weight_power": float("nan")}, "-2 to 2"),
        ("link", {"penalty": 0}, "above 0"),
    ],
)
def test_bad_settings_are_refused(name, parameters, message):
    with pytest.raises(UnbubbleError, match=message):
        make_model(name, **parameters)


def test_the_registry_is_light():
    script = "import sys, unbubble.algorithms.inference; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_two_labels_are_enough_to_lean_the_right_way():
    path = [(u, u + 1) for u in range(4)]
    inference = infer(*small(path, ["a", None, None, None, "b"]), "zgl")
    assert (np.diff(inference.attribute.inferred[:, 1]) > 0).all()
    assert inference.quality is None and "too few" in inference.note


def test_preferences_come_even_when_everyone_has_declared():
    inference = infer(*small([(0, 1), (0, 2), (0, 3)], list("aabb")), "decoupled")
    assert inference.preference[:, 1] == pytest.approx([2 / 3, 0, 0, 0])
    assert inference.note.startswith("Nothing to infer")


@pytest.mark.parametrize("column", [1, 3], ids=["groups", "numbers"])
def test_auto_abstains_on_noise(column, town):
    noise = showing(town[column].take(np.random.default_rng(0).permutation(600)), 0.8, 0)
    inference = infer(town[0], noise, "auto")
    assert inference.abstained and "no better than" in inference.note
    assert np.isnan(inference.attribute.inferred[~noise.known]).all()
    assert not beats_base_rate(inference.quality)


def test_auto_uses_properties_but_no_protected_attribute(town):
    graph, _, city, age = town
    bare, shown = graph.with_edges(NO_EDGES), showing(city, 0.4, 0)
    inference = infer(replace(bare, properties=(age,)), shown, "auto")
    hidden = ~shown.known
    assert inference.method == "properties"
    assert macro_auc(city.codes[hidden], inference.attribute.inferred[hidden]) > 0.7
    assert infer(replace(bare, protected=(age,), properties=(city,)), shown, "auto").abstained


def test_the_curve_rises_with_the_labelled_share(town):
    graph, gender, *_ = town
    few, many = auc_by_share(graph, gender, ["two-hop"], [0.05, 0.8], repeats=4)
    assert few[:2] == ("two-hop", 0.05) and many.mean > few.mean + 0.05 and few.spread > 0
    with pytest.raises(UnbubbleError, match="between 0 and 1"):
        auc_by_share(graph, gender, ["zgl"], [1.0])
    with pytest.raises(UnbubbleError, match="numeric"):
        auc_by_share(graph, town[3], ["zgl"])


def test_the_curve_shows_no_method_its_test_labels(method, town):
    noise = town[1].take(np.random.default_rng(0).permutation(600))
    (point,) = auc_by_share(town[0], noise, [method], [0.5], repeats=2)
    assert point.mean == pytest.approx(0.5, abs=0.1)
