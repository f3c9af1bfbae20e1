"""Commands that set a job up: init and check."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

from typer import Option

from unbubble.cli import options as o
from unbubble.cli.console import say, working
from unbubble.errors import UnbubbleError

if TYPE_CHECKING:
    from unbubble.settings.config import Config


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
    from unbubble.connector.neo4j.database import Database
    from unbubble.jobs.init import draft
    from unbubble.jobs.nightly.check import name_values
    from unbubble.settings.config import Connection
    from unbubble.settings.validation import validated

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
            f"{job.relationships[0]}, with {job.protected[0]} protected. These are guesses."
        ]
    )
    if starter.refusals:
        say([f"Under `declined`, as they look like a refusal: {name_values(starter.refusals)}."])
    say([f"Read the file, then run: unbubble check --config {config}"])


def check(job: o.JobName = None, config: o.ConfigFile = o.DEFAULT_CONFIG) -> None:
    """Test the config against the database, and estimate each job's time and memory."""
    from unbubble.connector.neo4j.database import Database
    from unbubble.jobs.nightly.check import check_in_full
    from unbubble.jobs.nightly.ownership import unowned
    from unbubble.settings.config import load_config

    settings = load_config(config)
    check_unattended(settings, settings.select(job))
    with Database(settings.neo4j) as database:
        for name, chosen in settings.select(job).items():
            with working():
                found = check_in_full(database, name, chosen)
            needs = found.needs
            say(
                [
                    f"Job {name} is ready: {found.people:,} people and {found.links:,} links.",
                    f"Expect about {_duration(needs.compute_seconds)} to compute, "
                    f"{_duration(needs.write_seconds)} to write, and {needs.bytes / 1e9:.1f} GB.",
                    f"It adds up to {found.most_relationships:,} relationships and "
                    f"{found.most_nodes:,} nodes to the database.",
                    *(f"Warning: {warning}" for warning in found.warnings),
                ]
            )
        say(f"Warning: {stored.line()}" for stored in unowned(database, settings))


def check_unattended(settings: "Config", names: Iterable[str]) -> None:
    """Refuse a schedule, a zone or a metrics file that would fail when nobody is watching."""
    from unbubble.jobs.nightly.cron import Cron

    for name in names:
        Cron.of(name, settings.jobs[name])
    if settings.metrics_file:
        from unbubble.jobs.nightly.metrics import check_metrics_file

        check_metrics_file(settings.metrics_file)


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


COMMANDS = (init, check)
