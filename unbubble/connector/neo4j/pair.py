"""Read all that bears on one pair: each rule apart, the relationships, and the standing list."""

from typing import Any

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.preflight.expressions import naming_the_expression
from unbubble.connector.neo4j.runs import native
from unbubble.cypher import quoted, rule, statement
from unbubble.cypher.expressions import relationship
from unbubble.settings.config import Job


def read_pair(
    database: Database, name: str, job: Job, person: int | str, other: int | str
) -> dict[str, Any] | None:
    """Return the row of explain/pair, with the rules that fail as (setting, property, whose)."""
    rules, label = _rules(job), quoted(job.label)
    first, second = (relationship(job, job.relationships, link) for link in ("link", "next"))
    text = statement(
        "explain/pair",
        job,
        rules=", ".join(rules.values()),
        linked=_types(f"(a)-{first}-{'>' * job.directed}(b)", "link"),
        pending=_types(rule.pending(job, "a", "b"), "bar"),
        barriers=_types(rule.barrier(job, "a", "b"), "bar"),
        follows=f"EXISTS {{ (b)-{first}->(a) }}" if job.directed else "false",
        through=f"(a)-{first}-(m)-{second}-(b)",
        member=rule.member(job, "m"),
        shared=", ".join(
            f"COUNT {{ MATCH (a)-{relationship(job, [kind], 'link')}-(m:!{label})"
            f"-{relationship(job, [kind], 'next')}-(b) RETURN DISTINCT m }}"
            for kind in job.memberships
        ),
    )
    with naming_the_expression(database, job):
        rows = database.read(text, job=name, id=person, other=other)
    if not rows:
        return None
    row = native(rows[0])
    return row | {"failed": [x for x, ok in zip(rules, row.pop("passes"), strict=True) if not ok]}


def _rules(job: Job) -> dict[tuple[str, str, str | None], str]:
    """Return `rule.eligible` in parts, each made from the job with that part alone."""

    def only(**kept: object) -> Job:
        return job.model_copy(update={"filter": {}} | kept)

    parts: dict[tuple[str, str, str | None], str] = {
        ("filter", name, who): rule.passes_filter(only(filter={name: values}), person)
        for who, person in (("id", "a"), ("other", "b"))
        for name, values in job.filter.items()
    }
    if job.recipients:
        parts["recipients", job.recipients, "id"] = rule.receives(only(), "a")
    if job.suggestable:
        parts["suggestable", job.suggestable, "other"] = rule.shown(only(), "b")
    for name in job.within:
        parts["within", name, None] = rule.together(only(within=[name]), "a", "b")
    return parts


def _types(pattern: str | None, link: str) -> str:
    return f"COLLECT {{ MATCH {pattern} RETURN DISTINCT type({link}) }}" if pattern else "[]"
