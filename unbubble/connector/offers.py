"""Read the lists that a job has standing in the database."""

from collections.abc import Iterator
from itertools import repeat
from typing import Any

import numpy as np

from unbubble.config import Job
from unbubble.connector.database import Batches, Database
from unbubble.cypher import statement
from unbubble.graph import Edges
from unbubble.progress import advance

SUGGESTIONS_PER_PAGE = 100_000


def read_offers(
    database: Database, name: str, job: Job, keys: np.ndarray
) -> Iterator[tuple[Edges, np.ndarray]]:
    """Yield the suggested pairs among `keys`, by position, and their ranks, a page at a time."""
    people = keys.tolist()
    position = {key: at for at, key in enumerate(people)}
    text = statement("read_lists", job)

    def read(size: int) -> Any:
        return database.read(text, job=name, people=people[done : done + size])[0]

    batches, done = Batches[Any](SUGGESTIONS_PER_PAGE // job.top_k), 0
    while done < len(people):
        places, ends, ranks = batches.run(read)
        targets = np.fromiter(map(position.get, ends, repeat(-1)), np.int32, len(ends))
        pairs, inside = Edges(np.array(places, np.int32) + done, targets), targets >= 0
        yield pairs.take(inside), np.array(ranks, np.int32)[inside]
        done += batches.size
        advance(done, len(people))
