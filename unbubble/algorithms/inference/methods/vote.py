"""Majority votes among friends, or friends of friends."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from unbubble.algorithms.inference.base import AttributeModel, Estimate, Labels, Solver
from unbubble.algorithms.inference.methods.walks import hop
from unbubble.graph import Graph


@dataclass
class Vote(AttributeModel):
    """Each class's share of the walks that lead to a declared person: rows of A^hops Y, normalised.

    Someone at the end of several walks votes once for each. Cost: `hops` passes over the edges
    for each class.
    """

    hops: ClassVar[int]

    def prepare(self, graph: Graph) -> Solver:
        def solve(labels: Labels) -> Estimate:
            votes = np.zeros((graph.n, labels.values.shape[1]))
            votes[labels.known] = labels.values
            for _ in range(self.hops):
                votes = hop(graph, votes)
            cast = votes.sum(axis=1, keepdims=True)
            return Estimate(votes / np.where(cast > 0, cast, np.nan))

        return solve


class OneHop(Vote):
    hops = 1


class TwoHop(Vote):
    hops = 2
