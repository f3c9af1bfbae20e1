"""The one way to Neo4j: statements with parameters, retried, with faults put in users' words."""

import logging
from typing import Any, Self

import neo4j
from neo4j.exceptions import (
    AuthError,
    ConfigurationError,
    ConnectionAcquisitionTimeoutError,
    DriverError,
    Neo4jError,
)
from tenacity import Retrying, retry_if_exception, stop_after_delay, wait_random_exponential

from unbubble.config import Connection
from unbubble.errors import UnbubbleError
from unbubble.progress import log

PATIENCE_SECONDS = 180
STATEMENT_SECONDS = 1800
# A connection that has been idle this long is tested before use, and has this long to answer.
IDLE_SECONDS, CONNECT_SECONDS = 5, 15
# The application deleted something that a statement had just found.
_RACES = ("Neo.ClientError.Statement.EntityNotFound",)


class OutOfDatabaseMemory(UnbubbleError):
    """A transaction did not fit in the server's memory."""


class Database:
    """A named database, reached by settings or through the caller's own driver."""

    def __init__(self, connection: Connection, driver: neo4j.Driver | None = None) -> None:
        self.connection, self._owned = connection, driver is None
        self._driver = driver or _open(connection)
        self._reached = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._owned:
            self._driver.close()

    def read(self, text: str, /, **parameters: object) -> list[neo4j.Record]:
        return self._retried(neo4j.READ_ACCESS, text, parameters)

    def write(self, text: str, /, **parameters: object) -> list[neo4j.Record]:
        """Run a statement that is safe to replay: a lost reply does not say if it committed."""
        return self._retried(neo4j.WRITE_ACCESS, text, parameters)

    def value(self, text: str, /, **parameters: object) -> Any:
        """Return the first column of the first row, or None."""
        rows = self.read(text, **parameters)
        return rows[0][0] if rows else None

    def _retried(self, mode: str, text: str, parameters: dict[str, object]) -> list[neo4j.Record]:
        # A server that never answered is misconfigured; one that stops answering may be restarting.
        retrying = Retrying(
            retry=retry_if_exception(lambda error: self._reached and _passing(error)),
            stop=stop_after_delay(PATIENCE_SECONDS),
            wait=wait_random_exponential(0.05, max=3),
            before_sleep=lambda state: log.log(
                logging.WARNING if state.attempt_number == 8 else logging.DEBUG,
                "Neo4j is busy or away; trying again for up to %d s.",
                PATIENCE_SECONDS,
            ),
            reraise=True,
        )
        try:
            return retrying(self._run, mode, text, parameters)
        except (Neo4jError, DriverError, ValueError) as error:
            raise self._explained(error) from None

    def _run(self, mode: str, text: str, parameters: dict[str, object]) -> list[neo4j.Record]:
        # An auto-commit statement never waits for this process, so a stalled run holds no locks.
        with self._driver.session(
            database=self.connection.database,
            default_access_mode=mode,
            bookmark_manager=self._driver.execute_query_bookmark_manager,
            notifications_min_severity="OFF",
            fetch_size=-1,
        ) as session:
            query = neo4j.Query(text, {"app": "unbubble"}, STATEMENT_SECONDS)
            records = list(session.run(query, parameters))
        self._reached = True
        return records

    def _explained(self, error: Exception) -> UnbubbleError:
        uri, user, name = self.connection.uri, self.connection.user, self.connection.database
        code = getattr(error, "code", None) or ""
        if _too_large(error):
            return OutOfDatabaseMemory(
                "Neo4j has too little memory for even the smallest step. Raise "
                "db.memory.transaction.max or the heap."
            )
        if isinstance(error, AuthError) or "AuthenticationRateLimit" in code:
            text = f"Neo4j refused the password of user {user!r}. Check NEO4J_PASSWORD and `user`."
        elif "DatabaseNotFound" in code:
            text = f"The server at {uri} has no database {name!r}. Correct `database`."
        elif ".Security." in code or "ReadOnly" in code:
            text = f"Neo4j does not let user {user!r} do this ({code}). See docs/operations.md."
        elif isinstance(error, Neo4jError):
            cause = (error.message or code).splitlines()[0]
            text = f"Neo4j failed a statement: {cause} Check its log, and that it is 5.26 or later."
        else:
            text = (
                f"Cannot reach Neo4j at {uri}. Check that it is running, and the host, port and "
                "scheme in `uri` (neo4j+s:// for TLS)."
            )
        return UnbubbleError(text)


def _open(connection: Connection) -> neo4j.Driver:
    # The driver logs each failed attempt itself, and the error that we raise says it better.
    logging.getLogger("neo4j").addHandler(logging.NullHandler())
    auth = (connection.user, connection.password())
    try:
        # The driver would take Neo4j Browser's address, for an API that we do not use.
        if connection.uri.lower().startswith("http"):
            raise ValueError
        return neo4j.GraphDatabase.driver(
            connection.uri,
            auth=auth,
            connection_timeout=10,
            connection_acquisition_timeout=CONNECT_SECONDS,
            liveness_check_timeout=IDLE_SECONDS,
            telemetry_disabled=True,
        )
    except (ConfigurationError, ValueError):
        raise UnbubbleError(
            f"{connection.uri!r} is not a Bolt address. Write `uri` like neo4j://localhost:7687."
        ) from None


def _too_large(error: BaseException) -> bool:
    code = getattr(error, "code", None) or ""
    return "OutOfMemory" in code or "MemoryLimit" in code


def _passing(error: BaseException) -> bool:
    if not isinstance(error, Neo4jError | DriverError) or _too_large(error):
        return False
    code = getattr(error, "code", None) or ""
    # A shutdown ends transactions with a code that the driver takes for final.
    stopped = code.endswith((".Terminated", ".LockClientStopped"))
    # Testing a connection that a firewall has dropped in silence uses up the time for getting one.
    dropped = isinstance(error, ConnectionAcquisitionTimeoutError)
    return error.is_retryable() or stopped or dropped or code in _RACES
