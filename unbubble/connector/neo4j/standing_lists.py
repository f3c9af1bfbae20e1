"""Read the lists that a job has standing in the database."""

import sys
from collections.abc import Iterable
from itertools import repeat
from typing import Any

import numpy as np

from unbubble.algorithms.lists.standing import Standing
from unbubble.connector.neo4j.batches import Batches
from unbubble.connector.neo4j.database import Database
from unbubble.cypher import quoted, statement
from unbubble.graph import Edges
from unbubble.settings.config import Job

SUGGESTIONS_PER_PAGE = 100_000
_TEXTS = ("reason", "reason_code")


def read_standing_lists(
    database: Database, name: str, job: Job, keys: np.ndarray, besides: Iterable[str] = ()
) -> Standing:
    """Return the lists of these people, with their ranks, scores and any other properties."""
    people, names = keys.tolist(), list(dict.fromkeys(["rank", "score", *besides]))
    position = {key: at for at, key in enumerate(people)}
    fields = (
        f"collect(coalesce(s.{quoted(name)}, {'$empty' if name in _TEXTS else '$nan'})) AS c{at}"
        for at, name in enumerate(names)
    )
    text = statement("lists/read", job, columns=", ".join(fields))

    def read(rows: slice) -> list[np.ndarray]:
        (row,) = database.read(text, job=name, people=people[rows], empty="", nan=np.nan)
        places, ends, *columns = row
        if not set(map(type, ends)) <= {int, str}:
            ends = [key if type(key) in (int, str) else None for key in ends]
        sources = np.array(places, np.int32) + rows.start
        targets = np.fromiter(map(position.get, ends, repeat(-1)), np.int32, len(ends))
        arrays = list(map(_array, names, columns))
        order = np.lexsort((arrays[0], sources))
        return [array[order] for array in (sources, targets, *arrays)]

    pages = Batches(SUGGESTIONS_PER_PAGE // job.top_k).over(len(people), read, at_once=2)
    sources, targets, *arrays = map(np.concatenate, zip(*pages, strict=True))
    inside = (targets >= 0) & (arrays[0] >= 1)
    columns = {name: array[inside] for name, array in zip(names, arrays, strict=True)}
    ranks = columns["rank"] = columns["rank"].astype(np.int32)
    scores = np.where(np.isnan(columns["score"]), 1 / ranks, columns["score"])
    gone = np.bincount(sources[~inside], minlength=len(keys))
    return Standing(Edges(sources[inside], targets[inside], scores), columns, gone)


def count_suggestions(database: Database) -> int:
    """Count those of all jobs, which takes no scan."""
    return database.value(statement("ownership/count_suggestions"))


def _array(name: str, values: list[Any]) -> np.ndarray:
    if name in _TEXTS:
        # There are few distinct texts, and each is to be held once.
        return np.array(list(map(sys.intern, values)), object)
    return np.array(values, float)
