"""Everyone's top 10 by Adamic-Adar, against sparse_dot_topn on as many threads."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_matrix, diags
from sparse_dot_topn import sp_matmul_topn

from benchmarks.datasets import load
from benchmarks.harness import Row, best_of
from benchmarks.speed.graphs import generated
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.predictors import make_predictor
from unbubble.graph import Graph
from unbubble.runtime.blocks import threads


def measure() -> Iterator[Row]:
    yield compare("cornell5", load("cornell5"), "4x", 5)
    yield compare("1M people", generated(1_000_000), "2x", 3)


def top_ten(graph: Graph, predictor: str, repeats: int) -> float:
    """Return the seconds from the adjacency matrix, which the peers are handed too.

    The order of work is ours alone, so it is found anew each time.
    """

    def work() -> None:
        vars(graph).pop("locality_order", None)
        make_predictor(predictor).fit(graph).candidates(Quota.top(10))

    return best_of(work, repeats)


def compare(name: str, graph: Graph, target: str, repeats: int) -> Row:
    links = csr_matrix(graph.matrix())
    weighted = diags(1 / np.log(np.maximum(graph.degrees, 2))) @ links
    peer = best_of(lambda: sp_matmul_topn(links, weighted, top_n=10, n_threads=threads()), repeats)
    note = "The peer's ten still include the person and their friends"
    return Row(
        f"Top-10 Adamic-Adar, {name}",
        "sparse_dot_topn",
        top_ten(graph, "adamic-adar", repeats),
        peer,
        target,
        note,
    )
