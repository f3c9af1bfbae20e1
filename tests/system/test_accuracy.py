"""What the product achieves on real graphs, with a tenth of the edges hidden from it.

docs/research/accuracy.md has the full tables. Class year takes the same eight schools and three
splits, and the rest one split of the four mid-sized schools.
"""

from dataclasses import replace
from functools import cache
from itertools import product

import numpy as np
import pytest

import unbubble
from tests.support import datasets
from tests.support.graphs import Hidden
from unbubble.algorithms.holdout.trials import by_band
from unbubble.algorithms.predictors import make_predictor
from unbubble.algorithms.predictors.learned import Learned
from unbubble.jobs.evaluate.methods import remembering
from unbubble.jobs.suggest import recommend
from unbubble.settings import Settings

SCHOOLS = ("haverford76", "swarthmore42", "amherst41", "johnshopkins55")
ALL_SCHOOLS = (*SCHOOLS, "cornell5", "reed98", "caltech36", "smith60")
pytestmark = pytest.mark.xdist_group("schools")


@cache
def whole(name):
    return datasets.load(name, "gender", "year")


@cache
def school(name, seed=1):
    return Hidden(whole(name), seed)


@cache
def fits(name):
    """Return the predictors that all runs on a school's one split share."""
    return remembering()


@cache
def figures(attribute, **options):
    """Return each run's recall over Adamic-Adar's, accepted modred, and cover by its interval."""
    rows = []
    names, seeds = (ALL_SCHOOLS, range(3)) if attribute == "year" else (SCHOOLS, [1])
    for name, seed in product(names, seeds):
        hidden = school(name, seed)
        graph = hidden.graph.protecting([hidden.graph.attribute(attribute)])
        make = fits(name) if name in SCHOOLS and seed == 1 else make_predictor
        result = recommend(graph, Settings(protected=attribute, seed=seed, **options), make)
        real = hidden.accepted_modred(result, hidden.graph.attribute(attribute))
        shown = result.summary.attributes[0].accepted_modred
        rows.append(
            [hidden.hits(result).size / hidden.plain_hits(), real, shown.low < real < shown.high]
        )
    return np.array(rows)


def test_fairness_off():
    assert figures("gender", fairness="off")[:, 0].mean() >= 1.40


CASES = [
    ("gender", {"predictor": "resource-allocation"}, 0.88, 0.5),
    ("gender", {}, 1.30, 0.7),
    ("year", {"public": "year"}, 1.24, 0.29),
]


@pytest.mark.parametrize(("attribute", "options", "least_recall", "least_modred"), CASES)
def test_more_accurate_and_less_segregating(attribute, options, least_recall, least_modred):
    recall, modred, _ = figures(attribute, **options).mean(axis=0)
    assert recall >= least_recall
    assert modred >= least_modred


def test_the_reported_interval_holds_what_the_hidden_links_show():
    covered = np.concatenate([figures(name, **options)[:, 2] for name, options, *_ in CASES])
    assert covered.mean() >= 0.92


@pytest.mark.parametrize(
    ("name", "attribute", "directed"),
    [("polblogs", "leaning", True), ("lastfm-asia", "country", False)],
)
def test_no_worse_than_the_best_plain_predictor(name, attribute, directed):
    hidden = Hidden(datasets.load(name, attribute, directed=directed))
    result = unbubble.suggest(hidden.graph, protected=attribute, fairness="off")
    assert hidden.hits(result).size >= max(map(hidden.plain_hits, Learned.alternatives))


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
