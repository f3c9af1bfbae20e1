"""Try the operator's own Cypher, each expression alone and in a transaction that cannot write."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from unbubble.connector.neo4j.catalog import Names
from unbubble.connector.neo4j.database import Database, StatementFault
from unbubble.cypher import quoted, statement
from unbubble.cypher.variables import bound, names_in
from unbubble.errors import UnbubbleError, near_match
from unbubble.settings.config import Job

SLOW_SECONDS = 0.001
"""An evaluation that takes longer is reported. A run makes one for each suggestion, and more."""
# A shorter trial may be mostly the wait for the server.
_TELLING_SECONDS = 0.5
_SAMPLES, _ALL = (10, 100, 1000), 2**62


class ExpressionError(UnbubbleError):
    """An entry of `computed` or `where` cannot be used."""


class _Trial(NamedTuple):
    setting: str
    expression: str
    variable: str
    text: str

    def run(self, database: Database, most: int) -> int:
        """Return how many times the expression was evaluated."""
        try:
            tried, valued = database.read(self.text, most=most)[0]
        except StatementFault as fault:
            raise ExpressionError(
                f"{self.setting} fails: {fault.cause}. Write one Cypher expression of "
                f"`{self.variable}` that only reads, and that suits every value."
            ) from None
        if self.variable == "r" and valued < tried:
            raise ExpressionError(
                f"{self.setting} is not always true, false or null. Write a condition, such as "
                "r.status = 'accepted'."
            )
        return tried


def check_expressions(database: Database, job: Job, names: Names) -> list[str]:
    """Raise at the first that fails. Warn of any that is slow, or reads a name that is not used."""
    warnings = []
    for trial in _trials(job):
        # This plans the statement, so that the rest time only its work.
        trial.run(database, 0)
        warnings += [*_slowness(database, trial), *_unknown_names(trial, names)]
    return warnings


def try_expressions(database: Database, job: Job, most: int = _SAMPLES[0]) -> None:
    for trial in _trials(job):
        trial.run(database, most)


def are_sound(database: Database, job: Job) -> bool:
    """Tell whether the expressions may go into a statement that writes, with no preflight."""
    try:
        try_expressions(database, job)
    except ExpressionError:
        return False
    return True


@contextmanager
def naming_the_expression(database: Database, job: Job) -> Iterator[None]:
    """If a statement fails on a value that the samples missed, find which expression did."""
    try:
        yield
    except StatementFault:
        try_expressions(database, job, _ALL)
        raise


def _trials(job: Job) -> Iterator[_Trial]:
    for name, expression in job.computed.items():
        text = statement("preflight/try_computed", job, expression=bound(expression, "p", "p"))
        yield _Trial(f"`computed.{name}`", expression, "p", text)
    for name, expression in job.where.items():
        test = bound(expression, "r", "r")
        text = statement("preflight/try_where", job, type=quoted(name), expression=test)
        yield _Trial(f"`where.{name}`", expression, "r", text)


def _slowness(database: Database, trial: _Trial) -> Iterator[str]:
    for most in _SAMPLES:
        started = time.monotonic()
        tried = trial.run(database, most)
        seconds = time.monotonic() - started
        if tried and seconds > max(_TELLING_SECONDS, tried * SLOW_SECONDS):
            yield (
                f"{trial.setting} is slow: about {seconds / tried * 1000:,.0f} ms each time, and "
                "a run needs it for everything that it reads and writes. Simplify it, or store "
                "its result as a property."
            )
            return


def _unknown_names(trial: _Trial, names: Names) -> Iterator[str]:
    """Cypher takes a misspelt name for null or for no match, which could switch a rule off."""
    known = {"property": names.properties, "type": names.types, "label": names.labels}
    unknown = {
        (kind, name)
        for kind, name, (start, _) in names_in(trial.expression)
        if kind in known
        and name not in known[kind]
        # Other things than nodes have properties too, such as a date's year.
        and (kind != "property" or re.search(rf"\b{trial.variable}\.$", trial.expression[:start]))
    }
    for kind, name in sorted(unknown):
        yield (
            f"{trial.setting} reads the {kind} {name!r}, which the database does not have. "
            + near_match(name, known[kind])
        )
