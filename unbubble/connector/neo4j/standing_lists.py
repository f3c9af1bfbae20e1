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
    """Yield the suggested pairs among `keys`, by position, and their ranks, a page at a time."""
    people = keys.tolist()
    position = {key: at for at, key in enumerate(people)}
    text = statement("lists/read", job)

    def read(rows: slice) -> tuple[Edges, np.ndarray]:
        places, ends, ranks = database.read(text, job=name, people=people[rows])[0]
        targets = np.fromiter(map(position.get, ends, repeat(-1)), np.int32, len(ends))
        pairs, inside = Edges(np.array(places, np.int32) + rows.start, targets), targets >= 0
        return pairs.take(inside), np.array(ranks, np.int32)[inside]

    return Batches(SUGGESTIONS_PER_PAGE // job.top_k).over(len(people), read, at_once=2)
