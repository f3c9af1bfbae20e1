"""Keep the stored inferences of a job in step with what people and the settings allow.

Each goes in three properties of its own on the person, never over the declared one:
`unbubble.JOB.ATTRIBUTE.value`, `.probability` and `.run`.
"""

import numpy as np

from unbubble.attribute import Attribute
from unbubble.config import Job
from unbubble.connector.batches import Batches
from unbubble.connector.lease import Lease
from unbubble.connector.publisher import cypher_values, sweep
from unbubble.cypher import quoted, statement
from unbubble.graph import Graph
from unbubble.validation import is_spliceable

_PEOPLE_PER_BATCH = 5_000


def forget_inferences(lease: Lease, allowed: list[str]) -> int:
    """Remove the inferences of other attributes, and of anyone who has declared or declined."""
    prefix, suffix = f"unbubble.{lease.job}.", ".run"
    removed = 0
    for name in lease.database.read(statement("names"))[0]["properties"]:
        if name.startswith(prefix) and name.endswith(suffix) and is_spliceable(name):
            attribute = name.removeprefix(prefix).removesuffix(suffix)
            stated = f"a.{quoted(attribute)} IS NOT NULL"
            removed += _remove(lease, attribute, stated if attribute in allowed else "true")
    return removed


def store_inferences(lease: Lease, job: Job, graph: Graph) -> int:
    """Write this run's inferences, and remove those that it did not make again."""
    stored = 0
    for attribute in graph.protected:
        stored += _write(lease, job, graph.keys, attribute)
        _remove(lease, attribute.name, f"a.{_names(lease, attribute.name)['stamp']} <> $run")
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
    names = _names(lease, attribute.name)
    text = statement("inferred_write", job, attribute=quoted(attribute.name), **names)

    def write(rows: slice) -> int:
        return lease.write(
            text,
            people=keys[people[rows]].tolist(),
            values=values[rows].tolist(),
            probabilities=cypher_values(chances[rows]),
        )

    return sum(Batches(_PEOPLE_PER_BATCH).over(len(people), write))


def _remove(lease: Lease, attribute: str, unwanted: str) -> int:
    places = {"unwanted": unwanted, **_names(lease, attribute)}
    find, remove = (statement(f"inferred_{verb}", None, **places) for verb in ("holders", "remove"))
    return sweep(lease, find, remove)


def _names(lease: Lease, attribute: str) -> dict[str, str]:
    parts = {"value": "value", "probability": "probability", "stamp": "run"}
    return {
        place: quoted(f"unbubble.{lease.job}.{attribute}.{end}") for place, end in parts.items()
    }
