"""Keep the stored inferences of a job in step with what people and the settings allow.

Each goes in three properties of its own on the person, never over the declared one:
`unbubble.JOB.ATTRIBUTE.value`, `.probability` and `.run`.
"""

import re
from collections import defaultdict
from collections.abc import Callable

import numpy as np

from unbubble.connector.neo4j.batches import Batches
from unbubble.connector.neo4j.catalog import names_in
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.preflight.expressions import are_sound
from unbubble.connector.neo4j.publisher import cypher_values, sweep
from unbubble.cypher import quoted, statement
from unbubble.cypher.expressions import value
from unbubble.graph import Graph
from unbubble.graph.attribute import Attribute
from unbubble.settings.config import Job

_PEOPLE_PER_BATCH = 5_000
_STAMP = re.compile(r"unbubble\.(?P<job>[^.]+)\.(?P<attribute>.+)\.run")


def forget_inferences(lease: Lease, job: Job | None) -> int:
    """Remove inferences, except those of a job's attributes on people who have stated nothing."""
    removed = 0
    for name in _ever_stored(lease.database)[lease.job]:
        unwanted = "true"
        if (
            job
            and name in job.protected
            and (name not in job.computed or are_sound(lease.database, job))
        ):
            unwanted = f"{value(job, name, 'a')} IS NOT NULL"
        removed += _remove(lease, name, unwanted)
    return removed


def forget_outsiders(lease: Lease, inside: str) -> None:
    """Remove the inferences of everyone, `a`, who fails a condition."""
    for attribute in _ever_stored(lease.database)[lease.job]:
        _remove(lease, attribute, f"NOT {inside}")


def inferring_jobs(database: Database, wanted: Callable[[str], bool]) -> list[str]:
    """Return those of the wanted jobs that have an inference on someone."""

    def held(job: str, attribute: str) -> bool:
        text = statement("inferred/holders", unwanted="true", **stored_names(job, attribute))
        return bool(database.value(text, most=1))

    return [
        job
        for job, attributes in _ever_stored(database).items()
        if wanted(job) and any(held(job, attribute) for attribute in attributes)
    ]


def _ever_stored(database: Database) -> dict[str, list[str]]:
    """Return the attributes that each job has inferred at any time."""
    attributes = defaultdict(list)
    for name in names_in(database).properties:
        if found := _STAMP.fullmatch(name):
            attributes[found["job"]].append(found["attribute"])
    return attributes


def store_inferences(lease: Lease, job: Job, graph: Graph) -> int:
    """Write this run's inferences, and remove those that it did not make again."""
    stored = 0
    for attribute in graph.protected:
        stored += _write(lease, job, graph.keys, attribute)
        stamp = stored_names(lease.job, attribute.name)["stamp"]
        _remove(lease, attribute.name, f"a.{stamp} <> $run")
    return stored


def _write(lease: Lease, job: Job, keys: np.ndarray, attribute: Attribute) -> int:
    if attribute.inferred is None:
        return 0
    people = np.flatnonzero(attribute.placed & ~attribute.known & ~attribute.declined)
    guesses = attribute.inferred[people].astype(np.float64)
    if attribute.numeric:
        values, chances = guesses, np.full(len(people), np.nan)
    else:
        values, chances = np.array(attribute.groups, object)[guesses.argmax(1)], guesses.max(1)
    names = stored_names(lease.job, attribute.name)
    text = statement("inferred/write", job, declared=value(job, attribute.name, "a"), **names)

    def write(rows: slice) -> int:
        return lease.write(
            text,
            people=keys[people[rows]].tolist(),
            blanks=list(attribute.blanks),
            values=values[rows].tolist(),
            probabilities=cypher_values(chances[rows]),
        )

    return sum(Batches(_PEOPLE_PER_BATCH).over(len(people), write))


def _remove(lease: Lease, attribute: str, unwanted: str) -> int:
    places = {"unwanted": unwanted, **stored_names(lease.job, attribute)}
    find, remove = (statement(f"inferred/{verb}", None, **places) for verb in ("holders", "remove"))
    return sweep(lease, find, remove)


def stored_names(job: str, attribute: str) -> dict[str, str]:
    parts = {"value": "value", "probability": "probability", "stamp": "run"}
    return {place: quoted(f"unbubble.{job}.{attribute}.{end}") for place, end in parts.items()}
