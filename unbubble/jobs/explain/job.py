"""Explain a list that stands in the database. Nothing is written, and no lease is taken."""

from typing import Any

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.pair import read_pair
from unbubble.connector.neo4j.secret import read_secret
from unbubble.errors import UnbubbleError
from unbubble.jobs.experiment.assignment import ARMS, Shares, arms_of
from unbubble.jobs.explain.discretion import telling_rules
from unbubble.jobs.explain.rescoring import why_not_listed
from unbubble.jobs.explain.wording import explained
from unbubble.jobs.nightly.ownership import require_own
from unbubble.jobs.query import find_keys
from unbubble.jobs.results.explanation import Evidence, Explanation
from unbubble.settings.config import Job


def explain_job(database: Database, name: str, job: Job, person: str, other: str) -> Explanation:
    """Take the two keys as text, as the pack's queries do."""
    if not job.suggest:
        raise UnbubbleError(f"Job {name} only infers, so it has no lists. Name another job.")
    require_own(database, name, job)
    first, second = (find_keys(database, job, [text]) for text in (person, other))
    a, b = (*first, person)[0], (*second, other)[0]
    if not (first and second and (row := read_pair(database, name, job, a, b))):
        return explained(
            job, id=a, other=b, cause="no_such_person", about="other" if first else "id"
        )
    if a == b:
        return explained(job, id=a, other=b, cause="same_person")
    facts = {"id": a, "other": b} | {
        key: row[key] for key in ("list_size", "run", "refreshed", "written_at")
    }
    telling = telling_rules(job)
    if obstacle := _obstacle(row, telling):
        return explained(job, **facts, **obstacle, stored=bool(row["entry"]))
    shared = dict(zip(job.memberships, row["memberships"], strict=True))
    evidence = Evidence(mutual=row["mutual"], follows=row["follows"], memberships=shared)
    if any(shares := Shares.of(job)) and (secret := read_secret(database)):
        facts["arm"] = ARMS[arms_of([a], secret, name, shares)[0]]
    if row["entry"] and not row["failed"]:
        return explained(
            job, **facts, **row["entry"], cause="listed", evidence=evidence, stored=True
        )
    if facts.get("arm") == "holdout" and not row["list_size"]:
        return explained(job, **facts, cause="holdout")
    if telling:
        return explained(job, **facts, cause="withheld", names=telling, evidence=evidence)
    why = why_not_listed(database, name, job, a, b, capped=facts.get("arm") != "control")
    return explained(job, **facts, **why, evidence=evidence)


def _obstacle(row: dict[str, Any], telling: list[str]) -> dict[str, Any] | None:
    """Return the first rule or relationship that forbids the pair, of those that may be named."""
    for setting, name, about in row["failed"]:
        if name not in telling:
            return {"cause": setting, "names": [name], "about": about}
    for cause, types in (
        ("linked", row["linked"]),
        ("pending", row["pending"]),
        ("blocked", set(row["barriers"]) - {"DISMISSED"}),
        ("dismissed", row["barriers"]),
    ):
        if types:
            return {"cause": cause, "names": sorted(types)}
    return None
