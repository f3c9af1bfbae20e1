"""The one way to Neo4j: statements with parameters, retried, with faults put in users' words."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Self

import neo4j
from neo4j.exceptions import (
    AuthError,
    ConfigurationError,
    ConnectionAcquisitionTimeoutError,
    DriverError,
    Neo4jError,
)
from tenacity import RetryCallState, Retrying, wait_random_exponential

from unbubble.connector.neo4j.diagnosis import diagnose
from unbubble.connector.neo4j.watchdog import Watchdog
from unbubble.errors import UnbubbleError
from unbubble.runtime.progress import log
from unbubble.settings.config import Connection

PATIENCE_SECONDS = 180
STATEMENT_SECONDS = LOCKED_SECONDS = 1800
# How long a full memory pool is waited for, before the step is made smaller.
POOL_SECONDS = 3
# A connection that has been idle this long is tested before use, and has this long to answer.
IDLE_SECONDS, CONNECT_SECONDS = 5, 15
# The application deleted something that a statement had just found.
_RACES = ("Neo.ClientError.Statement.EntityNotFound",)
_STALE_BOOKMARK = (".BookmarkTimeout", ".InvalidBookmark", ".InvalidBookmarkMixture")
_PLACE = re.compile(r" ?\(line \d+, column \d+ \(offset: \d+\)\)")
_WITHOUT_DATA = (".ParameterMissing", ".AccessMode")
_handled: ContextVar[tuple[type[UnbubbleError], ...]] = ContextVar("handled", default=())


class OutOfDatabaseMemory(UnbubbleError):
    """A transaction did not fit in the server's memory."""


class StatementFault(UnbubbleError):
    """A statement is wrong, in itself or for some value, as an operator's expression may be."""

    def __init__(self, cause: str) -> None:
        super().__init__(
            f"Neo4j failed a statement: {cause}. Run `unbubble check`, and see that the server is "
            "5.26 or later."
        )
        self.cause = cause


class Locked(UnbubbleError):
    """A write gave way to a transaction of the application, and changed nothing."""

    def __init__(self) -> None:
        super().__init__(
            f"Another transaction has kept data locked for {LOCKED_SECONDS / 60:.0f} minutes. "
            "Find it with SHOW TRANSACTIONS, end it, and run again."
        )


