"""The (:UnbubbleRun) records."""

from collections.abc import Mapping
from typing import Any

from neo4j.time import DateTime

from unbubble.connector.database import Database
from unbubble.connector.lease import Lease
from unbubble.cypher import statement
from unbubble.errors import UnbubbleError

FORMAT = 1


def start_run(lease: Lease, properties: Mapping[str, object]) -> None:
    lease.write(statement("run_start"), properties={**properties, "format": FORMAT})


def finish_run(lease: Lease, properties: Mapping[str, object], keep: int) -> None:
    """Close the run's record, and prune the job's records to the newest `keep`."""
    lease.write(statement("run_finish"), properties=dict(properties), keep=keep)


def recent_runs(
    database: Database,
    job: str,
    most: int,
    *,
    status: str | None = None,
    fingerprint: str | None = None,
) -> list[dict[str, Any]]:
    """Return the properties of a job's runs, newest first."""
    rows = database.read(
        statement("runs"), job=job, most=most, status=status, fingerprint=fingerprint
    )
    if any(row["run"].get("format", FORMAT) > FORMAT for row in rows):
        raise UnbubbleError(f"A newer Unbubble has run the job {job!r} here. Upgrade this one.")
    return [
        {name: v.to_native() if isinstance(v, DateTime) else v for name, v in row["run"].items()}
        for row in rows
    ]
