"""The command that runs a job."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from unbubble.cli import options as o
from unbubble.cli.console import fail, say, working
from unbubble.errors import UnbubbleError

if TYPE_CHECKING:
    from unbubble.settings.config import Config

STOPPED = 130


def run(
    job: o.JobName = None,
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    dry_run: Annotated[bool, Option("--dry-run", help="Do everything but write.")] = False,
    force: Annotated[
        bool,
        Option(
            "--force",
            help="Publish even if the graph or recall has halved, or the people are others.",
        ),
    ] = False,
    # For the scheduler: run only if this due time is still owed, and say by exit code how it ended.
    due: Annotated[datetime | None, Option(hidden=True, parser=datetime.fromisoformat)] = None,
) -> None:
    """Run a job once, or with no name every job."""
    from unbubble.settings.config import load_config

    settings = load_config(config)
    names = list(settings.select(job))
    if settings.metrics_file and not dry_run:
        from unbubble.jobs.nightly.metrics import start_metrics

        start_metrics(settings)
    try:
        with interrupted_by_signals():
            codes = [_run_one(settings, n, len(names) > 1, dry_run, force, due) for n in names]
    except KeyboardInterrupt:
        fail("The run was stopped. Every list is whole; run again to finish.")
        raise Exit(STOPPED) from None
    raise Exit(max(codes) if due else any(codes))


def _run_one(
    settings: "Config", name: str, several: bool, dry_run: bool, force: bool, due: datetime | None
) -> int:
    from unbubble.connector.neo4j.database import Database
    from unbubble.connector.neo4j.lease import LeaseError
    from unbubble.jobs.nightly.launcher import Ending, enforce_time_limit
    from unbubble.jobs.nightly.ownership import NameTaken
    from unbubble.jobs.nightly.run import AlreadyDone, run_job
    from unbubble.jobs.nightly.store import Refused
    from unbubble.jobs.report.wording import describe

    job, failed = settings.jobs[name], True
    if due:
        enforce_time_limit(job)
    try:
        with Database(settings.neo4j) as database, working():
            result = run_job(database, name, job, dry_run=dry_run, force=force, due=due)
        failed = False
    except AlreadyDone as done:
        say([str(done)])
        failed = False
        return Ending.PUBLISHED
    except UnbubbleError as error:
        fail(f"{name}: {error}" if several or due else str(error))
        if isinstance(error, LeaseError):
            # The other run's result is the one that counts.
            failed = False
            return Ending.BUSY
        return Ending.REFUSED if isinstance(error, Refused | NameTaken) else 1
    finally:
        if settings.metrics_file and not dry_run:
            from unbubble.jobs.nightly.metrics import write_metrics

            write_metrics(settings, name if failed else None)
    verdict = f"published as run {result.id}" if result.id else "passed; nothing was written"
    say([*(describe(result.summary) if result.summary else ()), *result.notes])
    say([f"Job {name} {verdict}."])
    return Ending.PUBLISHED


@contextmanager
def interrupted_by_signals() -> Iterator[None]:
    """Make SIGTERM act as Ctrl-C does, once: a second one must not cut the tidying up short."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGTERM, lambda *_: None)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        raise KeyboardInterrupt

    before = {kind: signal.signal(kind, interrupt) for kind in (signal.SIGTERM, signal.SIGINT)}
    try:
        yield
    finally:
        for kind, handler in before.items():
            if signal.getsignal(kind) is interrupt:
                signal.signal(kind, handler)


COMMANDS = (run,)
