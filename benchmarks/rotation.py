"""What rotation gains or costs on real graphs: python -m benchmarks.rotation [GRAPH:ATTRIBUTE ...]

Each cell is the change in accepted links against lists that do not rotate, as `simulate` finds it,
and the discount at the end, starred if it was learned. The last column is for everyone reporting
their list after each of seven runs: the least of any list that has changed, and the mean.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.datasets import load
from benchmarks.harness import print_markdown
from unbubble.algorithms.lists.fatigue import DEFAULT_DISCOUNT
from unbubble.algorithms.lists.impressions import Impressions
from unbubble.algorithms.simulation.acceptance import MODELS
from unbubble.jobs.simulate import compare_rotation
from unbubble.jobs.suggest import Recommendation, recommend, rerank, score
from unbubble.settings import Settings

GRAPHS = ["reed98:gender", "haverford76:year", "polblogs:leaning", "lastfm-asia:country"]
CASES = [
    ("mutual-friends", 0),
    ("mutual-friends", 0.1),
    ("mutual-friends", 0.3),
    ("hidden-links", 0),
]
RATE, RUNS = 0.2, 7


def changed(first: Recommendation) -> np.ndarray:
    """Return the share of each list that is new, when nobody accepts anything."""
    model, graph, impressions = first.model, first.suggestions.graph, Impressions()
    lists = before = rerank(model, *score(model, graph)).lists
    for _ in range(RUNS):
        pairs = lists.pairs()
        impressions, _ = impressions.shown(pairs, np.zeros(pairs.size, np.uint8), 0)
        graph = replace(graph, discounts=impressions.discounts(DEFAULT_DISCOUNT))
        lists = rerank(model, *score(model, graph)).lists
    return (lists.targets[:, :, None] != before.targets[:, None]).all(axis=2).mean(axis=1)


def table(graphs: list[str], predictor: str, rounds: int) -> Iterator[list[str]]:
    yield ["Graph", *(f"{name}, fatigue {x:g}" for name, x in CASES), "Changed in seven runs"]
    for name, attribute in (given.split(":") for given in graphs):
        graph, cells = load(name, attribute), []
        settings = Settings(protected=[attribute], predictor=predictor)
        models = {kind: MODELS[kind](graph, RATE, settings.seed) for kind in dict(CASES)}
        firsts = {kind: recommend(model.start, settings) for kind, model in models.items()}
        for kind, fatigue in CASES:
            found = compare_rotation(models[kind], firsts[kind], rounds, fatigue, 1)
            gain = found.on[-1].accepted / found.off[-1].accepted - 1
            cells.append(f"{gain:+.1%} ({found.discount:g}{'*' * found.learned})")
        shares = changed(firsts["mutual-friends"])
        yield [name, *cells, f"{shares.min():.0%}; {shares.mean():.0%}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=GRAPHS)
    parser.add_argument("--predictor", default="learned")
    parser.add_argument("--rounds", type=int, default=10)
    given = parser.parse_args()
    print_markdown(table(given.graphs, given.predictor, given.rounds))
