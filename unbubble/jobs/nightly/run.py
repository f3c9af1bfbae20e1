"""The run around the line: its lease, its record, and what it clears away when it fails."""

import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.inferred import forget_inferences, inferring_jobs, store_inferences
from unbubble.connector.neo4j.lease import Lease
from unbubble.connector.neo4j.preflight.expressions import are_sound
from unbubble.connector.neo4j.publisher import delete_suggestions
from unbubble.connector.neo4j.runs import finish_run, job_state, last_run, note_run, start_run
from unbubble.connector.neo4j.secret import ensure_secret
from unbubble.connector.neo4j.seen import forget_leavers
from unbubble.connector.neo4j.stored_model import write_model
from unbubble.connector.neo4j.withdrawal import withdraw
from unbubble.errors import UnbubbleError
from unbubble.jobs.nightly.changes import Changes
from unbubble.jobs.nightly.check import check_job
from unbubble.jobs.nightly.model import fingerprint
from unbubble.jobs.nightly.ownership import as_last_written, require_own
from unbubble.jobs.nightly.store import JobStore
from unbubble.jobs.results.summary import Summary
from unbubble.jobs.suggest import recommend
from unbubble.jobs.suggest.groups import infer_groups
from unbubble.jobs.suggest.suggestions import Suggestions
from unbubble.runtime.progress import log
from unbubble.settings.config import Job

_STOPPED = "The run was stopped: by Ctrl-C, a shutdown or its time limit."


class AlreadyDone(UnbubbleError):
    """Another run has served the due time that this one was started for."""


@dataclass(frozen=True)
class RunResult:
    id: str | None
    """The run record's id; None after a dry run."""
    summary: Summary | None
    """None when the job only infers."""
    counts: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    outcomes: dict[str, Any] = field(default_factory=dict)
    """What became of the earlier lists, as properties of the record."""
    changes: Changes | None = None
    """How the lists differ from those that stood."""
    suggestions: Suggestions | None = None
    """After a dry run, the lists that would stand."""


def run_job(
    database: Database,
    name: str,
    job: Job,
    *,
    dry_run: bool = False,
    force: bool = False,
    full: bool = False,
    due: datetime | None = None,
) -> RunResult:
    """Run a job once. A dry run does all but write; `force` publishes despite the checks.

    `full` fits anew and rewrites every list.
    With `due`, the job runs only if no run that started since then has been published.
    A run that fails still removes the inferences and suggestions that are no longer allowed.
    """
    started, checked = time.monotonic(), False
    if not force:
        require_own(database, name, job)
    # A first attempt by hand may be at the wrong database, where it must leave nothing behind.
    if dry_run or not (due or _has_run(database, name)):
        checked = _preflight(database, job)
    if dry_run:
        return _work(JobStore(database, name, job, None, force, full))
    with Lease(database, name, job.lease_seconds) as lease:
        if not force:
            # Another config's run may have ended while this one waited for the lease.
            require_own(database, name, job)
        if due and (served := job_state(database, name).served) and served >= due:
            raise AlreadyDone(f"Job {name} has already run for {due:%Y-%m-%d %H:%M:%S %Z}.")
        try:
            last = last_run(database, name)
            start_run(lease, _identity(job) | {"due": due})
            forget_inferences(lease, job if _stores_inferences(job) else None)
            checked = checked or _preflight(database, job)
            if last and last["status"] != "published" and "withdrawn" not in last:
                # That run was cut short before it could do this, and this one may be too.
                _withdraw(lease, job, checked)
            ensure_secret(lease)
            done = _work(store := JobStore(database, name, job, lease, force, full))
        except BaseException as error:
            with suppress(UnbubbleError):
                _finish(lease, job, started, {"status": "failed", "error": _cause(error)})
                if isinstance(error, Exception):
                    note_run(lease, {"withdrawn": _withdraw(lease, job, checked)})
            raise
        figures = done.counts | _figures(done.summary) | done.outcomes | store.fit
        _finish(lease, job, started, {"status": "published", "counted": None, **figures})
    return done


