"""Decoupled smoothing of a million people, against scipy's conjugate gradients."""

import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from benchmarks.harness import Row, best_of, timed
from unbubble.algorithms.inference import make_model
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute

PEOPLE = 1_000_000
TOLERANCE = 1e-6


def measure() -> Iterator[Row]:
    graph = generate(PEOPLE, undeclared=0.8)
    gender, model = graph.attribute("gender"), make_model("decoupled", tolerance=TOLERANCE)
    matrix = graph.matrix()
    ours = model.estimate(graph, gender)
    gap = np.nanmax(np.abs(ours.identity[:, 1] - with_scipy(matrix, gender)))
    if not ours.converged or gap > 1e-2:
        raise RuntimeError(f"The two solutions differ by {gap}.")
    work = f"Decoupled smoothing, {graph.n:,} people and {graph.edges.size:,} edges"
    yield Row(
        work,
        "scipy's cg",
        best_of(lambda: model.estimate(graph, gender)),
        best_of(lambda: with_scipy(matrix, gender)),
        "2x",
        f"Same operator, preconditioner and tolerance; the answers differ by {gap:.0e} at most",
    )
    with TemporaryDirectory() as folder:
        path = Path(folder) / "graph.npz"
        np.savez(path, sources=graph.edges.sources, targets=graph.edges.targets, codes=gender.codes)
        seconds, megabytes, _ = timed([sys.executable, "-m", __spec__.name, str(path)])
    yield Row(
        f"{work}, from loading to calibrated probabilities",
        "",
        seconds,
        None,
        "under 1.5 GB",
        f"Peak memory {megabytes:,.0f} MB",
    )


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
    codes = saved["codes"]
    gender = Attribute("gender", ("female", "male"), codes, np.zeros(len(codes), bool))
    graph = Graph.build(np.arange(len(codes)), Edges(saved["sources"], saved["targets"]))
    if not infer(graph, gender, "decoupled", tolerance=TOLERANCE).converged:
        sys.exit("Decoupled smoothing did not converge.")


if __name__ == "__main__":
    infer_saved(sys.argv[1])
