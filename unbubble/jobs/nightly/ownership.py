"""Whose the things in a database are: which config a job's name belongs to, and what is left over.

All that a job stores is marked with its name alone, so two configs that use one name for different
people would delete each other's lists.
"""

import json
import shlex
from dataclasses import dataclass
from typing import Any

from unbubble.connector.neo4j.cleaner import stored_jobs
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.preflight.expressions import try_expressions
from unbubble.connector.neo4j.runs import last_run
from unbubble.cypher import rule, statement
from unbubble.errors import UnbubbleError
from unbubble.settings.config import Config, Job
from unbubble.settings.validation import validated

# The settings that `rule` reads.
_RULE = (
    *("label", "filter", "relationships", "exclude", "directed"),
    *("within", "suggestable", "recipients", "where", "computed"),
)
# And those without which they would not be valid.
_BESIDES = ("key", "signals", "memberships")


class NameTaken(UnbubbleError):
    """Another config's job of the same name has written to the database."""


@dataclass(frozen=True)
class Stored:
    """What a job that is not in the config has in the database."""

    job: str
    has: list[str]

    def line(self) -> str:
        name = f"{'-- ' * self.job.startswith('-')}{shlex.quote(self.job)}"
        return (
            f"Job {self.job} is not in this config, but has {', '.join(self.has)} in the database. "
            f"Unless another config runs it, remove them with: unbubble clean {name}"
        )


def unowned(database: Database, config: Config) -> list[Stored]:
    found = stored_jobs(database, besides=config.jobs, quick=True)
    return [Stored(name, found[name]) for name in sorted(found)]


def as_last_written(database: Database, name: str, job: Job) -> Job | None:
    """Return the job with the rule under which its standing lists were written."""
    run = last_run(database, name, wrote=True)
    return _as_run(job, run) if run else None


def require_own(database: Database, name: str, job: Job) -> None:
    """Raise if the name's last run was for other people, and this is not an edit of its config."""
    if not (run := last_run(database, name, wrote=True)):
        return
    before = _as_run(job, run)
    if _people(before) == _people(job) or _is_edit(database, run, before, job):
        return
    source = f", from {run['config_file']} on {run['host']}" if "config_file" in run else ""
    raise NameTaken(
        f"Job {name!r} last ran here for other people ({_described(before)}{source}). If that is "
        "another config's job, give this one another name. If it is this job, edited, pass "
        "--force to `unbubble run` or `unbubble clean` once."
    )


def _is_edit(database: Database, run: dict[str, Any], before: Job, job: Job) -> bool:
    """Another file is another config. Short of that, the people tell.

    Containers can share a path and even a host's name, so the same file must keep some of its
    people. Where it may or may not be the same file, it must keep them all.
    """
    file, last_file = job.origin.file, run.get("config_file")
    if file and last_file and file != last_file:
        return False
    try_expressions(database, job)
    people, kept = _shared(database, before, job)
    same_file = file and (file, job.origin.host) == (last_file, run.get("host"))
    if kept == people or (kept and same_file):
        return True
    # A job that finds no one has a misspelling, which the preflight will name.
    return not _shared(database, job, before)[0]


def _shared(database: Database, job: Job, other: Job) -> tuple[int, int]:
    (row,) = database.read(statement("ownership/shared_people", job, other=rule.member(other, "a")))
    return row["people"], row["shared"]


def _as_run(job: Job, run: dict[str, Any]) -> Job:
    stored = json.loads(run["settings"])
    given = {name: stored[name] for name in (*_RULE, *_BESIDES) if name in stored}
    checked = validated(Job, given | {"fairness": "off"}, f"The record of run {run['id']}")
    return job.model_copy(update={name: getattr(checked, name) for name in _RULE})


def _people(job: Job) -> tuple[str, dict[str, set[str]]]:
    kept = {job.computed.get(name, name): set(map(repr, x)) for name, x in job.filter.items()}
    return job.label, kept


def _described(job: Job) -> str:
    return f"label {job.label!r}, " + (f"filter {job.filter}" if job.filter else "no filter")
