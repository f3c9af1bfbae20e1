"""Remove all that a job wrote, and nothing else."""

from unbubble.connector.database import Database
from unbubble.connector.inferred import forget_inferences
from unbubble.connector.lease import Lease, drop_constraints, turn_of
from unbubble.connector.publisher import drop_stale_lists
from unbubble.cypher import statement
from unbubble.progress import step

_NODES_PER_BATCH = 100


def stored_jobs(database: Database) -> set[str]:
    """Return the names of the jobs that have records, leases or requests in the database."""
    return {str(name).partition(".")[0] for name in database.value(statement("clean_jobs"))}


def clean_job(database: Database, name: str, lease_seconds: float) -> dict[str, int]:
    """Return how much was removed. If this is cut short, doing it again finishes the work."""
    with step("Cleaning") as counts, Lease(database, name, lease_seconds) as lease:
        # This lease's run has published nothing, so every list is stale.
        counts["suggestions"] = drop_stale_lists(lease)
        counts["inferences"] = forget_inferences(lease, allowed=[])
        counts["requests"] = _delete(lease, "UnbubbleRequest", name)
        counts["run_records"] = _delete(lease, "UnbubbleRun", name)
        _delete(lease, "UnbubbleLease", turn_of(name))
        lease.discard()
    if not stored_jobs(database):
        drop_constraints(database)
    return counts


def _delete(lease: Lease, label: str, name: str) -> int:
    text, total = statement("clean_nodes", owner=label), 0
    while deleted := lease.write(text, name=name, most=_NODES_PER_BATCH):
        total += deleted
    return total
