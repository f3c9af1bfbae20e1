"""What every attribute model offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute

MAX_CELLS = 50_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Labels:
    """The declared values that a model may learn from."""

    known: np.ndarray
    """True for each person whose value is given."""
    values: np.ndarray
    """A row for each of those people: one-hot over the classes, or a single number."""
    wanted: np.ndarray
    """True for each person to estimate. People who declined are neither known nor wanted."""
    numeric: bool

    @classmethod
    def of(cls, attribute: Attribute) -> Self:
        known = attribute.known & ~attribute.declined
        if attribute.numbers is None:
            values = np.equal.outer(attribute.codes[known], np.arange(len(attribute.groups)))
        else:
            values = attribute.numbers[known, None]
        return cls(known, values.astype(float), ~known & ~attribute.declined, attribute.numeric)

    @cached_property
    def people(self) -> np.ndarray:
        """The position of each row of `values`."""
        return np.flatnonzero(self.known)

    @cached_property
    def base(self) -> np.ndarray:
        """The share of each class, or the mean number."""
        return self.values.mean(axis=0)

    def hiding(self, rows: np.ndarray) -> Self:
        """Return the labels without these rows of `values`, whose people become wanted."""
        hidden = np.zeros_like(self.known)
        hidden[self.people[rows]] = True
        values = np.delete(self.values, rows, axis=0)
        return replace(self, known=self.known & ~hidden, values=values, wanted=self.wanted | hidden)

    def centred(self) -> np.ndarray:
        """Return everyone's departure from the base, 0 where unknown.

        Class shares sum to 1, so a linear method is spared the first; `restored` puts it back.
        """
        columns = (self.values - self.base)[:, 0 if self.numeric else 1 :]
        signal = np.zeros((len(self.known), columns.shape[1]))
        signal[self.people] = columns
        return signal

    def restored(self, signal: np.ndarray, reached: np.ndarray) -> np.ndarray:
        """Undo `centred`, leaving NaN for the people whom no label reached."""
        columns = np.empty((len(self.base), len(signal)))
        columns[0 if self.numeric else 1 :] = signal.T
        if not self.numeric:
            np.negative(columns[1:].sum(axis=0), out=columns[0])
        columns += self.base[:, None]
        columns[:, np.flatnonzero(~reached)] = np.nan
        return columns.T

    def completed(self, estimates: np.ndarray) -> np.ndarray:
        """Return declared values as they are, estimates where wanted, and NaN for the rest."""
        whole = np.where(self.wanted[:, None], estimates, np.nan)
        whole[self.people] = self.values
        return whole


@dataclass(frozen=True, eq=False, repr=False)
class Estimate:
    """A model's raw output. It ranks people; it is not a probability until calibrated."""

    identity: np.ndarray
    """(people, classes) scores, or (people, 1) numbers. NaN for people left unknown."""
    converged: bool = True
    preference: np.ndarray | None = None
    """In the same shape, the identity that each person favours in friends, if it is modelled."""


Solver = Callable[[Labels], Estimate]


@dataclass
class AttributeModel(ABC):
    """A method and its parameters."""

    seed: int = 0
    takes_numbers: ClassVar[bool] = False
    has_preference: ClassVar[bool] = False
    most_cells: ClassVar[int] = MAX_CELLS
    """The limit on people x classes."""

    @abstractmethod
    def prepare(self, graph: Graph) -> Solver:
        """Do the work that depends on the graph alone, so that many sets of labels can share it."""

    def estimate(self, graph: Graph, attribute: Attribute) -> Estimate:
        """Return raw scores. Declared people keep their value; people who declined are NaN."""
        graph, labels = self.admit(graph, attribute)
        return published(self.prepare(graph)(labels), labels)

    def admit(self, graph: Graph, attribute: Attribute) -> tuple[Graph, Labels]:
        """Check the task. Return its labels, and the graph without them among its properties."""
        if attribute.numeric and not self.takes_numbers:
            raise UnbubbleError(
                f"The attribute {attribute.name!r} is numeric, and this method infers only groups. "
                "Use 'decoupled', 'zgl' or 'auto', or take the attribute out of `numeric`."
            )
        if graph.n * max(len(attribute.groups), 1) > self.most_cells:
            raise UnbubbleError(
                f"{graph.n:,} people times {max(len(attribute.groups), 1):,} values of "
                f"{attribute.name!r} is over this method's limit of {self.most_cells:,}. Merge "
                "rare values, list the attribute under `numeric`, or take in fewer people."
            )
        attribute.require_variety()
        others = tuple(other for other in graph.properties if other.name != attribute.name)
        if len(others) < len(graph.properties):
            graph = replace(graph, properties=others)
        return graph, Labels.of(attribute)


def published(estimate: Estimate, labels: Labels) -> Estimate:
    """Put the declared values back, and blank everything about people who declined."""
    preference = estimate.preference
    if preference is not None and not (willing := labels.known | labels.wanted).all():
        preference = np.where(willing[:, None], preference, np.nan)
    return Estimate(labels.completed(estimate.identity), estimate.converged, preference)
