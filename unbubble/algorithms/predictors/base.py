"""What every link predictor offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import ClassVar, NamedTuple, Self

import numpy as np

from unbubble.algorithms.holdout.splits import TrainingSet
from unbubble.algorithms.lists.candidates import Candidates, Quota
from unbubble.graph import Graph
from unbubble.runtime.blocks import map_rows


class Examples(NamedTuple):
    """Pairs that are not edges of the graph, labelled True where they are links all the same."""

    sources: np.ndarray
    targets: np.ndarray
    labels: np.ndarray


class Scorer(ABC):
    """A predictor fitted to one graph. Raw scores are float64, never negative, higher = likelier.

    A scorer pickles, and a person's result does not depend on who else is asked for.
    """

    graph: Graph

    @abstractmethod
    def pairs(self, sources: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Return the raw score of each pair of int32 positions."""

    @abstractmethod
    def block(self, quota: Quota, people: np.ndarray) -> Candidates:
        """Return these people's candidates, on one thread, as `graph.allowed` permits."""

    def candidates(self, quota: Quota) -> Candidates:
        """Return everyone's candidates."""
        return Candidates(*map_rows(partial(self.block, quota), self.graph.locality_order))


@dataclass(frozen=True)
class LinkPredictor(ABC):
    """A method and its parameters."""

    seed: int = 0
    costly: ClassVar[bool] = False
    """True when a fit takes so long that even a small graph is rehearsed only once."""
    alternatives: ClassVar[tuple[str, ...]] = ()
    """Predictors to use in its place, if one of them does better in the rehearsal."""

    @abstractmethod
    def fit(self, graph: Graph, examples: Examples | None = None) -> Scorer:
        """Fit to the graph, and to the examples if the method can learn from any."""

    def rehearse(self, training_sets: Sequence[TrainingSet]) -> tuple[Self, Iterator[Scorer]]:
        """Return the method with what it learned from the sets, and a scorer for each graph."""
        return self, (self.fit(training.graph) for training in training_sets)