@contextmanager
def handling(fault: type[UnbubbleError]) -> Iterator[None]:
    """Have statements raise a fault that the caller can work round, and not wait it out."""
    token = _handled.set((*_handled.get(), fault))
    try:
        yield
    finally:
        _handled.reset(token)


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
        def out_of_patience(state: RetryCallState) -> bool:
            error = state.outcome.exception() if state.outcome else None
            return (state.seconds_since_start or 0) >= self._patience(error)

        retrying = Retrying(
            stop=out_of_patience,
            wait=wait_random_exponential(0.05, max=3),
            before_sleep=lambda state: log.log(
                logging.WARNING if state.attempt_number == 8 else logging.DEBUG,
                "Neo4j is busy or away; trying again.",
            ),
            reraise=True,
        )
        try:
            return retrying(self._attempt, mode, text, parameters)
        except (Neo4jError, DriverError, ValueError) as error:
            raise self._explained(error) from None

    def _patience(self, error: BaseException | None) -> float:
        """Return for how many seconds a statement that fails in this way is tried again."""
        if isinstance(error, Locked):
            return 0 if Locked in _handled.get() else LOCKED_SECONDS
        if _pool_is_full(error):
            return POOL_SECONDS if OutOfDatabaseMemory in _handled.get() else PATIENCE_SECONDS
        # A server that never answered is misconfigured; one that stops answering may be restarting.
        return PATIENCE_SECONDS if self._reached and _transient(error) else 0

    def _attempt(self, mode: str, text: str, parameters: dict[str, object]) -> list[neo4j.Record]:
        run = self._watched if mode == neo4j.WRITE_ACCESS else self._run
        try:
            return run(mode, text, parameters)
        except Neo4jError as error:
            if not _code(error).endswith(_STALE_BOOKMARK):
                raise
        self._replace_bookmarks()
        return run(mode, text, parameters)

    def _watched(self, mode: str, text: str, parameters: dict[str, object]) -> list[neo4j.Record]:
        with Watchdog(self._aside) as watchdog:
            try:
                return self._run(mode, text, parameters, statement=watchdog.tag)
            except Neo4jError as error:
                if watchdog.gave_way or _code(error).endswith(".LockAcquisitionTimeout"):
                    raise Locked from None
                raise

    def _run(
        self, mode: str, text: str, parameters: dict[str, object], **tags: str
    ) -> list[neo4j.Record]:
        # An auto-commit statement never waits for this process, so a stalled run holds no locks.
        with self._session(mode, self._driver.execute_query_bookmark_manager) as session:
            query = neo4j.Query(text, {"app": "unbubble", **tags}, STATEMENT_SECONDS)
            records = list(session.run(query, parameters))
        self._reached = True
        return records

    def _aside(self, text: str, parameters: dict[str, object]) -> list[neo4j.Record]:
        """Run a statement once, on the server that takes the writes."""
        with self._session(neo4j.WRITE_ACCESS) as session:
            return list(session.run(text, parameters))

    def _replace_bookmarks(self) -> None:
        """Go on from where the writer stands. A restored database never reaches an old bookmark."""
        log.warning("Neo4j is behind what it has already confirmed, as after a restore; going on.")
        bookmarks = self._driver.execute_query_bookmark_manager
        stale = bookmarks.get_bookmarks()
        with self._session(neo4j.WRITE_ACCESS) as session:
            session.run("RETURN 1").consume()
            bookmarks.update_bookmarks(stale, session.last_bookmarks().raw_values)

    def _session(
        self, mode: str, bookmarks: neo4j.api.BookmarkManager | None = None
    ) -> neo4j.Session:
        return self._driver.session(
            database=self.connection.database,
            default_access_mode=mode,
            bookmark_manager=bookmarks,
            notifications_min_severity="OFF",
            fetch_size=-1,
        )

    def _explained(self, error: Exception) -> UnbubbleError:
        uri, user, name = self.connection.uri, self.connection.user, self.connection.database
        code = _code(error)
        if _pool_is_full(error):
            return OutOfDatabaseMemory(
                "The memory that Neo4j's transactions share stayed full. Run at a quieter time, or "
                "raise dbms.memory.transaction.total.max and the heap."
            )
        if _too_large(error):
            return OutOfDatabaseMemory(
                "Neo4j has too little memory for even the smallest step. Raise "
                "db.memory.transaction.max or the heap."
            )
        if isinstance(error, Neo4jError) and ".ClientError.Statement." in code:
            message = (error.message or code).splitlines()[0]
            # What is found before any data is read comes with its place. The rest may quote data.
            harmless = _PLACE.search(message) or code.endswith(_WITHOUT_DATA)
            hidden = (
                f"{code.rpartition('.')[2]} on some value (not shown, as it may be someone's own)"
            )
            return StatementFault(_PLACE.sub("", message).rstrip(". ") if harmless else hidden)
        if isinstance(error, AuthError) or "AuthenticationRateLimit" in code:
            text = f"Neo4j refused the password of user {user!r}. Check NEO4J_PASSWORD and `user`."
        elif "DatabaseNotFound" in code:
            text = f"The server at {uri} has no database {name!r}. Correct `database`."
        elif ".Security." in code or "ReadOnly" in code:
            text = f"Neo4j does not let user {user!r} do this ({code}). See docs/deployment.md."
        elif isinstance(error, Neo4jError):
            cause = (error.message or code).splitlines()[0]
            text = f"Neo4j failed a statement: {cause} Check its log, and that it is 5.26 or later."
        elif not self._owned:
            cause = str(error).replace("\n", " ").rstrip(".")
            text = f"Cannot reach Neo4j through the given driver: {cause}. Check its address."
        else:
            text = diagnose(uri)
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


def _code(error: BaseException | None) -> str:
    return getattr(error, "code", None) or ""


def _too_large(error: BaseException | None) -> bool:
    return "OutOfMemory" in _code(error) or "MemoryLimit" in _code(error)


def _pool_is_full(error: BaseException | None) -> bool:
    # One transaction's own limit can have the same code, and no wait helps with that.
    return "MemoryPoolOutOfMemory" in _code(error) and "transaction.max" not in str(error)


def _transient(error: BaseException | None) -> bool:
    if not isinstance(error, Neo4jError | DriverError) or _too_large(error):
        return False
    code = _code(error)
    # A shutdown ends transactions with a code that the driver takes for final.
    stopped = code.endswith((".Terminated", ".LockClientStopped"))
    # Testing a connection that a firewall has dropped in silence uses up the time for getting one.
    dropped = isinstance(error, ConnectionAcquisitionTimeoutError)
    return error.is_retryable() or stopped or dropped or code in _RACES
