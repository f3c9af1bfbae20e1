"""Print the accuracy tables of docs/research/inference.md.

python -m benchmarks.inference_accuracy              every table, with UNBUBBLE_DATA set
python -m benchmarks.inference_accuracy --splits 5   `auto` against LINK on the schools, in JSON
"""

import argparse
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.datasets import load
from benchmarks.harness import print_markdown
from unbubble.algorithms.inference import METHODS
from unbubble.algorithms.inference.calibrated import infer
from unbubble.algorithms.inference.curve import auc_by_share
from unbubble.algorithms.inference.quality import calibration_error
from unbubble.algorithms.measures.monophily import group_mixing
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import UNKNOWN, Attribute

SCHOOLS = ("reed98", "amherst41", "haverford76", "swarthmore42")
OTHERS = (
    ("caltech36", "gender"),
    ("johnshopkins55", "gender"),
    ("cornell5", "gender"),
    ("facebook-ego107", "gender"),
    ("deezer-europe", "gender"),
    ("polblogs", "leaning"),
    ("amherst41", "dorm"),
    ("lastfm-asia", "country"),
)


def prepared(name: str, attribute: str = "gender", properties: Iterable[str] = ()) -> Graph:
    """Follow Chin et al.: drop people of unknown value, then keep the largest component."""
    graph = load(name, attribute, properties=properties)
    people = np.flatnonzero(graph.protected[0].known)
    component = connected_components(graph.matrix()[people][:, people])[1]
    people = people[component == np.bincount(component).argmax()]
    return Graph.build(
        graph.keys[people],
        Edges(*graph.matrix()[people][:, people].nonzero()),
        protected=[graph.protected[0].take(people)],
        properties=[column.take(people) for column in graph.properties],
    )


def showing(attribute: Attribute, share: float, seed: int) -> Attribute:
    """Return the attribute as declared by only a random share of people."""
    n = len(attribute.codes)
    hidden = np.random.default_rng(seed).permutation(n) >= share * n
    return replace(attribute, codes=np.where(hidden, UNKNOWN, attribute.codes))


class Comparison(NamedTuple):
    """Means over the splits. AUC counts people left unknown, abstentions too, at the base rate."""

    auto: float
    link: float
    calibration_error: float
    pooled_error: float
    """Calibration error over all splits' predictions together, in which luck averages out."""
    abstained: float


def compare(graph: Graph, seeds: Iterable[int], share: float = 0.2) -> Comparison:
    """Set `auto` against scikit-learn's logistic regression on adjacency rows."""
    truth, rows = graph.protected[0], graph.matrix()
    figures, answers, promises = [], [], []
    for seed in seeds:
        shown = showing(truth, share, seed)
        hidden, codes = ~shown.known, truth.codes[~shown.known]
        inference = infer(graph, shown, "auto", seed)
        ours = inference.attribute.inferred[hidden]
        ours = np.where(np.isnan(ours), inference.attribute.inferred[shown.known].mean(0), ours)
        link = LogisticRegression(max_iter=1000).fit(rows[shown.known], truth.codes[shown.known])
        theirs = np.zeros(ours.shape)
        theirs[:, link.classes_] = link.predict_proba(rows[hidden])
        areas = [
            np.mean([roc_auc_score(codes == c, scores[:, c]) for c in np.unique(codes)])
            for scores in (ours, theirs)
        ]
        figures.append([*areas, calibration_error(codes, ours), inference.abstained])
        answers.append(codes)
        promises.append(ours)
    auto, link, error, abstained = np.mean(figures, axis=0)
    pooled = calibration_error(np.concatenate(answers), np.concatenate(promises))
    return Comparison(auto, link, error, pooled, abstained)


def method_rows() -> Iterator[list[str]]:
    yield ["School", *(f"`{method}`" for method in METHODS), "`auto` with properties"]
    for name in SCHOOLS:
        graph = prepared(name, properties=("year", "dorm", "major"))
        gender, shares = graph.protected[0], (0.2, 0.5)
        points = auc_by_share(replace(graph, properties=()), gender, list(METHODS), shares, 10)
        points += auc_by_share(graph, gender, ["auto"], shares, 10)
        pairs = zip(points[::2], points[1::2], strict=True)
        yield [name, *(f"{low.mean:.2f} / {high.mean:.2f}" for low, high in pairs)]


def comparison_rows() -> Iterator[list[str]]:
    yield ["Graph", "Splits", "`auto`", "LINK", "Gain", "Calibration error", "Pooled", "Abstained"]
    tasks = [(name, "gender", 20) for name in SCHOOLS] + [(*task, 3) for task in OTHERS]
    for name, attribute, splits in tasks:
        found = compare(prepared(name, attribute), range(100, 100 + splits))
        yield [
            f"{name}, {attribute}",
            str(splits),
            f"{found.auto:.3f}",
            f"{found.link:.3f}",
            f"{found.auto - found.link:+.3f}",
            f"{found.calibration_error:.3f}",
            f"{found.pooled_error:.3f}",
            f"{found.abstained:.0%}",
        ]


def shuffled_rows() -> Iterator[list[str]]:
    yield ["Graph", "Declared", "Abstained on shuffled genders"]
    for name, share in (("reed98", 0.2), ("amherst41", 0.2), ("amherst41", 0.5)):
        graph, rng, abstained = prepared(name), np.random.default_rng(0), 0
        for seed in range(20):
            shuffled = graph.protected[0].take(rng.permutation(graph.n))
            abstained += infer(graph, showing(shuffled, share, seed), "auto", seed).abstained
        yield [name, f"{share * graph.n:,.0f}", f"{abstained} of 20"]


def mixing_rows() -> Iterator[list[str]]:
    yield ["School", "Homophily, female / male", "Monophily, female / male"]
    for name in SCHOOLS:
        graph = prepared(name)
        female, male = group_mixing(graph, graph.protected[0])
        yield [
            name,
            f"{female.homophily:.6f} / {male.homophily:.6f}",
            f"{female.monophily:.6f} / {male.monophily:.6f}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--splits", type=int)
    if splits := parser.parse_args().splits:
        print(json.dumps({x: compare(prepared(x), range(splits))._asdict() for x in SCHOOLS}))
        return
    for rows in (method_rows(), comparison_rows(), shuffled_rows(), mixing_rows()):
        print_markdown(rows)


if __name__ == "__main__":
    main()
