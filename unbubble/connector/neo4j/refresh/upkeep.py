"""What a run stores for refreshes, and what it takes over from them."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np

from unbubble.connector.neo4j.batches import Batches
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.cypher import statement
from unbubble.graph import Edges, Graph
from unbubble.settings.config import Job

_NODES_PER_BATCH, _LISTS_PER_BATCH = 2_000, 200


def read_overview(database: Database, name: str, settings: str) -> tuple[str, bytes] | None:
    """Return the run that left the overview, and its content, if it had these settings."""
    rows = database.read(statement("refresh/overview_read"), job=name, settings=settings)
    return (rows[0]["run"], zlib.decompress(rows[0]["content"])) if rows else None


def write_overview(lease: Lease, settings: str, content: bytes, held_out: Iterable[Any]) -> bool:
    """Return whether it replaced one for other settings."""
    properties = {"settings": settings, "content": zlib.compress(content)}
    keys = list(map(str, held_out))
    return lease.write(
        statement("refresh/overview_write"), properties=properties | {"held_out": keys}
    )


def settle_requests(lease: Lease, job: Job, cap: int, *, outdated: bool) -> int:
    """Fit the lists refreshed during a run to its own, and return how many suggestions went."""
    removed = 0
    if cap or outdated:
        served = statement("refresh/served_in_run")
        names = lease.database.value(served, job=lease.job, run=lease.run)
        text = statement("refresh/revisit", job)

        def revisit(rows: slice) -> int:
            return lease.write(text, names=names[rows], cap=cap, outdated=outdated)

        removed = sum(Batches(_LISTS_PER_BATCH).over(len(names), revisit))
    done = statement("refresh/done", due=statement("refresh/due"))
    _until_none(lease, statement("refresh/prune", done=done), rest=job.refresh_seconds * 1000)
    return removed


def read_accepted(database: Database, name: str, graph: Graph) -> tuple[Edges, np.ndarray]:
    """Return the suggestions that a refresh removed and that are links, with scores and ranks."""
    rows = database.value(statement("refresh/accepted_read"), job=name)
    position = {key: at for at, key in enumerate(graph.keys.tolist())} if rows else {}
    people, others, ranks, scores = zip(*rows, strict=True) if rows else [()] * 4
    ends = (np.fromiter(map(position.get, x, repeat(-1)), np.int32) for x in (people, others))
    pairs = Edges(next(ends), next(ends), np.array(scores, float))
    kept = np.flatnonzero(np.minimum(*pairs[:2]) >= 0)
    kept = kept[graph.outgoing.contains(*pairs.take(kept)[:2])]
    return pairs.take(kept), np.array(ranks, np.int32)[kept]


def forget_accepted(lease: Lease, pairs: Sequence[Sequence[Any]]) -> None:
    _until_none(lease, statement("refresh/accepted_forget"), pairs=pairs)


def _until_none(lease: Lease, text: str, **parameters: object) -> None:
    while lease.write(text, most=_NODES_PER_BATCH, **parameters) == _NODES_PER_BATCH:
        pass
