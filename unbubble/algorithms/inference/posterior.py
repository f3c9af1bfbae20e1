"""Gaussian posteriors that treat declared values as noisy, where the smoothers clamp them."""

from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from unbubble.algorithms.inference.base import AttributeModel, Estimate, Labels, Solver
from unbubble.algorithms.inference.solvers import Operator, conjugate_gradients
from unbubble.algorithms.inference.walks import hop, inverse, within
from unbubble.graph import Graph

_TOLERANCE = 1e-3
_MAX_STEPS = 300
_FEW_FRIENDS = 10
_PROBES = 32
_PROBE_ROUNDS = 3
_POWER_STEPS = 3


def posterior(covariance: Operator, noise: float, labels: Labels, reached: np.ndarray) -> Estimate:
    """Return K[:, L] (K[L, L] + noise I)^-1 y for the declared people L, given K's product."""

    def from_declared(x: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(labels.known), x.shape[1]))
        padded[labels.known] = x
        return covariance(padded)

    weights, converged = conjugate_gradients(
        lambda x: from_declared(x)[labels.known] + noise * x,
        labels.centred()[labels.known],
        np.ones(len(labels.values)),
        _TOLERANCE,
        _MAX_STEPS,
    )
    return Estimate(labels.restored(from_declared(weights), reached), converged)


@dataclass
class Posterior(AttributeModel):
    """Identity is the sum of one's friends' independent preferences, scaled to unit variance.

    The covariance is D^-1/2 A^2 D^-1/2: the cosine between two people's sets of friends.
    Cost: two passes over the edges for each step and class.
    """

    noise: float = 0.5
    takes_numbers = True

    def prepare(self, graph: Graph) -> Solver:
        scale = inverse(np.sqrt(graph.degrees))

        def covariance(x: np.ndarray) -> np.ndarray:
            return hop(graph, hop(graph, scale[:, None] * x), scale)

        return lambda labels: posterior(
            covariance, self.noise, labels, within(graph, labels.known, 2)
        )


@dataclass
class SpectralPosterior(AttributeModel):
    """A posterior that also learns from how undeclared people are linked.

    G = X X^T, for X = (D + 10)^-1/2 A (D + 10)^-1/4, is a two-hop similarity. The covariance is
    G^2, which damps the small eigenvalues that are mostly chance, with two changes. The largest
    `flattened` eigenvalues are cut down to the last of them, or else the coarsest communities would
    drown every other pattern. And each person's variance is scaled to 1.

    Cost: four passes over the edges for each step and class, and about 500 to prepare.
    """

    noise: float = 0.7
    flattened: int = 32
    takes_numbers = True

    def prepare(self, graph: Graph) -> Solver:
        rng = np.random.default_rng(self.seed)
        ends = (graph.degrees + _FEW_FRIENDS) ** -0.5

        def similarity(x: np.ndarray) -> np.ndarray:
            return hop(graph, hop(graph, ends[:, None] * x, ends), ends)

        with threadpool_limits(1):
            flatten = _flattening(similarity, graph.n, min(self.flattened, graph.n // 16), rng)
            # For random signs s, the mean of (F s)^2 is the squared length of each row of F.
            variance = np.zeros(graph.n)
            for _ in range(_PROBE_ROUNDS):
                signs = rng.choice([-1.0, 1.0], (graph.n, _PROBES))
                variance += np.square(flatten(similarity(signs))).mean(axis=1) / _PROBE_ROUNDS
        scale = (inverse(np.sqrt(variance)) * (graph.degrees > 0))[:, None]

        def covariance(x: np.ndarray) -> np.ndarray:
            return scale * flatten(similarity(similarity(flatten(scale * x))))

        def solve(labels: Labels) -> Estimate:
            with threadpool_limits(1):
                return posterior(covariance, self.noise, labels, within(graph, labels.known, 4))

        return solve


def _flattening(matrix: Operator, n: int, rank: int, rng: np.random.Generator) -> Operator:
    """Return C such that C `matrix` has its top eigenvalues level, found by subspace iteration."""
    if not rank:
        return lambda x: x
    basis = rng.standard_normal((n, rank + 8))
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(matrix(basis)).Q
    values, rotation = np.linalg.eigh(basis.T @ matrix(basis))
    values, vectors = values[-rank:], basis @ rotation[:, -rank:]
    # On a graph of low rank the last eigenvalue is 0, and levelling to it would erase the rest.
    level = max(values[0], values[-1] / 100)
    excess = np.maximum(values - level, 0) * inverse(values)
    return lambda x: x - vectors @ (excess[:, None] * (vectors.T @ x))
