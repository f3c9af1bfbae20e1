"""The (:UnbubbleRefresh) requests: one node a person, which is (:UnbubblePending) while it waits.

A scheduler claims a request for a time, and may write only while the claim is its own. So any
number can serve one job, and what a killed one had claimed falls to the others.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from secrets import token_hex
from typing import NamedTuple

import numpy as np

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.publisher import column_parameters, replacing
from unbubble.connector.neo4j.refresh.neighborhood import Key, may_name
from unbubble.cypher import statement
from unbubble.settings.config import Job

# Few, so that a newcomer who asks during a flood does not wait long for the next look.
_AT_ONCE = 3


class Claim(NamedTuple):
    name: str
    claim: str
    person: Key
    times: int = 0
    """How often it had been made when it was claimed."""
    attempts: int = 0


@dataclass(frozen=True)
class Requests:
    database: Database
    name: str
    job: Job
    settings: str
    """The digest of the job. Nothing is written unless the last published run had the same."""

    def waiting(self) -> tuple[str | None, list[str]]:
        """Return the run that left an overview for these settings, and some due requests."""
        text = statement("refresh/waiting", due=statement("refresh/due"))
        run, names = self.database.read(text, most=_AT_ONCE, **self._parameters())[0]
        return run, names

    def claim(self, request: str) -> Claim | None:
        text, token = statement("refresh/claim", due=statement("refresh/due")), token_hex(6)
        lasting = int(self.job.lease_seconds * 1000)
        rows = self.database.write(
            text, name=request, claim=token, milliseconds=lasting, **self._parameters()
        )
        return Claim(request, token, *rows[0]) if rows else None

    def postpone(self, claim: Claim, seconds: float) -> None:
        text = statement("refresh/postpone")
        self.database.write(text, milliseconds=int(seconds * 1000), **claim._asdict())

    def close(self, claim: Claim) -> None:
        """End a request, and leave the list as it is."""
        self.database.write(statement("refresh/close"), **claim._asdict())

    def answer(
        self,
        claim: Claim,
        targets: Sequence[Key],
        columns: Mapping[str, np.ndarray],
        *,
        run: str,
        cap: int,
        held_out: bool,
        last: bool,
    ) -> int | None:
        """Replace the list, and return its length, or None if the claim was taken over.

        The request ends if all the targets are still allowed, or if this is the `last` try.
        """
        text = statement(
            "refresh/write",
            self.job,
            may_name=may_name(self.job),
            replace=replacing(self.database, self.job, columns, refreshing=True),
            close=statement("refresh/close"),
        )
        rows = self.database.write(
            text,
            **{"targets": targets, "most": len(targets), "cap": cap, "held_out": held_out},
            **{"run": run, "last": last, **claim._asdict(), **self._parameters()},
            **column_parameters(columns, np.arange(len(targets))),
        )
        return rows[0]["written"] if rows else None

    def _parameters(self) -> dict[str, object]:
        return {
            "job": self.name,
            "settings": self.settings,
            "rest": self.job.refresh_seconds * 1000,
        }
