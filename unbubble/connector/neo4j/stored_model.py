"""The (:UnbubbleModel) node, on which a job keeps what it fitted."""

from typing import Any

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.runs import native
from unbubble.cypher import statement


def read_model(database: Database, job: str) -> dict[str, Any]:
    return native(database.value(statement("model/read"), job=job) or {})


def write_model(lease: Lease, **properties: object) -> None:
    """Set some properties, and leave the others."""
    lease.write(statement("model/write"), properties=properties)
