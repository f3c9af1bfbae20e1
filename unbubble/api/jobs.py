"""The functions that work on a config's jobs in Neo4j. A `driver` that is given is left open.

What only one of them needs is imported there, so that `status` does not wait for the algorithms.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar, Unpack

from neo4j import Driver

from unbubble.connector.neo4j.cleaner import clean_job, stored_jobs
from unbubble.connector.neo4j.database import Database
from unbubble.connector.neo4j.lease import LeaseError
from unbubble.cypher.pack import find_query
from unbubble.errors import UnbubbleError, near_match
from unbubble.jobs.nightly.cron import Cron
from unbubble.jobs.nightly.ownership import Stored, require_own, unowned
from unbubble.jobs.nightly.status import Status
from unbubble.jobs.query import ask, fit
from unbubble.settings.config import Config, ConfigLike, Connection, Job, load_config
from unbubble.settings.declared import Querying, Running
from unbubble.settings.keywords import ConnectionOptions, QueryOptions
from unbubble.settings.validation import Strict, validated

if TYPE_CHECKING:
    from unbubble.jobs.init import Draft
    from unbubble.jobs.nightly.check import Readiness
    from unbubble.jobs.nightly.run import RunResult

T = TypeVar("T")


@dataclass(frozen=True)
class Jobs(Generic[T]):
    jobs: dict[str, T]
    unowned: list[Stored]
    """What jobs that are not in the config have in the database."""


class Health(Jobs[Status]):
    @property
    def fresh(self) -> bool:
        return all(one.fresh for one in self.jobs.values())

    @property
    def failed(self) -> bool:
        return any(one.failed for one in self.jobs.values())


class _Parameters(Querying, Strict):
    pass


def init(
    config: Path | str,
    *,
    label: str | None = None,
    protected: str | None = None,
    force: bool = False,
    driver: Driver | None = None,
    **connection: Unpack[ConnectionOptions],
) -> "Draft":
    """Inspect a database and write a starting config, guessing what is not given."""
    from unbubble.connector.files.output import check_writable
    from unbubble.jobs.init import draft

    path = Path(config)
    if path.exists() and not force:
        raise UnbubbleError(f"{path} exists. Pass --force to replace it, or another --config.")
    check_writable(path)
    with Database(validated(Connection, dict(connection)), driver) as database:
        drafted = draft(database, label, protected)
    path.write_text(drafted.text, "utf-8")
    return drafted


def check(
    config: ConfigLike, job: str | None = None, *, driver: Driver | None = None
) -> "Jobs[Readiness]":
    """Test a job, or with no name every job, against the database. Raise what a run would."""
    from unbubble.jobs.nightly.check import check_in_full

    config = load_config(config)
    _check_unattended(config, chosen := config.select(job))
    with Database(config.neo4j, driver) as database:
        found = {name: check_in_full(database, name, one) for name, one in chosen.items()}
        return Jobs(found, unowned(database, config))


def run(
    config: ConfigLike,
    job: str | None = None,
    *,
    driver: Driver | None = None,
    dry_run: bool = False,
    force: bool = False,
    full: bool = False,
    out: Path | str | None = None,
    due: datetime | None = None,
) -> "RunResult":
    """Run a job once; with `due`, only if that time is still owed a run.

    `full` fits anew and rewrites every list. `out` is a CSV file for the lists that a dry run
    would leave standing.
    The metrics file needs a connection of its own, so it is not written when a driver is given.
    """
    from unbubble.jobs.nightly import metrics
    from unbubble.jobs.nightly.run import AlreadyDone, run_job

    config = load_config(config)
    name, chosen = config.one(job)
    if out is not None:
        _check_preview(Path(out), config, chosen, dry_run)
    if watched := not (dry_run or driver):
        metrics.start_metrics(config)
    failed = None
    try:
        with Database(config.neo4j, driver) as database:
            done = run_job(database, name, chosen, dry_run=dry_run, force=force, full=full, due=due)
    except BaseException as error:
        # Where another run has the job, its result is the one that counts.
        failed = None if isinstance(error, AlreadyDone | LeaseError) else name
        raise
    finally:
        if watched:
            metrics.write_metrics(config, failed)
    if out is not None and done.suggestions is not None:
        from unbubble.connector.files.output import write_table

        write_table(Path(out), done.suggestions.compact())
    return done


def _check_preview(out: Path, config: Config, job: Job, dry_run: bool) -> None:
    from unbubble.connector.files.output import check_writable

    if not dry_run:
        raise UnbubbleError(
            "--out is for the lists that a dry run would publish. Pass --dry-run, or leave it out."
        )
    if not job.suggest:
        raise UnbubbleError("This job only infers, so it has no lists to write. Leave out --out.")
    check_writable(out, [job.origin.file, config.neo4j.password_path, config.metrics_file])


def schedule(config: Path | str, *, poll_seconds: float = 5, json_logs: bool = False) -> None:
    """Run every job when it is due or requested, each in a process of its own, until Ctrl-C."""
    from unbubble.jobs.nightly.launcher import Launcher
    from unbubble.jobs.nightly.scheduler import serve

    settings = load_config(config)
    _check_unattended(settings, settings.select(None))
    serve(settings, Launcher(Path(config), json_logs), poll_seconds)


def status(
    config: ConfigLike, job: str | None = None, *, runs: int = 5, driver: Driver | None = None
) -> Health:
    """Return the last runs, freshness and next run of a job, or with no name of every job."""
    config, found = load_config(config), {}
    with Database(config.neo4j, driver) as database:
        for name, chosen in config.select(job).items():
            require_own(database, name, chosen)
            found[name] = Status.of(database, name, chosen, runs)
        return Health(found, unowned(database, config))


def query(
    config: ConfigLike,
    name: str,
    job: str | None = None,
    *,
    driver: Driver | None = None,
    **options: Unpack[QueryOptions],
) -> list[dict[str, Any]]:
    """Run a statement of the query pack, with the job's labels and keys, and return its rows."""
    chosen, config = find_query(name), load_config(config)
    given = validated(_Parameters, dict(options)).model_dump(exclude_none=True)
    given |= {person: str(given[person]) for person in ("id", "other") if person in given}
    if "others" in given:
        given["others"] = list(map(str, given["others"]))
    _refuse_unused(name, options)
    with Database(config.neo4j, driver) as database:
        return ask(database, *config.one(job), chosen, given)


