"""Recall@10 against accepted modred by class year: ours, greedy, FLIP and a quota for each list.

    python -m benchmarks.fairness_curves [SCHOOL] [--repeats 1] [--plot fairness-curves.png]

A tenth of the edges are hidden from every method. Greedy and DetConstSort (Geyik et al. 2019, from
FairRankTune) re-rank the very candidates and scores that ours does. Our target is set out of reach,
so that the accuracy budget alone moves us along the curve.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.datasets import load
from benchmarks.harness import print_markdown
from unbubble.algorithms.fairness.base import wide_quota
from unbubble.algorithms.lists.candidates import NOBODY, Candidates
from unbubble.graph import Edges, Graph
from unbubble.jobs.evaluate.methods import remembering, with_method
from unbubble.jobs.evaluate.protocols import hide_from_job, judge_lists
from unbubble.jobs.report import plots
from unbubble.jobs.suggest import recommend
from unbubble.settings import Settings

K, OURS = 10, "ours"
LOSSES = (0.005, 0.02, 0.05, 0.1, 0.2, 0.3, 0.45, 0.7)
SHARES = (0.03, 0.1, 0.15, 0.2, 0.3, 0.5)
ALPHAS = (0.05, 0.1, 0.3, 0.6)
QUOTAS = (0.4, 0.6, 0.8, 1.0)

Curves = dict[str, dict[str, np.ndarray]]
"""For each method and setting: recall, today's Q, accepted Q and accepted modred."""


def suggestions(graph: Graph, settings: Settings) -> Iterator[tuple[str, str, Edges]]:
    """Yield each method, its setting and its lists."""
    make, plain = remembering(), settings.changed({"fairness": "off"})
    off = recommend(graph, plain, make)
    yield OURS, "fairness off", off.suggestions.pairs
    for name, label, values in (
        (OURS, "modred:target_modred=3,max_accuracy_loss", LOSSES),
        ("greedy", "greedy:share", SHARES),
    ):
        for value in values:
            result = recommend(graph, with_method(settings, "fairness", f"{label}={value}"), make)
            yield name, f"{re.split('[:,]', label)[-1]} {value}", result.suggestions.pairs
    scorer = make(off.summary.predictor, settings.seed).fit(graph)
    candidates = scorer.candidates(wide_quota(graph, K, graph.protected))
    for name, by_year in ("DetConstSort, own or other", False), ("DetConstSort, each year", True):
        for quota in QUOTAS:
            yield name, f"strength {quota}", under_quota(graph, candidates, quota, by_year)
    for alpha in ALPHAS:
        flip = with_method(plain, "predictor", f"flip:alpha={alpha},threads=1")
        yield "FLIP", f"alpha {alpha}", recommend(graph, flip).suggestions.pairs


def under_quota(graph: Graph, candidates: Candidates, strength: float, by_year: bool) -> Edges:
    """Re-rank each list towards a mix, from its own (strength 0) to the whole school's (1).

    The mix is over all years, or over just two groups: another year than the person's, or not.
    """
    import pandas as pd
    from FairRankTune.Rankers import DETCONSTSORT

    years, lists = graph.protected[0].codes, []
    for u, (targets, scores) in enumerate(zip(*candidates, strict=True)):
        order = np.argsort(-scores, kind="stable")
        targets, scores = (x[order][targets[order] != NOBODY] for x in (targets, scores))
        if years[u] >= 0 and len(targets) > K:
            groups = years + 1 if by_year else ((years >= 0) & (years != years[u])).astype(int)
            school = np.bincount(groups) / graph.n
            own = np.bincount(groups[targets[:K]], minlength=len(school)) / K
            mix = dict(enumerate((1 - strength) * own + strength * school))
            of = dict(zip(targets, groups[targets], strict=True))
            ranked = DETCONSTSORT(pd.DataFrame(targets), of, pd.DataFrame(scores), mix, K)[0]
            targets = ranked[0].to_numpy()
        lists.append(targets[:K])
    sources = np.repeat(np.arange(graph.n, dtype=np.int32), list(map(len, lists)))
    return Edges(sources, np.concatenate(lists).astype(np.int32))


def curves_of(school: str, repeats: int) -> Curves:
    graph, runs = load(school, "year"), defaultdict(lambda: defaultdict(list))
    for seed in range(repeats):
        rest, hidden = hide_from_job(graph, seed)
        settings = Settings(
            protected="year", public="year", predictor="learned", top_k=K, seed=seed
        )
        for method, setting, pairs in suggestions(rest, settings):
            accuracy, attributes = judge_lists(rest, pairs, hidden)
            year = [attributes["year"][key] for key in ("q_today", "q_accepted", "accepted_modred")]
            runs[method][setting].append([accuracy["recall"], *year])
    return {m: {s: np.mean(x, axis=0) for s, x in points.items()} for m, points in runs.items()}


def our_recall_at(curves: Curves, modred: float) -> float:
    """Interpolate our curve; NaN past its end."""
    points = np.array(sorted(curves[OURS].values(), key=lambda point: point[-1]))
    return float(np.interp(modred, points[:, -1], points[:, 0], right=np.nan))


def table(curves: Curves) -> Iterator[list[str]]:
    yield [
        "Method",
        "Setting",
        "Recall@10",
        "Q today",
        "Q accepted",
        "Accepted modred",
        "Ours there",
    ]
    for method, points in curves.items():
        for setting, point in points.items():
            ours = "" if method == OURS else f"{our_recall_at(curves, point[-1]):.4f}"
            yield [method, setting, *(f"{x:.4f}" for x in point[:-1]), f"{point[-1]:.3f}", ours]


def verdict(curves: Curves, peer: str) -> str:
    """Say "above" only if each of the peer's points lies under our curve."""
    leads = np.array([our_recall_at(curves, p[-1]) / p[0] - 1 for p in curves[peer].values()])
    within = leads[~np.isnan(leads)]
    text = f"{peer}: ours is {'above' if (leads > 0).all() else 'NOT above'}"
    text += f" ({(leads > 0).sum()} of its {len(leads)} points lie under our curve"
    text += f", {len(leads) - len(within)} past its end)."
    if len(within):
        text += f" At equal modred our recall is {within.min():+.1%} to {within.max():+.1%}."
    return text


def draw(curves: Curves, school: str, path: Path) -> None:
    figure, (axes,) = plots.new_figure()
    for index, (method, points) in enumerate(curves.items()):
        recall, *_, modred = np.array(list(points.values())).T
        axes.plot(modred, recall, label=method, markersize=4, **plots.series(index))
    axes.set(xlabel="Accepted modred", ylabel="Recall@10", title=f"{school}, by class year")
    axes.legend(frameon=False, fontsize=8)
    plots.save(figure, path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("school", nargs="?", default="amherst41")
    parser.add_argument("--repeats", type=int, default=1)
    parser.add_argument("--plot", type=Path, default=Path("fairness-curves.png"))
    given = parser.parse_args()
    plots.plot_format(given.plot)
    curves = curves_of(given.school, given.repeats)
    print_markdown(table(curves))
    for peer in list(curves)[1:]:
        print(verdict(curves, peer))
    draw(curves, given.school, given.plot)


if __name__ == "__main__":
    main()
