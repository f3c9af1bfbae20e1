"""How a job is doing: its last runs, whether its lists are fresh, and when it runs next."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.runs import JobState, job_state, recent_runs
from unbubble.jobs.nightly.cron import Cron
from unbubble.settings.config import Job

_BULKY = ("summary", "settings", "counted")
_LONGEST_HOURS = 1e6


def owed_since(state: JobState, cron: Cron | None) -> datetime | None:
    """Return the time of a missed due time or an open request, if a run is owed.

    A job that has a schedule and has never run is owed one now.
    """
    served = state.served
    times = [state.requested, cron and (cron.after(served) if served else state.now)]
    passed = (time for time in times if time and time <= state.now)
    return max((time for time in passed if not served or time > served), default=None)


@dataclass(frozen=True)
class Status:
    job: str
    fresh: bool
    fresh_until: datetime | None
    """None before the first published run, and for a job with no schedule or age limit."""
    failed: bool
    """Whether the last run that ended was refused, failed or died."""
    running: bool
    owed: bool
    """Whether a due time or a request is waiting for a scheduler."""
    next_run: datetime | None
    last_published: dict[str, Any] | None
    runs: list[dict[str, Any]]

    @classmethod
    def of(cls, database: Database, name: str, job: Job, most: int = 5) -> Self:
        cron = Cron.of(name, job)
        # Read first, so that a run which ends meanwhile is not taken for one that died.
        state = job_state(database, name)
        runs = [_closed(_brief(run), state) for run in recent_runs(database, name, max(most, 2))]
        ended = next((run["status"] for run in runs if run["status"] != "running"), None)
        published = next(map(_brief, recent_runs(database, name, 1, status="published")), None)
        until = _fresh_until(published, job, cron) if published else None
        return cls(
            job=name,
            fresh=published is not None and (until is None or state.now <= until),
            fresh_until=until,
            failed=ended == "failed",
            running=state.holder is not None,
            owed=state.holder is None and owed_since(state, cron) is not None,
            next_run=cron.after(state.now) if cron else None,
            last_published=published,
            runs=runs[:most],
        )

    def lines(self) -> list[str]:
        if not self.last_published:
            verdict = "has never been published"
        else:
            word, joint = ("fresh", "until") if self.fresh else ("stale", "since")
            limit = f" {joint} {_when(self.fresh_until)}" if self.fresh_until else ""
            verdict = f"is {word}{limit}; published {_when(self.last_published['finished_at'])}"
        ahead = f"Next run: {_when(self.next_run)}." if self.next_run else "It has no schedule."
        waiting = " A run is owed, and waits for `unbubble schedule`." if self.owed else ""
        if self.failed:
            verdict = f"failed in its last run. It {verdict}"
        return [f"Job {self.job} {verdict}. {ahead}{waiting}", *map(self._line, self.runs)]

    def _line(self, run: dict[str, Any]) -> str:
        details = [
            f"{label} {run[name]:{form}}"
            for name, label, form in (
                ("seconds", "seconds", ",.0f"),
                ("suggestions", "suggestions", ","),
                ("recall", "recall", ".3f"),
                ("accepted_modred", "accepted modred", ".2f"),
                ("real_acceptance_rate", "really accepted", ".2%"),
            )
            if name in run
        ]
        text = run.get("error") or ", ".join(details)
        if run.get("withdrawn"):
            text += f" Suggestions removed as no longer allowed: {run['withdrawn']:,}."
        return f"  {_when(run['started_at'])}  {run['status']:<9}  {text}".rstrip()


def _closed(run: dict[str, Any], state: JobState) -> dict[str, Any]:
    """Show a run that died as failed, which its record says only once the next run starts."""
    if run["status"] == "running" and run["id"] != state.holder and run["started_at"] <= state.now:
        return run | {"status": "failed", "error": "It died, and its lease has lapsed."}
    return run


def _fresh_until(run: dict[str, Any], job: Job, cron: Cron | None) -> datetime | None:
    if job.max_age_hours:
        return run["finished_at"] + timedelta(hours=min(job.max_age_hours, _LONGEST_HOURS))
    if cron:
        allowed = timedelta(hours=min(job.time_limit_minutes / 60, _LONGEST_HOURS))
        return cron.after(run["started_at"]) + allowed
    return None


def _brief(run: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in sorted(run.items())
        if name not in _BULKY and not (isinstance(value, float) and math.isnan(value))
    }


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
