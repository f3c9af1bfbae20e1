"""Accuracy on the four schools of Chin et al."""

import json

import numpy as np
import pytest

from tests.support.benchmarking import benchmark
from tests.support.datasets import folder, school
from tests.support.graphs import showing
from unbubble.algorithms.inference.calibrated import infer
from unbubble.algorithms.inference.curve import auc_by_share
from unbubble.algorithms.inference.quality import calibration_error

METHODS = ("one-hop", "zgl", "decoupled", "two-hop", "link")
# From a separate implementation: AUC of each method at 20% and at 50% labelled.
REFERENCE = {
    "reed98": (0.52, 0.53, 0.54, 0.55, 0.59, 0.65, 0.60, 0.66, 0.63, 0.70),
    "amherst41": (0.62, 0.65, 0.64, 0.66, 0.67, 0.68, 0.71, 0.71, 0.84, 0.89),
    "haverford76": (0.65, 0.69, 0.67, 0.71, 0.69, 0.73, 0.71, 0.74, 0.78, 0.84),
    "swarthmore42": (0.64, 0.68, 0.66, 0.70, 0.69, 0.75, 0.70, 0.76, 0.78, 0.84),
}
# The references are means of five splits. In these two cases one split varies by 0.03, and the
# mean of many lies 0.04 higher, although both methods equal their dense formulas.
LOW_REFERENCES = {("amherst41", "decoupled", 0.5), ("amherst41", "two-hop", 0.5)}
SCHOOLS = list(REFERENCE)


def test_the_graphs_are_the_published_ones():
    sizes = [(school(name).n, school(name).edges.size) for name in SCHOOLS]
    assert sizes == [(860, 15_948), (2_032, 78_733), (1_350, 53_904), (1_517, 53_725)]


@pytest.mark.parametrize("name", SCHOOLS)
def test_reference_auc(name):
    graph = school(name)
    points = auc_by_share(graph, graph.protected[0], METHODS, (0.2, 0.5), repeats=40)
    for point, reference in zip(points, REFERENCE[name], strict=True):
        above = 0.05 if (name, point.method, point.share) in LOW_REFERENCES else 0.03
        assert -0.03 <= point.mean - reference <= above, point


def test_auto_beats_link_and_is_calibrated():
    schools = [folder(name).name for name in SCHOOLS]
    printed = json.loads(benchmark("inference_accuracy", "--splits", 5))
    results = [printed[name] for name in schools]
    assert np.mean([result["auto"] - result["link"] for result in results]) > 0.01
    assert np.mean([result["calibration_error"] for result in results]) < 0.05
    assert max(result["pooled_error"] for result in results) < 0.05


@pytest.mark.parametrize("share", [0.2, 0.7])
def test_calibration_spreads_decoupled_scores_as_far_as_they_deserve(share):
    graph = school("amherst41")
    gender, answers, promises = graph.protected[0], [], []
    for seed in range(12):
        shown = showing(gender, share, seed)
        answers.append(gender.codes[~shown.known])
        promises.append(infer(graph, shown, "decoupled").attribute.inferred[~shown.known])
    assert np.concatenate(promises)[:, 1].std() > 0.1
    assert calibration_error(np.concatenate(answers), np.concatenate(promises)) < 0.05