def query_text(
    config: ConfigLike, name: str, job: str | None = None, *, attribute: str | None = None
) -> str:
    """Return that statement, to run it yourself."""
    _refuse_unused(name, ["attribute"] if attribute else [])
    return fit(find_query(name), load_config(config).one(job)[1], attribute)


def clean(
    config: ConfigLike,
    job: str,
    *,
    force: bool = False,
    confirm: Callable[[str], object] = lambda _: True,
    driver: Driver | None = None,
) -> dict[str, int]:
    """Remove all that a job wrote, and return the counts. The config need not have it any more.

    `confirm` is first given the question to ask. Unless it returns true, nothing is removed.
    """
    from unbubble.jobs.nightly.metrics import write_metrics

    config = load_config(config)
    with Database(config.neo4j, driver) as database:
        if job in config.jobs:
            if not force:
                require_own(database, job, config.jobs[job])
        elif job not in (known := {*stored_jobs(database), *config.jobs}):
            raise UnbubbleError(
                f"Neither the config nor the database has a job {job!r}. {near_match(job, known)}"
            )
        question = f"Remove the suggestions, inferences and run history of {job!r}"
        if not confirm(f"{question} from {config.neo4j.uri}?"):
            return {}
        counts = clean_job(database, job, config.jobs.get(job, Running).lease_seconds)
    if not driver:
        write_metrics(config)
    return counts


def _check_unattended(config: Config, names: Iterable[str]) -> None:
    """Refuse a schedule, a zone or a metrics file that would fail when nobody is watching."""
    from unbubble.jobs.nightly.metrics import check_metrics_file

    for name in names:
        Cron.of(name, config.jobs[name])
    if config.metrics_file:
        check_metrics_file(config.metrics_file)


def _refuse_unused(name: str, given: Iterable[str]) -> None:
    chosen = find_query(name)
    if unused := set(given) - {*chosen.parameters, *["attribute"] * chosen.is_about_groups}:
        raise UnbubbleError(f"--{min(unused)} has no effect in the query {name}. Leave it out.")
