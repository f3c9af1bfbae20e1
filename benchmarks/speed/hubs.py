"""Five stars, against an ordinary graph with as many links, as the stars grow past each limit.

The time is that of the whole line from graph to lists, with the kernels loaded. The stars have ten
times the ordinary graph's people, and each of them gets a list.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.harness import Row, best_of
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute
from unbubble.jobs.suggest import recommend
from unbubble.settings import Settings

STARS = 5
# Just under and over each limit.
LEAVES = {
    "learned": (990, 1100, 4900, 5400),
    "resource-allocation": (290, 320, 4900, 5400),
    "jaccard": (4900, 5400),
    "recent-adamic-adar": (4900, 5400),
}


def measure() -> Iterator[Row]:
    for predictor, sizes in LEAVES.items():
        for leaves in sizes:
            graphs = stars(leaves), generate(STARS * leaves // 10)
            ours, usual = (seconds(graph, predictor) for graph in graphs)
            note = f"{ours / usual:.1f}x the time; {ours / graphs[0].n * 1e6:.0f} µs a person"
            work = f"{predictor}, five stars of {leaves:,} leaves"
            yield Row(work, "An ordinary graph", ours, usual, "0.5x", note)


def stars(leaves: int) -> Graph:
    people, rng = STARS * (leaves + 1), np.random.default_rng(0)
    others = np.arange(STARS, people)
    gender = Attribute.from_values("gender", rng.choice(["female", "male"], people).tolist())
    return Graph.build(rng.permutation(people), Edges(others % STARS, others), protected=[gender])


def seconds(graph: Graph, predictor: str) -> float:
    if predictor.startswith("recent"):
        times = np.random.default_rng(0).random(graph.edges.size)
        graph = graph.with_edges(graph.edges._replace(times=times))
    graph, settings = (
        replace(graph, properties=()),
        Settings(protected=["gender"], predictor=predictor),
    )
    return best_of(lambda: recommend(replace(graph), settings), 2)
