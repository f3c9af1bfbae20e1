"""The (:UnbubbleRun) records, and the requests for runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from neo4j import Record
from neo4j.time import DateTime

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease, turn_of
from unbubble.cypher import statement
from unbubble.errors import UnbubbleError

FORMAT = 1


@dataclass(frozen=True)
class Standing:
    """Where a job stands. All times are the server's."""

    now: datetime
    published: datetime | None
    """When the last published run started."""
    requested: datetime | None
    """When the newest open request was made."""
    settled: datetime | None
    """Schedulers are done with everything that was due by then, published or not."""
    holder: str | None
    """The run that holds the lease."""
    tended: bool
    """Whether a scheduler is running the job, or waiting to try it again."""

    @property
    def served(self) -> datetime | None:
        """Nothing that was due by this time is still owed."""
        return max(filter(None, (self.published, self.settled)), default=None)


def standing(database: Database, job: str) -> Standing:
    (row,) = database.read(statement("runs/standing"), job=job, turn=turn_of(job))
    return Standing(**native(row))


def settle(turn: Lease, job: str, moment: datetime) -> None:
    """Tell every scheduler that what was due or requested by `moment` needs no more attempts."""
    turn.write(statement("runs/settle"), name=job, moment=moment)


def start_run(lease: Lease, properties: Mapping[str, object]) -> None:
    lease.write(statement("runs/start"), properties={**properties, "format": FORMAT})


def note_run(lease: Lease, properties: Mapping[str, object]) -> None:
    lease.write(statement("runs/note"), properties=dict(properties))


def finish_run(lease: Lease, properties: Mapping[str, object], keep: int) -> None:
    """Close the run's record, and prune the job's records to the newest `keep`."""
    lease.write(statement("runs/finish"), properties=dict(properties), keep=keep)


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
        statement("runs/recent"), job=job, most=most, status=status, fingerprint=fingerprint
    )
    return _records(rows, job)


def last_writer(database: Database, job: str) -> dict[str, Any] | None:
    """Return the newest run that has written lists or inferences, even if only some."""
    return next(iter(_records(database.read(statement("runs/last_writer"), job=job), job)), None)


def _records(rows: list[Record], job: str) -> list[dict[str, Any]]:
    if any(row["run"].get("format", FORMAT) > FORMAT for row in rows):
        raise UnbubbleError(f"A newer Unbubble has run the job {job!r} here. Upgrade this one.")
    return [native(row["run"]) for row in rows]


def native(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return a record or a map with Python's own times, in UTC."""
    return {
        name: value.to_native().astimezone(UTC) if isinstance(value, DateTime) else value
        for name, value in row.items()
    }
