"""Read the lists that a job has standing in the database."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from unbubble.connector.neo4j.batches import Batches
from unbubble.connector.neo4j.database import Database
from unbubble.cypher import statement
from unbubble.graph import Edges
from unbubble.settings.config import Job

SUGGESTIONS_PER_PAGE = 100_000


def read_standing_lists(
    database: Database, name: str, job: Job, keys: np.ndarray
) -> Iterator[tuple[Edges, np.ndarray]]:
    """Yield the suggested pairs among `keys`, with their scores as weights, and their ranks."""
    people = keys.tolist()
    position = {key: at for at, key in enumerate(people)}
    text = statement("lists/read", job)

    def read(rows: slice) -> tuple[Edges, np.ndarray]:
        places, ends, ranks, scores = database.read(text, job=name, people=people[rows])[0]
        targets = np.fromiter(map(position.get, ends, repeat(-1)), np.int32, len(ends))
        pairs = Edges(np.array(places, np.int32) + rows.start, targets, np.array(scores, float))
        inside = targets >= 0
        return pairs.take(inside), np.array(ranks, np.int32)[inside]

    return Batches(SUGGESTIONS_PER_PAGE // job.top_k).over(len(people), read, at_once=2)
