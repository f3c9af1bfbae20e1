"""Smoothing that keeps who people are apart from whom they like."""

from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.inference.base import Estimate, Labels, Solver
from unbubble.algorithms.inference.methods.smoother import Smoother
from unbubble.algorithms.inference.methods.solvers import Operator
from unbubble.algorithms.inference.methods.walks import hop, hopping, inverse, reach
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph


@dataclass
class Decoupled(Smoother):
    """Decoupled smoothing (Chin, Chen, Altenburger and Ugander, 2019).

    Identity is a Gaussian field with precision Z - gamma^2 W Z'^-1 W^T, where Z and Z' hold the
    row and column sums of W. Preference is gamma Z'^-1 W^T identity: with gamma 1, the mean
    identity of one's friends. Labels reach identities along walks of even length.

    W = A diag(d^weight_power). The power 1 is the authors' choice, a variance of sigma^2 / d_j,
    which their slides print as sigma / d_j^2. The power 0 trusts every friend alike.

    Cost: two passes over the edges for each step and class. A^2 is never formed.
    """

    weight_power: float = 1.0
    has_preference = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if not -2 <= self.weight_power <= 2:
            raise UnbubbleError(f"weight_power is {self.weight_power}. Give a number from -2 to 2.")

    def prepare(self, graph: Graph) -> Solver:
        weights = np.maximum(graph.degrees, 1.0) ** self.weight_power
        per_friend = inverse(graph.degrees)
        middle = self.gamma**2 * weights * per_friend
        totals = hop(graph, weights[:, None])[:, 0]
        # With the power 1 every friend returns the same share, so there is nothing to add up.
        same = self.weight_power == 1
        returning = self.gamma**2 * graph.degrees if same else hop(graph, middle[:, None])[:, 0]

        outward = hopping(graph, middle)

        def spreading(scale: np.ndarray) -> Operator:
            back = hopping(graph, scale)
            return lambda x: back(outward(x))

        def solve(labels: Labels) -> Estimate:
            field, converged = self.smooth(labels, spreading, totals, totals - returning)
            preference = hop(graph, field, self.gamma * per_friend)
            even, odd = reach(graph, labels.known | (field[:, 0] != 0), preference[:, 0] != 0)
            return Estimate(
                labels.restored(field, even), converged, labels.restored(preference, odd)
            )

        return solve
