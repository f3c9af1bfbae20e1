"""Inference from a person's other properties, without the edges."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, hstack

from unbubble.algorithms.inference.base import AttributeModel, Estimate, Labels, Solver
from unbubble.algorithms.inference.methods.posterior import posterior
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute

_KNOTS = 8


@dataclass
class Properties(AttributeModel):
    """Ridge regression on `graph.properties`; the protected attributes are never read.

    A label reaches the people who share a property's value with its owner, or have a number near
    theirs. Cost: two passes over the properties for each step and class.
    """

    penalty: float = 5.0
    takes_numbers = True

    def prepare(self, graph: Graph) -> Solver:
        features = hstack([_columns(column) for column in graph.properties], format="csr")

        def covariance(x: np.ndarray) -> np.ndarray:
            return features @ (features.T @ x)

        def solve(labels: Labels) -> Estimate:
            reached = covariance(labels.known.astype(float)) > 0
            return posterior(covariance, self.penalty, labels, reached)

        return solve


def _columns(column: Attribute) -> csr_array:
    """Encode groups one-hot, and a number by its place between the two nearest quantiles."""
    people, n = np.flatnonzero(column.known), len(column.codes)
    if column.numbers is None or not people.size:
        shape = (n, max(len(column.groups), 1))
        return csr_array((np.ones(len(people)), (people, column.codes[people])), shape)
    knots = np.unique(np.quantile(column.numbers[people], np.linspace(0, 1, _KNOTS)))
    above, below = np.modf(np.interp(column.numbers[people], knots, np.arange(len(knots))))
    places = np.tile(people, 2), np.append(below, below + 1).astype(int)
    return csr_array((np.append(1 - above, above), places), (n, _KNOTS + 1))
