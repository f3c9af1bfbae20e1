"""A model together with what its rehearsal showed: all that later nights need of a fit."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

from unbubble.algorithms.model import Model
from unbubble.graph import NO_EDGES, Graph
from unbubble.jobs.suggest.fitting import Maker, fit
from unbubble.jobs.suggest.rehearsed import rehearsed
from unbubble.settings import Settings


@dataclass(frozen=True, eq=False)
class Fitted:
    model: Model
    figures: dict[str, Any]
    """What `rehearsed` returns."""
    at: datetime | None = None
    """When it was fitted, if a job keeps it."""

    @classmethod
    def to(cls, graph: Graph, settings: Settings, make: Maker) -> Self:
        if graph.discounts.size or graph.control is not None:
            # The rehearsal is of lists that nobody has seen yet, all with fairness on.
            graph = replace(graph, discounts=NO_EDGES, control=None)
        model, evidence = fit(graph, settings, make)
        return cls(model, rehearsed(graph, model, evidence, settings))

    @property
    def recall(self) -> float | None:
        return self.figures["recall"]["value"]
