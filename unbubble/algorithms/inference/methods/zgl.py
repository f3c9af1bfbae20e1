"""Smoothing that assumes homophily."""

from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.inference.base import Estimate, Labels, Solver
from unbubble.algorithms.inference.methods.smoother import Smoother
from unbubble.algorithms.inference.methods.solvers import Operator
from unbubble.algorithms.inference.methods.walks import hopping, reach
from unbubble.graph import Graph


@dataclass
class Zgl(Smoother):
    """Zhu, Ghahramani and Lafferty (2003): a Gaussian field with precision D - gamma A.

    With gamma 1, each undeclared person is the mean of their friends. A label reaches its whole
    component. Cost: one pass over the edges for each step and class.
    """

    def prepare(self, graph: Graph) -> Solver:
        degrees = graph.degrees.astype(float)

        def spreading(scale: np.ndarray) -> Operator:
            return hopping(graph, self.gamma * scale)

        def solve(labels: Labels) -> Estimate:
            field, converged = self.smooth(labels, spreading, degrees, degrees)
            reached = np.logical_or(*reach(graph, labels.known))
            return Estimate(labels.restored(field, reached), converged)

        return solve
