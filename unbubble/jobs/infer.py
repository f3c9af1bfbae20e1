"""Inference on its own, as a table."""

from dataclasses import dataclass

import numpy as np

from unbubble.algorithms.inference.calibrated import Inference, infer
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.runtime.progress import step
from unbubble.settings import Settings


@dataclass(frozen=True, eq=False, repr=False)
class Inferred:
    """Inferred values of individuals. They are as sensitive as declared ones."""

    keys: np.ndarray
    inference: Inference

    @property
    def note(self) -> str:
        """What was inferred and how well, in one aggregate sentence."""
        return self.inference.note

    def table(self) -> dict[str, np.ndarray]:
        """Return `id, value, probability` for each class and each person who did not declare.

        People who declined have no rows, and the probability is NaN where no label reached. A
        numeric attribute has one row a person, with the estimate as its value.
        """
        attribute = self.inference.attribute
        people = np.flatnonzero(~attribute.known & ~attribute.declined)
        assert attribute.inferred is not None
        guesses = attribute.inferred[people]
        if attribute.numeric:
            blank = np.full(len(people), np.nan)
            return {"id": self.keys[people], "value": guesses, "probability": blank}
        return {
            "id": np.repeat(self.keys[people], len(attribute.groups)),
            "value": np.tile(np.array(attribute.groups, object), len(people)),
            "probability": guesses.ravel(),
        }


def infer_attribute(graph: Graph, settings: Settings) -> Inferred:
    """Infer the one protected attribute of the settings."""
    if settings.infer == "off" or len(graph.protected) > 1:
        raise UnbubbleError("Inference needs one attribute and a method. Name both.")
    (attribute,) = graph.protected
    attribute.require_variety()
    with step("Inferring undeclared values"):
        found = infer(graph, attribute, settings.infer, settings.seed, **settings.infer_options)
    return Inferred(graph.keys, found)