def _has_run(database: Database, name: str) -> bool:
    return bool(last_run(database, name) or inferring_jobs(database, name.__eq__))


def _preflight(database: Database, job: Job) -> Literal[True]:
    for warning in check_job(database, job)[0].warnings:
        log.warning("%s", warning)
    return True


def _identity(job: Job) -> dict[str, object]:
    return {
        "settings": job.model_dump_json(),
        "fingerprint": fingerprint(job),
        "config_file": job.origin.file,
        "host": job.origin.host,
    }


def _withdraw(lease: Lease, job: Job, checked: bool) -> int:
    """Remove the standing suggestions that are no longer allowed, and return how many.

    Settings that failed the preflight may be misspelt and match no one, so they count only
    together with those that wrote the lists, and not at all if their expressions fail.
    """
    versions = [job]
    if not checked:
        if not (before := as_last_written(lease.database, lease.job, job)):
            return 0
        versions = [one for one in (job, before) if are_sound(lease.database, one)]
        if before not in versions:
            return 0
    if checked:
        forget_leavers(lease, job)
    if count := withdraw(lease, versions):
        log.info("Suggestions removed as no longer allowed: %d.", count)
    return count


def _stores_inferences(job: Job) -> bool:
    return job.store_inferred and job.infer != "off"


def _work(store: JobStore) -> RunResult:
    """Make the lists, or only the inferences, and write them unless the run is dry."""
    job, lease, summary, outcomes = store.job, store.lease, None, dict[str, Any]()
    if job.suggest:
        result = recommend(store, job)
        graph, summary, notes = result.suggestions.graph, result.summary, []
        for observation in store.observations:
            outcomes |= observation.figures
            notes += observation.lines()
    else:
        graph, notes = infer_groups(store.read(), job)
    if lease is None:
        lists = result.suggestions if job.suggest else None
        return RunResult(None, summary, {}, notes, outcomes, store.changes, lists)
    counts = {"people": graph.n, "links": graph.edges.size, **store.counts}
    if not job.suggest:
        write_model(lease, lists=None)
        delete_suggestions(lease, "true")
    if _stores_inferences(job):
        counts["inferences"] = store_inferences(lease, job, graph)
    return RunResult(lease.run, summary, counts, notes, outcomes, store.changes)


def _finish(lease: Lease, job: Job, started: float, record: dict[str, Any]) -> None:
    """Close the run's record, and log its figures as fields."""
    record["seconds"] = time.monotonic() - started
    finish_run(lease, record, job.keep_runs)
    fields = {
        key: value
        for key, value in record.items()
        if key not in ("summary", "counted", "experiment")
    }
    with suppress(UnbubbleError):
        if run := last_run(lease.database, lease.job, status="published"):
            fields["last_success"] = run["finished_at"].isoformat()
    log.info(
        "Run %s of %s: %s after %.1f s",
        *(lease.run, lease.job, record["status"], record["seconds"]),
        extra={"job": lease.job, "run": lease.run, **fields},
    )


def _cause(error: BaseException) -> str:
    if isinstance(error, KeyboardInterrupt):
        return _STOPPED
    # Only our own messages are known to hold no protected value.
    return str(error) if isinstance(error, UnbubbleError) else type(error).__name__


def _figures(summary: Summary | None) -> dict[str, object]:
    """Return the summary, with its headline figures as properties that Cypher can read."""
    if summary is None:
        return {}
    figures = {
        **summary.model_dump(include={"suggestions", "fallbacks", "predictor"}),
        "recall": summary.recall.value,
        "summary": summary.model_dump_json(),
    }
    for first in summary.attributes[:1]:
        figures |= {
            **first.model_dump(include={"q_before", "q_after", "modred", "q_accepted", "bound"}),
            "accepted_modred": first.accepted_modred.value,
            "accepted_modred_low": first.accepted_modred.low,
            "accepted_modred_high": first.accepted_modred.high,
        }
    return figures
