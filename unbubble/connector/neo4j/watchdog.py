"""End a write that waits for the application's locks, so that it does not keep its own meanwhile.

A time limit would not do: it cannot tell a blocked write from a slow one, and the server looks at
it only every two seconds. Nothing can end a wait inside the commit, which is where a change to a
relationship locks its ends. So statements lock people beforehand, with `SET person += {}`.
"""

import re
from collections.abc import Callable
from secrets import token_hex
from threading import Event, Thread
from typing import Self

from neo4j import Record
from neo4j.exceptions import DriverError, Neo4jError

from unbubble.cypher import statement
from unbubble.runtime.progress import log

LOOK_SECONDS = 0.5
_LONGEST_WAIT_MILLISECONDS = 250


class Watchdog:
    """Watches the transaction that carries `tag`. A quick one costs the server nothing."""

    def __init__(self, run: Callable[[str, dict[str, object]], list[Record]]) -> None:
        self.tag, self.gave_way = token_hex(8), False
        self._run, self._over, self._abandoned = run, Event(), False

    def __enter__(self) -> Self:
        Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        # After a signal the transaction may live on in the server, and still needs watching.
        if isinstance(error, KeyboardInterrupt):
            self._abandoned = True
        else:
            self._over.set()

    def _watch(self) -> None:
        while not self._over.wait(LOOK_SECONDS):
            try:
                alive = self._look()
            except (Neo4jError, DriverError, ValueError) as error:
                log.debug("A write could not be watched: %s", type(error).__name__)
                alive = False
            if self._abandoned and not alive:
                return

    def _look(self) -> bool:
        """End the transaction if it is held up by anything but a job; return whether it is open."""
        rows = self._run(statement("watchdog/transactions"), {})
        own = next((row for row in rows if row["tag"] == self.tag), None)
        if own and own["waited"] >= _LONGEST_WAIT_MILLISECONDS:
            # The status reads "Blocked by: [neo4j-transaction-7, neo4j-transaction-9]".
            blockers = set(re.findall(r"[^\s\[]+-transaction-\d+", own["status"]))
            if blockers - {row["id"] for row in rows}:
                self.gave_way = True
                self._run(statement("watchdog/terminate"), {"id": own["id"]})
        return own is not None
