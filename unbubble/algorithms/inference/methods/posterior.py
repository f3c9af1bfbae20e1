"""Gaussian posteriors that treat declared values as noisy, where the smoothers clamp them."""

from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.inference.base import AttributeModel, Estimate, Labels, Solver
from unbubble.algorithms.inference.methods.solvers import Operator, conjugate_gradients
from unbubble.algorithms.inference.methods.walks import hop, inverse, within
from unbubble.graph import Graph

_TOLERANCE = 1e-3
_MAX_STEPS = 300


def posterior(covariance: Operator, noise: float, labels: Labels, reached: np.ndarray) -> Estimate:
    """Return K[:, L] (K[L, L] + noise I)^-1 y for the declared people L, given K's product."""

    def from_declared(x: np.ndarray) -> np.ndarray:
        padded = np.zeros((len(labels.known), x.shape[1]))
        padded[labels.people] = x
        return covariance(padded)

    weights, converged = conjugate_gradients(
        lambda x: from_declared(x)[labels.people] + noise * x,
        labels.centred()[labels.people],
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
