"""The (:UnbubbleExperiment) node, on which a job remembers the graph that its arms started from."""

from typing import Any

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.runs import native
from unbubble.cypher import statement


def read_experiment(database: Database, job: str) -> dict[str, Any]:
    return native(database.value(statement("experiment/read"), job=job) or {})


def write_experiment(lease: Lease, properties: dict[str, Any]) -> None:
    """Replace the node's properties. With none, delete it."""
    if properties:
        lease.write(statement("experiment/write"), properties=properties)
    else:
        text = statement("ownership/delete_nodes", owner="UnbubbleExperiment")
        lease.write(text, name=lease.job, most=1)
