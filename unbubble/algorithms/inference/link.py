"""Logistic regression on who one's friends are."""

import warnings
from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.inference.base import AttributeModel, Estimate, Labels, Solver
from unbubble.algorithms.inference.walks import within
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph


@dataclass
class Link(AttributeModel):
    """LINK (Lu and Getoor, 2003): multinomial logistic regression on sparse adjacency rows.

    It minimises the summed log loss plus penalty * |weights|^2 / 2. A label reaches the people who
    share a friend with its owner. Cost: two passes over the declared people's edges for each step
    and class.
    """

    penalty: float = 1.0
    max_steps: int = 1000
    # L-BFGS keeps some 25 copies of the weights.
    most_cells = 10_000_000

    def __post_init__(self) -> None:
        if not 0 < self.penalty < np.inf:
            raise UnbubbleError(f"penalty is {self.penalty}. Give a number above 0.")
        if self.max_steps < 1:
            raise UnbubbleError(f"max_steps is {self.max_steps}. Give 1 or more.")

    def prepare(self, graph: Graph) -> Solver:
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import threadpool_limits

        rows, tour = graph.matrix(), graph.tour

        def solve(labels: Labels) -> Estimate:
            scores, converged = np.tile(labels.base, (graph.n, 1)), True
            if np.count_nonzero(labels.base) > 1:
                model = LogisticRegression(C=1 / self.penalty, max_iter=self.max_steps)
                people = tour[labels.known[tour]]
                classes = labels.values.argmax(axis=1)[np.cumsum(labels.known)[people] - 1]
                with threadpool_limits(1), warnings.catch_warnings():
                    # Its warnings are of convergence, which we report, and of many rare classes.
                    warnings.simplefilter("ignore", UserWarning)
                    model.fit(rows[people], classes)
                scores[:, model.classes_] = model.predict_proba(rows)
                converged = bool(model.n_iter_.max() < self.max_steps)
            scores[~within(graph, labels.known, 2)] = np.nan
            return Estimate(scores, converged)

        return solve
