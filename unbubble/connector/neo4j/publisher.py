"""Write lists: each person's in one transaction, in a way that is safe to replay."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from unbubble.connector.neo4j.batches import Batches
from unbubble.connector.neo4j.catalog import names_in
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease
from unbubble.cypher import quoted, rule, statement
from unbubble.cypher.text import literal
from unbubble.graph import Edges
from unbubble.runtime.progress import step
from unbubble.settings.config import Job

# Writing locks both ends, so transactions are kept to a fraction of a second.
RELATIONSHIPS_PER_BATCH = 2_500
_SCANNED_AT_ONCE = 100_000
# What any run may have put on a suggestion. Every other property is the application's.
_OURS = re.compile(
    r"score|fair_score|rank_before|mutual|fallback|reason|reason_code|refreshed_at|modred|modred_.+"
)


def publish(
    lease: Lease,
    job: Job,
    keys: np.ndarray,
    pairs: Edges,
    columns: Mapping[str, np.ndarray],
    people: np.ndarray | None = None,
) -> dict[str, int]:
    """Replace the lists of `people`, or of everyone. Pairs are in order of source and then rank."""
    texts = (
        replacing(lease.database, job, columns, refreshing=False),
        statement(
            "lists/check_pairs",
            job,
            receives=rule.receives(job, "a"),
            own_partition=rule.partition(job, "a"),
            ruled_out=rule.ruled_out(job, "a"),
            shown=rule.shown(job, "b"),
            partition=rule.partition(job, "b"),
        ),
    )
    owners = np.arange(len(keys)) if people is None else people
    starts = np.searchsorted(pairs.sources, np.arange(len(keys) + 1, dtype=pairs.sources.dtype))

    def write(part: slice) -> list[int]:
        batch = owners[part]
        sizes = starts[batch + 1] - starts[batch]
        bounds = np.append(0, np.cumsum(sizes))
        rows = np.repeat(starts[batch] - bounds[:-1], sizes) + np.arange(bounds[-1])
        return lease.write(
            *texts,
            people=keys[batch].tolist(),
            starts=bounds.tolist(),
            targets=keys[pairs.targets[rows]].tolist(),
            **column_parameters(columns, rows),
        )

    with step("Publishing") as counts:
        # One batch is sent and checked while another writes. The lease keeps the writes apart,
        # so they cannot deadlock.
        batches = Batches(RELATIONSHIPS_PER_BATCH // job.top_k).over(len(owners), write, at_once=2)
        written, kept = map(sum, zip([0, 0], *batches, strict=True))
        counts.update(written=written, kept=kept)
    return counts


def replacing(database: Database, job: Job, columns: Iterable[str], *, refreshing: bool) -> str:
    """Return the statement that replaces the lists `found` with `column_parameters`."""
    # `rank` is counted at write time, so that it has no gaps where someone has left since the read.
    values = {name: f"$c{at}[i]" for at, name in enumerate(columns) if name != "rank"}
    if refreshing:
        values["refreshed_at"] = "datetime.realtime()"
    fields = ", ".join(f"{quoted(name)}: {value}" for name, value in values.items())
    earlier = filter(_OURS.fullmatch, names_in(database).properties)
    gone = "".join(f", {quoted(name)}: null" for name in earlier if name not in values)
    return statement(
        "lists/publish", job, columns=fields, gone=gone, by_run=literal(not refreshing)
    )


def column_parameters(columns: Mapping[str, np.ndarray], rows: np.ndarray) -> dict[str, list[Any]]:
    written = ((at, name) for at, name in enumerate(columns) if name != "rank")
    return {f"c{at}": cypher_values(columns[name][rows]) for at, name in written}


def delete_suggestions(lease: Lease, unwanted: str) -> int:
    """Delete the job's suggestions, (a)-[s]->(b), that meet a condition; return how many."""
    find, delete = (statement(f"lists/{name}", unwanted=unwanted) for name in ("owners", "delete"))
    return sweep(lease, find, delete)


def sweep(lease: Lease, find: str, remove: str) -> int:
    """Find nodes in one scan and act on them in batches, until no more are found."""
    scans, batches, removed = Batches(_SCANNED_AT_ONCE), Batches(500), 0
    while owners := scans.run(
        lambda most: lease.database.value(find, job=lease.job, run=lease.run, most=most)
    ):
        removed += sum(
            batches.over(len(owners), lambda rows: lease.write(remove, owners=owners[rows]))
        )
        if len(owners) < scans.size:
            break
    return removed


def cypher_values(column: np.ndarray) -> list[Any]:
    """Return a column as a list, with null for NaN, which Neo4j would otherwise store."""
    if column.dtype.kind == "f" and (absent := np.isnan(column)).any():
        return np.where(absent, None, column).tolist()  # type: ignore[call-overload]
    return column.tolist()
