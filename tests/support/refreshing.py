"""An application that asks for refreshes, and a scheduler's part in serving them."""

from collections import Counter
from threading import Event

from tests.support.operating import database_of
from unbubble.cypher.pack import find_query
from unbubble.jobs.nightly.refresher import Refresher
from unbubble.settings.config import load_config

PENDING = "MATCH (request:UnbubblePending) RETURN count(*)"


def job_of(neo):
    return load_config(neo.folder / "config.toml").jobs["friends"]


def ask(neo, *keys):
    text = find_query("refresh").fitted(job_of(neo), "")
    for key in keys:
        assert neo.query(text, job="friends", id=key)


def refresher(neo):
    """Return one that serves only when told to."""
    return Refresher(database_of(neo), "friends", job_of(neo), Event())


def serve(server):
    """Serve all that is due, and return how many requests that was."""
    return sum(iter(server.serve, 0))


def sign_up(neo, key, friends=(), **properties):
    neo.query(
        "CREATE (a:Person {id: $id}) SET a += $properties WITH a UNWIND $friends AS friend "
        "MATCH (b:Person {id: friend}) CREATE (a)-[:KNOWS]->(b)",
        id=key,
        friends=list(friends),
        properties=properties,
    )


def link(neo, a, b):
    neo.query("MATCH (a:Person {id: $a}), (b:Person {id: $b}) CREATE (a)-[:KNOWS]->(b)", a=a, b=b)


def targets(rows):
    return [row["target"] for row in rows]


def most_exposure(lists):
    return max(Counter(target for rows in lists.values() for target in targets(rows)).values())
