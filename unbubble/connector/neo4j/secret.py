"""The secret that fixes randomised response.

A database has one, for all its jobs: two draws for the same people could be averaged.
"""

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.cypher import statement


def read_secret(database: Database) -> str | None:
    return database.value(statement("secret/read"))


def ensure_secret(lease: Lease) -> None:
    if read_secret(lease.database) is None:
        lease.write(statement("secret/create"))


def drop_secret(database: Database) -> None:
    database.write(statement("secret/drop"))
