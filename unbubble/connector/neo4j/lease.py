"""One run of a job writes at a time, under a lease that lapses unless it is renewed."""

import time
from contextlib import suppress
from itertools import filterfalse
from secrets import token_hex
from threading import Event, Thread
from typing import Any, Self

from unbubble.connector.neo4j.catalog import indexed
from unbubble.connector.neo4j.database import Database, Locked
from unbubble.cypher import statement
from unbubble.errors import UnbubbleError
from unbubble.runtime.progress import log

# MERGE makes duplicates without these.
_UNIQUE = {"UnbubbleLease": "job", "UnbubbleRun": "id", "UnbubbleSecret": "name"}
_UNIQUE |= {"UnbubbleRefresh": "name", "UnbubbleSeen": "name"}
_NOTHING = "RETURN true AS result"


class LeaseError(UnbubbleError):
    """Another run of the job is at work."""


class Lease:
    """Held inside `with`. All times are the server's, so clients' clocks do not matter."""

    def __init__(self, database: Database, job: str, seconds: float) -> None:
        self.database, self.job, self._seconds = database, job, seconds
        # Short, since every relationship stores it.
        self.run = token_hex(6)
        self._identity = {"job": job, "run": self.run, "milliseconds": int(seconds * 1000)}
        self._done = Event()
        self._renewer = Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> Self:
        _ensure_constraints(self.database)
        self._take()
        self._renewer.start()
        return self

    def __exit__(self, *_: object) -> None:
        # If this fails the lease lapses by itself.
        with suppress(UnbubbleError):
            self._end("REMOVE lease.run, lease.expires")

    def write(
        self, body: str, reading: str = "RETURN null AS found", /, **parameters: object
    ) -> Any:
        """Run a statement, which reads $job and $run and returns `result`, if still the holder.

        `reading` runs first, in the same transaction, and hands it `found`.
        """
        text = statement("lease/fenced", reading=reading, body=body)
        try:
            rows = self.database.write(text, **self._identity, **parameters)
        except Locked:
            # The write kept the renewer waiting, and its own renewal was rolled back.
            if body != _NOTHING:
                self.renew()
            raise
        if not rows:
            raise LeaseError(
                f"This run of {self.job!r} stalled past its lease, and another took over. It wrote "
                "nothing after that. If this recurs, raise `lease_seconds`."
            )
        return rows[0]["result"]

    def renew(self) -> None:
        self.write(_NOTHING)

    def discard(self) -> None:
        """Delete the lease's node, which otherwise stays for the next run."""
        self._end("DELETE lease")

    def _end(self, action: str) -> None:
        self._done.set()
        self.database.write(statement("lease/end", action=action), **self._identity)

    def _take(self) -> None:
        text, seen = statement("lease/take"), None
        while True:
            holder, expires, left = self.database.write(text, **self._identity)[0]
            if holder == self.run:
                return
            if seen is None:
                log.info(
                    "Run %s holds the lease; waiting up to %.0f s for it.", holder, left / 1000
                )
            elif seen != (holder, expires):
                raise LeaseError(
                    f"Run {holder} of {self.job!r} is at work. Let it finish, then run again."
                )
            seen = (holder, expires)
            time.sleep(min(left / 1000 + 0.01, 0.5))

    def _keep_renewing(self) -> None:
        while not self._done.wait(self._seconds / 4):
            try:
                self.renew()
            except LeaseError:
                return
            except UnbubbleError as error:
                log.debug("The lease was not renewed: %s", error)


def scheduler_lease_name(job: str) -> str:
    """Name the lease by which a scheduler claims a job. No job's name has a dot."""
    return f"{job}.schedule"


def drop_constraints(database: Database) -> None:
    for label in _UNIQUE:
        database.write(_about_constraint("drop", label))


def _ensure_constraints(database: Database) -> None:
    def exists(label: str) -> bool:
        index = indexed(database, label).get(_UNIQUE[label])
        return index is not None and index["isUnique"]

    for label in filterfalse(exists, _UNIQUE):
        try:
            database.write(_about_constraint("create", label))
        except UnbubbleError:
            # Two first runs can race to create it.
            if not exists(label):
                raise


def _about_constraint(verb: str, label: str) -> str:
    key = _UNIQUE[label]
    return statement(f"lease/{verb}_constraint", name=f"{label}_{key}", owner=label, property=key)
