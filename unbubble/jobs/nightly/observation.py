"""What a run finds in the database besides the graph: how people met the earlier lists."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

from unbubble.algorithms.lists.standing import Standing
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.graph import Graph
from unbubble.settings.config import Job


@dataclass(frozen=True, eq=False)
class Observation(ABC):
    figures: dict[str, Any]
    """Properties for the run's record."""

    @classmethod
    @abstractmethod
    def observe(
        cls, database: Database, name: str, job: Job, graph: Graph, standing: Standing
    ) -> Self:
        """Read, and write nothing: the run may be dry."""

    @abstractmethod
    def marked(self, graph: Graph) -> Graph:
        """Return the graph with what the algorithms must know of this."""

    @abstractmethod
    def save(self, lease: Lease) -> None:
        """Store what later runs need. The lists are written next, and the run may die in that."""

    @abstractmethod
    def lines(self) -> list[str]:
        """Say what was found, for the terminal."""
