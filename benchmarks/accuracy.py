"""Print the tables of docs/accuracy.md: python -m benchmarks.accuracy [--repeats 3] [TABLE ...]

A tenth of the edges are hidden from the product, which then runs at its default settings.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.harness import print_markdown
from tests.datasets import load
from tests.graphs import Hidden
from unbubble.algorithms.predictors.learned import Learned
from unbubble.jobs.recommend import recommend
from unbubble.settings import Settings

SCHOOLS = ("haverford76", "swarthmore42", "amherst41", "johnshopkins55", "cornell5")
SCHOOLS += ("reed98", "caltech36", "smith60")
OTHERS = {
    "facebook-ego107": "gender",
    "flip-facebook": "group",
    "highschool-2013": "gender",
    "dutch-school": "gender",
    "flip-dutch-school": "gender",
    "lastfm-asia": "country",
    "deezer-europe": "gender",
    "polblogs": "leaning",
    "twitter-political": "leaning",
}
DIRECTED = ("dutch-school", "polblogs", "twitter-political")
Table = Iterator[list[str]]


def trial(hidden: Hidden, attribute: str, seed: int, **options) -> list[float]:
    """Return recall over Adamic-Adar's, accepted modred, and whether the report covered it."""
    graph = replace(hidden.graph, protected=(hidden.graph.attribute(attribute),))
    result = recommend(graph, Settings(protected=attribute, seed=seed, **options))
    shown, real = (
        result.summary.attributes[0].accepted_modred,
        hidden.accepted_modred(result, graph.protected[0]),
    )
    covered = shown.value is not None and shown.low <= real <= shown.high
    return [hidden.hits(result).size / hidden.plain_hits(), real, covered]


def schools(repeats: int) -> Table:
    yield [
        "School",
        "Fairness off",
        "Gender: recall",
        "modred",
        "Adamic-Adar's",
        "Year: recall",
        "modred",
        "Adamic-Adar's",
        "Resource allocation by gender: recall",
        "modred",
    ]
    means, covered = [], []
    for name in SCHOOLS:
        graph, rows = load(name, "gender", "year"), []
        for seed in range(repeats):
            hidden = Hidden(graph, seed)
            row = trial(hidden, "gender", seed, fairness="off")[:1]
            for attribute in ("gender", "year"):
                *ours, inside = trial(hidden, attribute, seed)
                row += [
                    *ours,
                    trial(hidden, attribute, seed, predictor="adamic-adar", fairness="off")[1],
                ]
                covered.append(inside)
            rows.append(row + trial(hidden, "gender", seed, predictor="resource-allocation")[:2])
        means.append(np.mean(rows, axis=0))
        yield [name, *(f"{x:.2f}" for x in means[-1])]
    for label, count in ("Mean of the first five", 5), ("Mean of all eight", 8):
        yield [label, *(f"{x:.3f}" for x in np.mean(means[:count], axis=0))]
    yield [f"Inside the reported interval: {sum(covered)} of {len(covered)} runs", *[""] * 9]


def every_set(repeats: int) -> Table:
    yield [
        "Graph",
        "Best plain predictor",
        "Its recall@10",
        "Default, fairness off",
        "Default",
        "Accepted modred, off",
        "Default",
    ]
    sets = [(name, "gender", False) for name in SCHOOLS] + [
        (*item, False) for item in OTHERS.items()
    ]
    for name, attribute, directed in sets + [(name, OTHERS[name], True) for name in DIRECTED]:
        graph, plain, ours = load(name, attribute, directed=directed), [], []
        # A few dozen hidden links say little, so small graphs are split more often.
        for seed in range(repeats * (1 if graph.edges.size > 10_000 else 7)):
            hidden, base = Hidden(graph, seed), Settings(protected=attribute, seed=seed)
            off = [
                base.changed({"fairness": "off", "predictor": p})
                for p in (*Learned.rivals, "learned")
            ]
            results = [recommend(hidden.graph, settings) for settings in (*off, base)]
            recalls = [hidden.hits(r).size / len(hidden.links.indices) for r in results]
            plain.append(recalls[:-2])
            ours.append([*recalls[-2:], *map(hidden.accepted_modred, results[-2:])])
        best, mean = np.mean(plain, axis=0), np.nanmean(ours, axis=0)
        figures = [f"{x:.3f}" for x in (best.max(), *mean[:2])] + [f"{x:.2f}" for x in mean[2:]]
        yield [name + ", directed" * directed, Learned.rivals[best.argmax()], *figures]


def undeclared(repeats: int) -> Table:
    methods = ("off", "decoupled", "auto")
    yield ["School", *(f"`{m}`: {what}" for m in methods for what in ("recall", "modred"))]
    for name in SCHOOLS[:4]:
        graph, rows = load(name, "gender"), []
        for seed in range(repeats):
            hidden, truth = Hidden(graph, seed), graph.protected[0]
            shown = np.random.default_rng([seed, 1]).random(graph.n) < 0.3
            partial = replace(truth, codes=np.where(shown, truth.codes, -1).astype(np.int32))
            rest, row = replace(hidden.graph, protected=(partial,)), []
            for method in methods:
                result = recommend(rest, Settings(protected="gender", infer=method, seed=seed))
                row += [
                    hidden.hits(result).size / hidden.plain_hits(),
                    hidden.accepted_modred(result, truth),
                ]
            rows.append(row)
        yield [name, *(f"{x:.2f}" for x in np.mean(rows, axis=0))]


TABLES = {"schools": schools, "every-set": every_set, "undeclared": undeclared}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    for table in given.tables or TABLES:
        print_markdown(TABLES[table](given.repeats))
