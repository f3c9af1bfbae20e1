"""Print the tables of docs/research/accuracy.md.

python -m benchmarks.accuracy [--repeats 3] [TABLE ...]

A tenth of the edges are hidden from the product, which then runs at its default settings.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

import unbubble
from benchmarks.datasets import data_folder, files, load
from benchmarks.harness import print_markdown
from benchmarks.holdout import Hidden
from unbubble.algorithms.holdout.sample import links_as_pairs
from unbubble.algorithms.measures.crossing import across
from unbubble.algorithms.predictors.learned import Learned
from unbubble.graph.attribute import Attribute
from unbubble.jobs.evaluate.methods import remembering
from unbubble.jobs.suggest import recommend
from unbubble.jobs.suggest.fitting import Maker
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
COVERAGE_RUNS = 200
COVERAGE = [
    ("haverford76", "gender"),
    ("swarthmore42", "gender"),
    ("facebook-ego107", "gender"),
    ("reed98", "year"),
    ("caltech36", "dorm"),
    ("amherst41", "year"),
    ("highschool-2013", "class"),
    ("lastfm-asia", "country"),
    ("polblogs", "leaning"),
    ("twitter-political", "leaning"),
]
Table = Iterator[list[str]]


def cell(figure: float, form: str) -> str:
    return "-" if np.isnan(figure) else format(figure, form)


def trial(hidden: Hidden, make: Maker, attribute: str, seed: int, **options) -> list[float]:
    """Return recall over Adamic-Adar's, and accepted modred where Q differs from chance."""
    graph = hidden.graph.protecting([hidden.graph.attribute(attribute)])
    result = recommend(graph, Settings(protected=attribute, seed=seed, **options), make)
    real = hidden.accepted_modred(result, hidden.graph.attribute(attribute))
    defined = result.summary.attributes[0].differs_from_chance
    return [hidden.accepted(result).total / hidden.plain_hits(), real if defined else np.nan]


def schools(repeats: int) -> Table:
    yield [
        *("School", "Fairness off", "Gender: recall", "Accepted modred", "Adamic-Adar's"),
        *("Public year: recall", "Accepted modred", "Adamic-Adar's"),
        *("Private year: recall", "Accepted modred"),
    ]
    means, plain = [], {"predictor": "adamic-adar", "fairness": "off"}
    for name in SCHOOLS:
        graph, rows = load(name, "gender", "year"), []
        for seed in range(repeats):
            run = partial(trial, Hidden(graph, seed), remembering(), seed=seed)
            gender = [*run("gender"), run("gender", **plain)[1]]
            year = [*run("year", public="year"), run("year", **plain)[1], *run("year")]
            rows.append([run("gender", fairness="off")[0], *gender, *year])
        means.append(np.mean(rows, axis=0))
        yield [name, *(cell(x, ".2f") for x in means[-1])]
    yield ["Mean", *(f"{x:.3f}" for x in np.nanmean(means, axis=0))]


def coverage(_: int) -> Table:
    """Count how often the hidden links fall inside the run's own 95% intervals."""
    yield ["Graph", "Attribute", "Runs", "Accepted modred inside", "Width over that needed"]
    runs = inside = 0
    for name, attribute in COVERAGE:
        graph, misses = load(name, attribute, directed=name in DIRECTED), []
        for seed in range(COVERAGE_RUNS // len(COVERAGE)):
            hidden = Hidden(graph, seed)
            result = unbubble.suggest(hidden.graph, protected=attribute, seed=seed)
            shown, real = (
                result.summary.attributes[0].accepted_modred,
                hidden.accepted_modred(result),
            )
            misses.append((2 * real - shown.low - shown.high) / (shown.high - shown.low))
        held = int((np.abs(misses) <= 1).sum())
        runs, inside = runs + len(misses), inside + held
        slack = 1 / (1.96 * np.sqrt(np.mean(np.square(misses))))
        yield [name, attribute, str(len(misses)), str(held), f"{slack:.2f}"]
    yield ["All", "", str(runs), f"{inside} ({inside / runs:.1%})", ""]


def coin_flips(_: int) -> Table:
    """Protect a random column on every graph, by time where it has one."""
    yield ["Graph", "Lambda", "Hits with fairness off", "Hits lost"]
    for folder in sorted(data_folder().glob("*/")):
        timed = "timestamp" in pl.read_csv(files(folder.name)[1], n_rows=1)
        graph = load(folder.name, time="timestamp" if timed else "off")
        coins = np.random.default_rng(graph.n).integers(2, size=graph.n).tolist()
        hidden = Hidden(replace(graph, protected=(Attribute.from_values("coin", coins),)))
        off, fair = (
            unbubble.suggest(hidden.graph, protected="coin", fairness=how)
            for how in ("off", "modred")
        )
        had, strength = hidden.accepted(off).total, fair.summary.attributes[0].strength
        lost = 1 - hidden.accepted(fair).total / had
        yield [folder.name, f"{strength:g}", f"{had:,.0f}", f"{lost:z.1%}"]


def polarised(repeats: int) -> Table:
    """Count the hits between groups, beside what a re-ranker that knew the answers could reach."""
    yield ["Graph", "Setting", "Bound", "Hits", "Between groups", "Accepted modred", "Ceiling"]
    runs = {"Off": {"fairness": "off"}, "Private": {}, "Public": {"public": "leaning"}}
    for name in "polblogs", "twitter-political":
        graph, rows, bounds = load(name, "leaning"), defaultdict(list), defaultdict(set)
        for seed in range(repeats):
            hidden, make, leaning = Hidden(graph, seed), remembering(), graph.protected[0]
            ceiling = np.bincount(across(leaning, links_as_pairs(hidden.links)).sources).clip(0, 10)
            for label, options in runs.items():
                settings = Settings(protected="leaning", seed=seed, **options)
                result = recommend(hidden.graph, settings, make)
                pairs = result.suggestions.pairs
                hits = pairs.take(hidden.links.contains(*pairs[:2]))
                found = (across(leaning, hits).size, hidden.accepted_modred(result), ceiling.sum())
                rows[label].append([hits.size, *found])
                bounds[label].add(result.summary.attributes[0].bound or "")
        for label, each in rows.items():
            figures = map(format, np.mean(each, axis=0), (",.0f", ".0f", ".2f", ".0f"))
            yield [name, label, ", ".join(sorted(bounds[label])), *figures]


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
                for p in (*Learned.alternatives, "learned")
            ]
            results = [recommend(hidden.graph, settings) for settings in (*off, base)]
            recalls = [hidden.accepted(r).total / len(hidden.links.indices) for r in results]
            plain.append(recalls[:-2])
            ours.append([*recalls[-2:], *map(hidden.accepted_modred, results[-2:])])
        best, mean = np.mean(plain, axis=0), np.nanmean(ours, axis=0)
        figures = [f"{x:.3f}" for x in (best.max(), *mean[:2])] + [f"{x:.2f}" for x in mean[2:]]
        yield [name + ", directed" * directed, Learned.alternatives[best.argmax()], *figures]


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
                    hidden.accepted(result).total / hidden.plain_hits(),
                    hidden.accepted_modred(result, truth),
                ]
            rows.append(row)
        yield [name, *(f"{x:.2f}" for x in np.mean(rows, axis=0))]


TABLES = {
    "schools": schools,
    "polarised": polarised,
    "every-set": every_set,
    "undeclared": undeclared,
    "coverage": coverage,
    "coin-flips": coin_flips,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=", ".join(TABLES))
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    for table in given.tables or TABLES:
        print_markdown(TABLES[table](given.repeats))
