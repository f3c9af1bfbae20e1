"""Check a job against its database, before anything is written."""

import re
from dataclasses import dataclass, field

from unbubble.connector.builder import Schema
from unbubble.connector.neo4j import catalog
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.link_values import link_numbers, link_value
from unbubble.connector.neo4j.preflight.expressions import check_expressions, naming_the_expression
from unbubble.connector.neo4j.preflight.link_types import (
    check_memberships,
    check_types,
    require_links,
)
from unbubble.cypher import any_of, quoted, statement
from unbubble.cypher.expressions import value
from unbubble.errors import UnbubbleError, near_match
from unbubble.graph.attribute import Attribute, Value, spelling
from unbubble.graph.attribute.values import NO_VALUE
from unbubble.settings.config import Job

_REFUSAL = re.compile(
    r"(prefer|rather|choose|wish|want).*not|(not|n't|no) (wish|want|say|answer|stat|disclos|specif|"
    r"given|respon)|declin|refus|undisclos|unspecif|withh[eo]ld|^(private|unknown|n/a|\?+|-+)$"
)


@dataclass(frozen=True)
class Census:
    people: int
    links: int
    """An upper bound: all that leave these people, before repeats collapse."""
    warnings: list[str]
    refusals: dict[str, dict[str, int]] = field(repr=False)
    """For an attribute, its values that read as refusals but are not listed, and their holders."""


def preflight(database: Database, job: Job) -> Census:
    """Raise the first fault that would stop the job; otherwise say what it would read."""
    names = catalog.names_in(database)
    require_label(job.label, names.labels)
    warnings = [
        *check_types(database, job, names.types),
        *check_memberships(database, job, names.types),
        *check_expressions(database, job, names),
    ]
    with naming_the_expression(database, job):
        people, links = _check_people(database, job)
        _check_key(database, job)
        require_links(database, job)
    for name, dates in ((job.weight, False), (job.time, True)):
        if name:
            _check_link_property(database, job, name, dates, names.properties)
    return Census(people, links, warnings, _check_attributes(database, job))


def require_label(label: str, labels: list[str]) -> None:
    if label not in labels:
        raise UnbubbleError(f"No node has the label {label!r}. {near_match(label, labels)}")


def refusals(values: list[Value], declined: list[Value]) -> list[str]:
    """Return the values that read as "prefer not to say", and are not yet listed as declined.

    >>> refusals(["female", "Prefer not to say", "not_stated", "N/A", "non-binary"], ["n/a"])
    ['Prefer not to say', 'not_stated']
    """
    listed = set(map(spelling, declined))
    texts = (value for value in values if isinstance(value, str) and spelling(value) not in listed)
    return sorted(text for text in texts if _REFUSAL.search(spelling(text).replace("_", " ")))


def _check_attributes(database: Database, job: Job) -> dict[str, dict[str, int]]:
    """Refuse what some of the values show to be wrong, and return the unlisted refusals."""
    unlisted = {}
    for name in dict.fromkeys([*job.protected, *job.numeric]):
        values = catalog.distinct_values(database, job, name)
        numeric = name in job.numeric
        attribute = Attribute.from_values(name, values, numeric=numeric, declined=job.declined)
        if name in job.protected:
            attribute.require_variety()
            if found := refusals(values, [*job.declined, *NO_VALUE]):
                unlisted[name] = catalog.holders(database, job, name, found)
    return unlisted


def _check_people(database: Database, job: Job) -> tuple[int, int]:
    names = Schema.of(job).person_columns
    counts = ", ".join(f"count({value(job, name, 'a')})" for name in names)
    census = statement("preflight/census", job, counts=counts)
    people, keyed, well_keyed, links, having = database.read(census)[0]
    empty = [
        name for name, count in zip([job.key, *names], [keyed, *having], strict=True) if not count
    ]
    if empty:
        known = catalog.node_properties(database, job.label)
        for name in [*job.filter, *empty]:
            if name not in known and name not in job.computed:
                raise UnbubbleError(
                    f"No {job.label} has the property {name!r}. "
                    + near_match(name, [*known, *job.computed])
                )
    if not people:
        raise UnbubbleError(f"No {job.label} passes `filter`. Loosen it.")
    if void := [name for name in empty if name in job.computed]:
        raise UnbubbleError(f"`computed.{void[0]}` is null for everyone. Check the names in it.")
    if keyed < people:
        raise UnbubbleError(
            f"{people - keyed:,} {job.label} nodes have no {job.key!r}. Give each a key, or leave "
            "them out with `filter`."
        )
    if well_keyed < people:
        raise UnbubbleError(
            f"{people - well_keyed:,} values of {job.label}.{job.key} are neither strings nor "
            "integers. Convert them, or name another `key`."
        )
    return people, links


def _check_link_property(
    database: Database, job: Job, name: str, dates: bool, known: list[str]
) -> None:
    # Signals may have weights or times where links have none.
    types = any_of([*job.relationships, *job.signals, *job.memberships])
    text = statement(
        "preflight/link_sample",
        job,
        links=types,
        property=quoted(name),
        value=link_value(name, dates=dates),
    )
    if not (sample := database.value(text)):
        remedy = near_match(name, set(known) - {name})
        raise UnbubbleError(f"No link has the property {name!r}. {remedy}")
    link_numbers(sample, name, dates=dates)


def _check_key(database: Database, job: Job) -> None:
    index = catalog.indexed(database, job.label).get(job.key)
    if index is None or not index["isUnique"]:
        repeated = database.value(statement("preflight/repeated_key", job))
        if repeated is not None:
            raise UnbubbleError(
                f"More than one {job.label} has {job.key} = {repeated!r}: the key has duplicates. "
                "Merge those nodes, or name a unique `key`."
            )
    if index is None:
        raise UnbubbleError(
            f"{job.label}.{job.key} has no index. Run: CREATE CONSTRAINT "
            f"FOR (p:{quoted(job.label)}) REQUIRE p.{quoted(job.key)} IS UNIQUE"
        )
    if index["state"] != "ONLINE":
        raise UnbubbleError(
            f"The index on {job.label}.{job.key} is {index['state']}. Wait for it, or rebuild it."
        )
