"""What the product achieves on real graphs, with a tenth of the edges hidden from it.

docs/accuracy.md has the full tables. These take one split of four mid-sized schools; class year,
whose margin is thinner than one split's noise, takes the table's five schools and three splits.
"""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

import unbubble
from tests import datasets
from tests.graphs import Hidden
from unbubble.algorithms.predictors.learned import Learned
from unbubble.algorithms.trials import by_band

SCHOOLS = ("haverford76", "swarthmore42", "amherst41", "johnshopkins55")
pytestmark = pytest.mark.xdist_group("schools")


@cache
def school(name, seed=1):
    return Hidden(datasets.load(name, "gender", "year"), seed)


def mean_figures(attribute, **options):
    """Return the mean recall over Adamic-Adar's, accepted modred, and cover of the interval."""
    rows = []
    names, seeds = ([*SCHOOLS, "cornell5"], range(3)) if attribute == "year" else (SCHOOLS, [1])
    for name, seed in product(names, seeds):
        hidden = school(name, seed)
        result = unbubble.suggest(hidden.graph, protected=attribute, seed=seed, **options)
        real = hidden.accepted_modred(result, hidden.graph.attribute(attribute))
        shown = result.summary.attributes[0].accepted_modred
        rows.append(
            [hidden.hits(result).size / hidden.plain_hits(), real, shown.low < real < shown.high]
        )
    return np.mean(rows, axis=0)


def test_fairness_off():
    assert mean_figures("gender", fairness="off")[0] >= 1.40


@pytest.mark.parametrize(
    ("attribute", "predictor", "least_recall", "least_modred"),
    [
        ("gender", "resource-allocation", 0.88, 0.5),
        ("gender", "learned", 1.30, 0.7),
        ("year", "learned", 1.25, 0.2),
    ],
)
def test_more_accurate_and_less_segregating(attribute, predictor, least_recall, least_modred):
    recall, modred, covered = mean_figures(attribute, predictor=predictor)
    assert recall >= least_recall
    assert modred >= least_modred
    assert covered >= 0.75


@pytest.mark.parametrize(
    ("name", "attribute", "directed"),
    [("polblogs", "leaning", True), ("lastfm-asia", "country", False)],
)
def test_no_worse_than_the_best_plain_predictor(name, attribute, directed):
    hidden = Hidden(datasets.load(name, attribute, directed=directed))
    result = unbubble.suggest(hidden.graph, protected=attribute, fairness="off")
    assert hidden.hits(result).size >= max(map(hidden.plain_hits, Learned.rivals))


def test_no_year_pays_more_than_twice_the_budget():
    hidden = school("amherst41")
    year = hidden.graph.attribute("year")
    fair, off = (
        by_band(year, np.bincount(hidden.hits(result).sources, minlength=hidden.graph.n))
        for result in (
            unbubble.suggest(hidden.graph, protected="year", predictor="adamic-adar", fairness=how)
            for how in ("modred", "off")
        )
    )
    assert (off >= 200).sum() >= 4
    assert (fair >= 0.8 * off)[off >= 200].all()


def test_a_tiny_minority_is_not_flooded():
    graph = datasets.load("smith60", "gender")
    summary = unbubble.suggest(graph, protected="gender", predictor="resource-allocation").summary
    minority = min(summary.attributes[0].groups, key=lambda group: group.people)
    assert minority.people < 0.02 * graph.n
    assert minority.exposure.value < 2 * summary.top_k
    assert summary.most_shown <= summary.cap


def test_inference_lowers_segregation_on_the_true_genders():
    gains = []
    for hidden in map(school, SCHOOLS):
        truth = hidden.graph.protected[0]
        shown = np.random.default_rng(0).random(hidden.graph.n) < 0.3
        partial = replace(truth, codes=np.where(shown, truth.codes, -1).astype(np.int32))
        graph, options = replace(hidden.graph, protected=(partial,)), {"predictor": "jaccard"}
        blind, *seeing = (
            hidden.accepted_modred(
                unbubble.suggest(graph, protected="gender", infer=how, **options)
            )
            for how in ("off", "decoupled", "auto")
        )
        gains.append(np.subtract(seeing, blind))
    assert (np.mean(gains, axis=0) > [0.3, 1]).all()
