"""Remember which links suggestions caused, as hashes on a node of the job's own."""

import numpy as np

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.cypher import statement

# 32 MB. Older links than these lie before the windows that a graph of that size learns from.
MOST_REMEMBERED = 4_000_000


def read_prompted(database: Database) -> np.ndarray:
    """Return the hashes that all jobs have stored, each job's from the oldest to the newest."""
    return np.frombuffer(b"".join(database.value(statement("runs/prompted_read"))), "<f8")


def write_prompted(lease: Lease, hashes: np.ndarray) -> None:
    newest = hashes[np.sort(np.unique(hashes, return_index=True)[1])][-MOST_REMEMBERED:]
    lease.write(statement("runs/prompted_write"), links=newest.astype("<f8").tobytes())
