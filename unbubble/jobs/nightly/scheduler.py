"""Run every job when it is due or requested, each run in a process of its own.

What is owed follows from the database alone, so a restart forgets nothing and any number of
schedulers agree. One of them at a time tends a job, under a lease apart from the run's own.
"""

import time
from contextlib import suppress
from datetime import UTC, datetime
from threading import Event, Thread

from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import Lease, LeaseError, turn_of
from unbubble.connector.neo4j.runs import settle, standing
from unbubble.errors import UnbubbleError
from unbubble.jobs.nightly.child import GRACE_SECONDS, Ending, Launcher
from unbubble.jobs.nightly.cron import Cron
from unbubble.jobs.nightly.metrics import start_metrics, write_metrics
from unbubble.jobs.nightly.ownership import require_own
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
    """Tend every job until KeyboardInterrupt."""
    start_metrics(config)
    with Database(config.neo4j) as database:
        tenders = [_Tender(config, name, database, launcher, poll_seconds) for name in config.jobs]
        clock = BackgroundScheduler(timezone=UTC)
        with suppress(KeyboardInterrupt):
            for tender in tenders:
                if cron := tender.cron:
                    clock.add_job(
                        tender.wake.set, CronTrigger(cron), misfire_grace_time=None, coalesce=True
                    )
                when = (
                    f"is next due at {cron.after(datetime.now(UTC))}" if cron else "has no schedule"
                )
                log.info("Job %s %s.", tender.name, when)
                tender.start()
            clock.start()
            while True:
                time.sleep(1)
        if clock.running:
            clock.shutdown(wait=False)
        _stop(tenders)


def _stop(tenders: list["_Tender"]) -> None:
    log.info("Stopping.")
    for tender in tenders:
        tender.stopping.set()
        tender.wake.set()
    # A thread that is waiting for Neo4j to come back is left behind, and its lease lapses.
    deadline = time.monotonic() + GRACE_SECONDS + 1
    for tender in filter(Thread.is_alive, tenders):
        tender.join(max(deadline - time.monotonic(), 0))


class _Tender(Thread):
    """Looks after one job, so that its troubles hold up no other."""

    def __init__(
        self, config: Config, name: str, database: Database, launcher: Launcher, poll_seconds: float
    ) -> None:
        super().__init__(name=name, daemon=True)
        self.config, self.job, self.database = config, config.jobs[name], database
        self.cron = Cron.of(name, self.job)
        self.launcher, self.poll_seconds = launcher, poll_seconds
        self.wake, self.stopping = Event(), Event()

    def run(self) -> None:
        while not self.stopping.is_set():
            try:
                self._tend()
            except LeaseError:
                log.info("Another scheduler is tending job %s.", self.name)
            except Exception as error:
                cause = str(error) if isinstance(error, UnbubbleError) else repr(error)
                log.error("Job %s has to wait. %s", self.name, cause, extra={"job": self.name})
                self.wake.wait(min(self.job.retry_seconds, LONGEST_PAUSE_SECONDS))
            self.wake.wait(self.poll_seconds)
            self.wake.clear()

    def _tend(self) -> None:
        state = standing(self.database, self.name)
        if state.holder or state.tended or not owed_since(state, self.cron):
            return
        require_own(self.database, self.name, self.job)
        with Lease(self.database, turn_of(self.name), self.job.lease_seconds) as turn:
            for attempt in range(self.job.retries + 1):
                if attempt and not self._back_off(attempt):
                    return
                turn.renew()
                state = standing(self.database, self.name)
                if not (due := owed_since(state, self.cron)) or self.stopping.is_set():
                    return
                log.info("Starting job %s, due at %s.", self.name, due, extra={"job": self.name})
                ending = self.launcher.run(self.name, self.job, due, self.stopping)
                # In these cases the run may still be owed, and the next look will tell.
                if ending in (Ending.PUBLISHED, Ending.BUSY) or self.stopping.is_set():
                    return
                write_metrics(self.config, failed=self.name)
                if ending == Ending.REFUSED:
                    break
            settle(turn, self.name, state.now)
            log.error(
                "Job %s was not published, and waits for its next due time or a request.",
                self.name,
                extra={"job": self.name},
            )

    def _back_off(self, attempt: int) -> bool:
        """Pause before a retry; return False if told to stop meanwhile."""
        pause = min(self.job.retry_seconds * 2 ** (attempt - 1), LONGEST_PAUSE_SECONDS)
        log.warning(
            "Job %s failed. Retry %d of %d is in %g s.",
            *(self.name, attempt, self.job.retries, pause),
            extra={"job": self.name},
        )
        return not self.stopping.wait(pause)
