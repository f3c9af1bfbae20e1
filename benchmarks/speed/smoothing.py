"""Decoupled smoothing of large graphs, against scipy's conjugate gradients."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from benchmarks.datasets import load
from benchmarks.harness import Row, best_of, timed
from unbubble.algorithms.inference import make_model
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute

PEOPLE = 1_000_000
TOLERANCE = 1e-6


def measure() -> Iterator[Row]:
    graph = generate(PEOPLE, undeclared=0.8)
    gender = graph.attribute("gender")
    yield against_scipy("in communities", graph, gender)
    for kind, other in (("linked at random", at_random(PEOPLE)), ("of cornell5", load("cornell5"))):
        yield against_scipy(kind, other, a_fifth_declared(other.n))
    with TemporaryDirectory() as folder:
        path = Path(folder) / "graph.npz"
        np.savez(path, sources=graph.edges.sources, targets=graph.edges.targets, codes=gender.codes)
        seconds, megabytes, _ = timed([sys.executable, "-m", __spec__.name, str(path)])
    yield Row(
        "Decoupled smoothing of the communities, from loading to calibrated probabilities",
        "",
        seconds,
        None,
        "under 1.5 GB",
        f"Peak memory {megabytes:,.0f} MB",
    )


def against_scipy(kind: str, graph: Graph, attribute: Attribute) -> Row:
    model, matrix = make_model("decoupled", tolerance=TOLERANCE), graph.matrix()
    ours = model.estimate(graph, attribute)
    gap = np.nanmax(np.abs(ours.identity[:, 1] - with_scipy(matrix, attribute)))
    if not ours.converged or gap > 1e-2:
        raise RuntimeError(f"The two solutions differ by {gap}.")
    # BLAS's threads spin for a moment after scipy is done, and would be timed as ours.
    time.sleep(0.3)
    return Row(
        f"Decoupled smoothing, {graph.n:,} people {kind}, {graph.edges.size:,} edges",
        "scipy's cg",
        best_of(lambda: model.estimate(graph, attribute)),
        best_of(lambda: with_scipy(matrix, attribute)),
        "2.5x",
        f"Same operator, preconditioner and tolerance; the answers differ by {gap:.0e} at most",
    )


def at_random(n: int) -> Graph:
    """Return a graph with heavy-tailed degrees and no communities."""
    rng = np.random.default_rng(0)
    weights = rng.pareto(2, n) + 1
    ends = np.repeat(np.arange(n, dtype=np.int32), rng.poisson(20 * weights / weights.mean()))
    rng.shuffle(ends)
    return Graph.build(np.arange(n), Edges(ends[:-1:2], ends[1::2]))


def a_fifth_declared(n: int) -> Attribute:
    codes = np.random.default_rng(0).choice([-1, 0, 1], n, p=[0.8, 0.1, 0.1])
    return as_gender(codes.astype(np.int32))


def as_gender(codes: np.ndarray) -> Attribute:
    return Attribute("gender", ("female", "male"), codes, np.zeros(len(codes), bool))


def with_scipy(matrix, attribute: Attribute) -> np.ndarray:
    """Solve (Z - A^2) x = 0 for the undeclared people. Masking A is quicker than slicing it."""
    free, base = ~attribute.known, attribute.codes[attribute.known].mean()
    degrees = np.diff(matrix.indptr).astype(float)
    totals = matrix @ degrees
    clamped, jacobi = np.where(free, 0, attribute.codes - base), 1 / np.maximum(totals - degrees, 1)

    def spread(x: np.ndarray) -> np.ndarray:
        return free * (matrix @ (matrix @ x))

    field, unfinished = cg(
        LinearOperator(matrix.shape, lambda x: totals * x - spread(x), dtype=float),
        spread(clamped),
        rtol=TOLERANCE,
        M=LinearOperator(matrix.shape, lambda x: jacobi * x, dtype=float),
    )
    if unfinished:
        raise RuntimeError("scipy's cg did not converge.")
    return field + clamped + base


def infer_saved(path: str) -> None:
    from unbubble.algorithms.inference.calibrated import infer

    saved = np.load(path)
    gender = as_gender(saved["codes"])
    graph = Graph.build(np.arange(len(gender.codes)), Edges(saved["sources"], saved["targets"]))
    if not infer(graph, gender, "decoupled", tolerance=TOLERANCE).converged:
        sys.exit("Decoupled smoothing did not converge.")


if __name__ == "__main__":
    infer_saved(sys.argv[1])
