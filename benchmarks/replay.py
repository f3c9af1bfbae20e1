"""Print how many of the links that form next are found, as a multiple of Adamic-Adar's hits.

python -m benchmarks.replay [GRAPH ...]

The product runs at its default settings with fairness off, and sees only the rows before each cut.
replay_judge.py has the protocol.
"""

import sys
from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks.datasets import data_folder
from benchmarks.harness import print_markdown
from benchmarks.replay_judge import BASELINES, Cut, K, cuts
from unbubble.graph import Edges, Graph
from unbubble.jobs.suggest import recommend
from unbubble.settings import Settings

GRAPHS = ("collegemsg", "bitcoin-otc", "nber-coauthors")
GRAPHS += ("facebook-wosn", "mathoverflow", "epinions-trust")


def product_lists(cut: Cut, *, timed: bool) -> np.ndarray:
    past = cut.past
    present, ends = np.unique([past.sources, past.targets], return_inverse=True)
    graph = Graph.build(present, Edges(*ends.reshape(2, -1), None, past.times if timed else None))
    sources, targets = recommend(graph, Settings(fairness="off")).suggestions.pairs[:2]
    lists = np.full((past.n, K), -1)
    slots = np.arange(len(sources)) - np.searchsorted(sources, sources)
    lists[present[sources], slots] = present[targets]
    return lists[cut.people]


def table(names: Sequence[str]) -> Iterator[list[str]]:
    methods = ["Best baseline", "`learned` without time", "`learned`"]
    yield ["Graph", "Adamic-Adar's hits", *methods, "Which baseline", "Silent for a year"]
    ratios = []
    for name in names:
        plain, untimed, timed, silent = dict.fromkeys(BASELINES, 0), 0, 0, []
        for cut in cuts(data_folder() / name):
            for baseline, make_lists in BASELINES.items():
                plain[baseline] += cut.hits(make_lists(cut.past, cut.people))
            untimed += cut.hits(product_lists(cut, timed=False))
            lists = product_lists(cut, timed=True)
            timed += cut.hits(lists)
            silent += cut.silent(lists).tolist()
        best, unit = max(plain, key=plain.__getitem__), plain["adamic-adar"]
        ratios.append(np.array([plain[best], untimed, timed]) / unit)
        yield [name, f"{unit:,}", *(f"{r:.2f}" for r in ratios[-1]), best, f"{np.mean(silent):.1%}"]
    yield ["Geometric mean", "", *(f"{r:.2f}" for r in np.exp(np.log(ratios).mean(axis=0))), "", ""]


if __name__ == "__main__":
    print_markdown(table(sys.argv[1:] or GRAPHS))
