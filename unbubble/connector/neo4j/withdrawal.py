"""Take away what is no longer allowed, where there is no new list to replace the old."""

from collections.abc import Sequence

from unbubble.connector.neo4j.inferred import forget_outsiders
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.publisher import delete_suggestions
from unbubble.cypher import rule
from unbubble.settings.config import Job


def drop_lists_of_leavers(lease: Lease, job: Job) -> int:
    """Delete the suggestions of people who are no longer in the job; return how many."""
    return delete_suggestions(lease, f"NOT coalesce({rule.member(job, 'a')}, false)")


def withdraw(lease: Lease, versions: Sequence[Job]) -> int:
    """Delete suggestions, and the inferences of people who have left; return how many suggestions.

    People stay if any version of the job has them, and a pair goes if any version bars it.
    A suggestion that was accepted stays, and the others keep their ranks: the next published run
    counts its real outcomes from both.
    """

    def any_version(conditions: list[str]) -> str:
        return f"coalesce({' OR '.join(dict.fromkeys(conditions))}, false)"

    people = any_version([rule.eligible(job, "a", "b") for job in versions])
    pairs = dict.fromkeys(rule.unbarred(job, "a", "b") for job in versions)
    removed = delete_suggestions(lease, f"NOT ({' AND '.join([people, *pairs])})")
    forget_outsiders(lease, any_version([rule.member(job, "a") for job in versions]))
    return removed
