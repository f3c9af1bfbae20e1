"""The (:UnbubbleRun) records, and the requests for runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from neo4j.time import DateTime

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease, scheduler_lease_name
from unbubble.cypher import statement
from unbubble.errors import UnbubbleError

FORMAT = 1


@dataclass(frozen=True)
class JobState:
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
    claimed: bool
    """Whether a scheduler is running the job, or waiting to try it again."""

    @property
    def served(self) -> datetime | None:
        """Nothing that was due by this time is still owed."""
        return max(filter(None, (self.published, self.settled)), default=None)


def job_state(database: Database, job: str) -> JobState:
    (row,) = database.read(statement("runs/job_state"), job=job, claim=scheduler_lease_name(job))
    return JobState(**native(row))


def settle(scheduler: Lease, job: str, moment: datetime) -> None:
    """Tell every scheduler that what was due or requested by `moment` needs no more attempts."""
    scheduler.write(statement("runs/settle"), name=job, moment=moment)


def start_run(lease: Lease, properties: Mapping[str, object]) -> None:
    lease.write(statement("runs/start"), properties={**properties, "format": FORMAT})


def note_run(lease: Lease, properties: Mapping[str, object]) -> None:
    lease.write(statement("runs/note"), properties=dict(properties))


def finish_run(lease: Lease, properties: Mapping[str, object], keep: int) -> None:
    """Close the run's record, and prune the job's records to the newest `keep`."""
    lease.write(statement("runs/finish"), properties=dict(properties), keep=keep)


def recent_runs(database: Database, job: str, most: int, **wanted: object) -> list[dict[str, Any]]:
    """Return the properties of a job's runs, newest first. `last_run` has the filters."""
    filters = {"status": None, "fingerprint": None, "wrote": False} | wanted
    rows = database.read(statement("runs/recent"), job=job, most=most, **filters)
    if any(row["run"].get("format", FORMAT) > FORMAT for row in rows):
        raise UnbubbleError(f"A newer Unbubble has run the job {job!r} here. Upgrade this one.")
    return [native(row["run"]) for row in rows]


def last_run(database: Database, job: str, **wanted: object) -> dict[str, Any] | None:
    """Return the newest run with a `status` or `fingerprint`, or that `wrote`, if only in part."""
    return next(iter(recent_runs(database, job, 1, **wanted)), None)


def native(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return a record or a map with Python's own times, in UTC."""
    return {
        name: value.to_native().astimezone(UTC) if isinstance(value, DateTime) else value
        for name, value in row.items()
    }
