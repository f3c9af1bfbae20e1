"""Remove all that a job wrote, and nothing else."""

from collections import defaultdict
from collections.abc import Container

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.inferred import forget_inferences, inferring_jobs
from unbubble.connector.neo4j.lease import Lease, drop_constraints, scheduler_lease_name
from unbubble.connector.neo4j.publisher import delete_suggestions
from unbubble.connector.neo4j.secret import drop_secret
from unbubble.connector.neo4j.seen import forget_everyone
from unbubble.cypher import statement
from unbubble.runtime.progress import step
from unbubble.settings.kinds import is_spliceable

_NODES_PER_BATCH = 100
_REQUESTS = ("UnbubbleRequest", "UnbubbleRefresh")
# What a job keeps from one run to the next.
_STATE = ("UnbubblePrompted", "UnbubbleModel", "UnbubbleAccepted", "UnbubbleExperiment")


def stored_jobs(
    database: Database, besides: Container[str] = (), *, quick: bool = False
) -> dict[str, list[str]]:
    """Return the jobs that have anything in the database, and what kinds of thing each has.

    With `quick`, the suggestions are scanned only if there are more than the records account for.
    """
    standing, published, listing = database.read(statement("ownership/list_sizes"))[0]
    if standing > published or not quick:
        listing = database.value(statement("ownership/jobs_with_lists"))
    recorded = database.value(statement("ownership/jobs_with_records"))
    kinds = {
        "lists": listing,
        "inferences": inferring_jobs(database, lambda job: job not in besides),
        "records": {str(job).partition(".")[0] for job in recorded},
    }
    found = defaultdict(list)
    for kind, jobs in kinds.items():
        for job in jobs:
            if job not in besides and is_spliceable(job):
                found[job].append(kind)
    return dict(found)


def clean_job(database: Database, name: str, lease_seconds: float) -> dict[str, int]:
    """Return how much was removed. If this is cut short, doing it again finishes the work."""
    with step("Cleaning") as counts, Lease(database, name, lease_seconds) as lease:
        # First, so that `seen` stores no more.
        _delete(lease, "UnbubbleRotation", name)
        # Without this, no scheduler can refresh a list.
        _delete(lease, "UnbubbleOverview", name)
        counts["suggestions"] = delete_suggestions(lease, "true")
        counts["inferences"] = forget_inferences(lease, None)
        counts["requests"] = sum(_delete(lease, label, name) for label in _REQUESTS)
        counts["run_records"] = _delete(lease, "UnbubbleRun", name)
        forget_everyone(lease)
        for label in _STATE:
            _delete(lease, label, name)
        _delete(lease, "UnbubbleLease", scheduler_lease_name(name))
        lease.discard()
    if not stored_jobs(database):
        drop_secret(database)
        drop_constraints(database)
    return counts


def _delete(lease: Lease, label: str, name: str) -> int:
    text, total = statement("ownership/delete_nodes", owner=label), 0
    while deleted := lease.write(text, name=name, most=_NODES_PER_BATCH):
        total += deleted
    return total
