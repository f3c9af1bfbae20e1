"""Run every job when it is due or requested, each run in a process of its own.

What is owed follows from the database alone, so a restart forgets nothing and any number of
schedulers agree. One of them at a time claims a job, under a lease apart from the run's own.
Requests for one person's list are served in this process: see refresher.py.
"""

import time
from contextlib import suppress
from datetime import UTC, datetime
from logging import LoggerAdapter
from threading import Event, Thread

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease, LeaseError, scheduler_lease_name
from unbubble.connector.neo4j.runs import job_state, settle
from unbubble.errors import UnbubbleError
from unbubble.jobs.nightly.cron import Cron
from unbubble.jobs.nightly.launcher import GRACE_SECONDS, Ending, Launcher
from unbubble.jobs.nightly.metrics import start_metrics, write_metrics
from unbubble.jobs.nightly.ownership import require_own
from unbubble.jobs.nightly.refresher import Refresher
from unbubble.jobs.nightly.status import owed_since
from unbubble.runtime.progress import log
from unbubble.settings.config import Config

LONGEST_PAUSE_SECONDS = 3600


class CronTrigger(BaseTrigger):
    def __init__(self, cron: Cron) -> None:
        self.cron = cron

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self.cron.after(previous_fire_time or now)


def serve(config: Config, launcher: Launcher, poll_seconds: float) -> None:
    """Serve every job until KeyboardInterrupt."""
    start_metrics(config)
    with Database(config.neo4j) as database:
        threads = [
            _JobThread(config, name, database, launcher, poll_seconds) for name in config.jobs
        ]
        refreshers = [
            Refresher(database, thread.name, thread.job, thread.stopping)
            for thread in threads
            if thread.job.suggest
        ]
        clock = BackgroundScheduler(timezone=UTC)
        with suppress(KeyboardInterrupt):
            for thread in threads:
                if cron := thread.cron:
                    clock.add_job(
                        thread.wake.set, CronTrigger(cron), misfire_grace_time=None, coalesce=True
                    )
                when = (
                    f"is next due at {cron.after(datetime.now(UTC))}" if cron else "has no schedule"
                )
                log.info("Job %s %s.", thread.name, when)
                thread.start()
            for refresher in refreshers:
                refresher.start()
            clock.start()
            while True:
                time.sleep(1)
        if clock.running:
            clock.shutdown(wait=False)
        _stop(threads, refreshers)


def _stop(threads: list["_JobThread"], refreshers: list[Refresher]) -> None:
    log.info("Stopping.")
    for thread in threads:
        thread.stopping.set()
        thread.wake.set()
    # A thread that is waiting for Neo4j to come back is left behind, and its lease lapses.
    deadline = time.monotonic() + GRACE_SECONDS + 1
    for running in filter(Thread.is_alive, [*threads, *refreshers]):
        running.join(max(deadline - time.monotonic(), 0))


class _JobThread(Thread):
    """Serves one job, so that its troubles hold up no other."""

    def __init__(
        self, config: Config, name: str, database: Database, launcher: Launcher, poll_seconds: float
    ) -> None:
        super().__init__(name=name, daemon=True)
        self.config, self.job, self.database = config, config.jobs[name], database
        self.cron = Cron.of(name, self.job)
        self.launcher, self.poll_seconds = launcher, poll_seconds
        self.wake, self.stopping = Event(), Event()
        self.log = LoggerAdapter(log, {"job": name})

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                self._serve()
            except LeaseError:
                self.log.info("Another scheduler has claimed job %s.", self.name)
            except Exception as error:
                cause = str(error) if isinstance(error, UnbubbleError) else repr(error)
                self.log.error("Job %s has to wait. %s", self.name, cause)
                self.wake.wait(min(self.job.retry_seconds, LONGEST_PAUSE_SECONDS))
            self.wake.wait(self.poll_seconds)
            self.wake.clear()

    def _serve(self) -> None:
        state = job_state(self.database, self.name)
        if state.holder or state.claimed or not owed_since(state, self.cron):
            return
        require_own(self.database, self.name, self.job)
        with Lease(self.database, scheduler_lease_name(self.name), self.job.lease_seconds) as claim:
            for attempt in range(self.job.retries + 1):
                if attempt and not self._back_off(attempt):
                    return
                claim.renew()
                state = job_state(self.database, self.name)
                if not (due := owed_since(state, self.cron)) or self.stopping.is_set():
                    return
                self.log.info("Starting job %s, due at %s.", self.name, due)
                ending = self.launcher.run(self.name, self.job, due, self.stopping)
                # In these cases the run may still be owed, and the next look will tell.
                if ending in (Ending.PUBLISHED, Ending.BUSY) or self.stopping.is_set():
                    return
                write_metrics(self.config, failed=self.name)
                if ending == Ending.REFUSED:
                    break
            settle(claim, self.name, state.now)
            text = "Job %s was not published, and waits for its next due time or a request."
            self.log.error(text, self.name)

    def _back_off(self, attempt: int) -> bool:
        """Pause before a retry; return False if told to stop meanwhile."""
        pause = min(self.job.retry_seconds * 2 ** (attempt - 1), LONGEST_PAUSE_SECONDS)
        text = "Job %s failed. Retry %d of %d is in %g s."
        self.log.warning(text, self.name, attempt, self.job.retries, pause)
        return not self.stopping.wait(pause)
