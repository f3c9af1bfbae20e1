"""Commands that set a job up and run it: init, check and run."""

from typing import Annotated

from typer import Exit, Option

from unbubble.cli import options as o
from unbubble.cli.console import fail, say, working
from unbubble.errors import UnbubbleError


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
    from unbubble.config import Connection, validated
    from unbubble.connector.database import Database
    from unbubble.jobs.starter import draft

    if config.exists() and not force:
        raise UnbubbleError(f"{config} exists. Pass --force to replace it, or another --config.")
    o.check_outputs({"config": config}, "config")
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
    with Database(settings.neo4j) as database:
        for name, chosen in settings.select(job).items():
            census, needs = check_job(database, chosen)
            say(
                [
                    f"Job {name} is ready: {census.people:,} people and up to {census.links:,} links.",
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
) -> None:
    """Run a job once, or with no name every job."""
    from unbubble.config import load_config
    from unbubble.connector.database import Database
    from unbubble.jobs.nightly import run_job
    from unbubble.jobs.wording import describe

    settings, failed = load_config(config), False
    jobs = settings.select(job)
    with Database(settings.neo4j) as database:
        for name, chosen in jobs.items():
            try:
                with working():
                    result = run_job(database, name, chosen, dry_run=dry_run, force=force)
            except UnbubbleError as error:
                fail(f"{name}: {error}" if len(jobs) > 1 else str(error))
                failed = True
                continue
            verdict = (
                f"published as run {result.id}" if result.id else "passed; nothing was written"
            )
            say([*(describe(result.summary) if result.summary else ()), *result.notes])
            say([f"Job {name} {verdict}."])
    raise Exit(failed)


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


COMMANDS = (init, check, run)
