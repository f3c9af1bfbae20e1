"""Run a statement of the query pack for a job."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain, islice
from typing import Any

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.runs import native
from unbubble.cypher import statement
from unbubble.cypher.pack import Query
from unbubble.errors import UnbubbleError, near_match
from unbubble.settings.config import Job

_PEOPLE = ("id", "other")


def fit(query: Query, job: Job, attribute: str | None) -> str:
    """Return the statement with the job's names, for an attribute or else the job's first."""
    if not query.is_about_groups:
        return query.fitted(job, "")
    if not job.protected:
        raise UnbubbleError(
            "This query is about groups, and the job protects nothing. Set `protected`."
        )
    attribute = attribute or job.protected[0]
    if attribute not in job.protected:
        raise UnbubbleError(
            f"The job does not protect {attribute!r}. {near_match(attribute, job.protected)}"
        )
    if attribute in job.numeric:
        raise UnbubbleError(
            f"{attribute!r} is numeric, and this query is about groups. Use `unbubble audit`."
        )
    return query.fitted(job, attribute)


def ask(
    database: Database, name: str, job: Job, query: Query, given: Mapping[str, Any]
) -> list[dict[str, Any]]:
    """Return the rows. `given` has the query's own parameters, with people's keys as text."""
    text = fit(query, job, given.get("attribute"))
    values = {**given, "job": name, "declined": job.declined}
    parameters = {parameter: values.get(parameter) for parameter in query.parameters}
    for parameter, value in parameters.items():
        if value is None:
            raise UnbubbleError(f"The query {query.name} needs a value. Pass --{parameter}.")
        if parameter in _PEOPLE:
            if not (keys := find_keys(database, job, [value])):
                raise UnbubbleError(f"No {job.label} has {job.key} = {value!r}. Check the key.")
            parameters[parameter] = keys[0]
        elif parameter == "others":
            # People may have left since they were shown.
            parameters[parameter] = find_keys(database, job, value)
    run = database.write if query.writes else database.read
    return list(map(native, run(text, **parameters)))


def find_keys(database: Database, job: Job, texts: Iterable[str]) -> list[int | str]:
    """Return the key that each text stands for, leaving out those that nobody has."""
    readings = list(map(readings_of, texts))
    asked = list(chain.from_iterable(readings))
    held = set(database.value(statement("catalog/find_key", job), keys=asked))
    return [key for keys in readings for key in islice(filter(held.__contains__, keys), 1)]


def readings_of(text: str) -> list[int | str]:
    """Return the integer that a text spells, if any, before the text itself."""
    keys: list[int | str] = [text]
    if re.fullmatch(r"0|-?[1-9][0-9]{0,18}", text) and -(2**63) <= int(text) < 2**63:
        keys.insert(0, int(text))
    # Quotes pick out the string "42" where the integer 42 is a key too.
    if len(text) > 1 and text[0] == text[-1] == '"':
        keys.append(text[1:-1])
    return keys
