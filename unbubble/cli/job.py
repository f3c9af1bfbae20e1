"""Commands that set a job up and run it: init, check and run."""

import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from unbubble.cli import options as o
from unbubble.cli.console import fail, say, working
from unbubble.errors import UnbubbleError

if TYPE_CHECKING:
    from unbubble.config import Config

STOPPED = 130


def init(
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    uri: Annotated[str, Option(envvar="NEO4J_URI")] = "neo4j://localhost:7687",
    user: Annotated[str, Option(envvar=["NEO4J_USER", "NEO4J_USERNAME"])] = "neo4j",
    database: Annotated[str, Option(envvar="NEO4J_DATABASE")] = "neo4j",
    label: Annotated[str | None, Option(help="The label of people, in place of a guess.")] = None,
    protected: Annotated[str | None, Option(help="The attribute, in place of a guess.")] = None,
    force: Annotated[bool, Option("--force", help="Replace an existing config.")] = False,
) -> None:
    """Inspect a database and write a starting config. The password comes from NEO4J_PASSWORD."""
    from unbubble.config import Connection
    from unbubble.connector.database import Database
    from unbubble.jobs.starter import draft
    from unbubble.validation import validated

    if config.exists() and not force:
        raise UnbubbleError(f"{config} exists. Pass --force to replace it, or another --config.")
    o.check_output(config)
    with Database(validated(Connection, {"uri": uri, "user": user, "database": database})) as db:
        starter = draft(db, label, protected)
    config.write_text(starter.text, "utf-8")
    job = starter.job
    say(
        [
            f"Wrote {config}: {job.label} nodes, by their {job.key}, linked by "
            f"{job.relationships[0]}, with {job.protected[0]} protected. These are guesses.",
            *(
                f"{text!r} looks like a refusal to say, so it is under `declined`."
                for text in starter.refusals
            ),
            f"Read the file, then run: unbubble check --config {config}",
        ]
    )


def check(job: o.JobName = None, config: o.ConfigFile = o.DEFAULT_CONFIG) -> None:
    """Test the config against the database, and estimate each job's time and memory."""
    from unbubble.config import load_config
    from unbubble.connector.database import Database
    from unbubble.jobs.nightly import check_job

    settings = load_config(config)
    check_unattended(settings, settings.select(job))
    with Database(settings.neo4j) as database:
        for name, chosen in settings.select(job).items():
            census, needs = check_job(database, chosen)
            say(
                [
                    f"Job {name} is ready: {census.people:,} people and up to "
                    f"{census.links:,} links.",
                    f"Expect about {_duration(needs.compute_seconds)} to compute, "
                    f"{_duration(needs.write_seconds)} to write, and {needs.bytes / 1e9:.1f} GB.",
                    *(f"Warning: {warning}" for warning in census.warnings),
                ]
            )


def run(
    job: o.JobName = None,
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    dry_run: Annotated[bool, Option("--dry-run", help="Do everything but write.")] = False,
    force: Annotated[
        bool, Option("--force", help="Publish even if the graph or recall has halved.")
    ] = False,
    # For the scheduler: run only if this due time is still owed, and say by exit code how it ended.
    due: Annotated[datetime | None, Option(hidden=True, parser=datetime.fromisoformat)] = None,
) -> None:
    """Run a job once, or with no name every job."""
    from unbubble.config import load_config

    settings = load_config(config)
    names = list(settings.select(job))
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
    from unbubble.connector.database import Database
    from unbubble.connector.lease import LeaseError
    from unbubble.jobs.child import Ending, enforce_time_limit
    from unbubble.jobs.nightly import AlreadyDone, Refused, run_job
    from unbubble.jobs.wording import describe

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
        return Ending.REFUSED if isinstance(error, Refused) else 1
    finally:
        if settings.metrics_file and not dry_run:
            from unbubble.jobs.metrics import write_metrics

            write_metrics(settings, name if failed else None)
    verdict = f"published as run {result.id}" if result.id else "passed; nothing was written"
    say([*(describe(result.summary) if result.summary else ()), *result.notes])
    say([f"Job {name} {verdict}."])
    return Ending.PUBLISHED


def check_unattended(settings: "Config", names: Iterable[str]) -> None:
    """Refuse a schedule, a zone or a metrics file that would fail when nobody is watching."""
    from unbubble.jobs.cron import Cron

    for name in names:
        Cron.of(name, settings.jobs[name])
    if settings.metrics_file:
        o.check_output(settings.metrics_file)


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


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


COMMANDS = (init, check, run)
