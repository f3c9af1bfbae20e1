"""Commands for a job in service: schedule, status, query and clean."""

import sys
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Exit, Option, confirm, echo

from unbubble.cli import options as o
from unbubble.cli.console import say, working
from unbubble.cli.job import interrupted_by_signals
from unbubble.cli.setup import check_unattended
from unbubble.errors import UnbubbleError, near_match

if TYPE_CHECKING:
    from unbubble.cypher.pack import Query


def schedule(
    context: Context,
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    poll_seconds: Annotated[
        float, Option(min=0.1, max=3600, help="How often to look for requests and missed runs.")
    ] = 5,
) -> None:
    """Run every job when it is due or requested, until stopped."""
    with suppress(KeyboardInterrupt), interrupted_by_signals():
        from unbubble.jobs.nightly.launcher import Launcher
        from unbubble.jobs.nightly.scheduler import serve
        from unbubble.settings.config import load_config

        settings = load_config(config)
        check_unattended(settings, settings.select(None))
        json_logs = context.find_root().params["log_format"] == "json"
        serve(settings, Launcher(config, json_logs), poll_seconds)


def status(
    job: o.JobName = None,
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    runs: Annotated[int, Option(min=0, max=10_000, help="How many runs to show.")] = 5,
    json: o.Json = False,
) -> None:
    """Show last runs, freshness and the next run. Exits with 1 if a job is stale or failed."""
    from dataclasses import asdict

    from unbubble.connector.neo4j.database import Database
    from unbubble.jobs.nightly.ownership import require_own, unowned
    from unbubble.jobs.nightly.status import Status
    from unbubble.settings.config import load_config

    settings = load_config(config)
    with Database(settings.neo4j) as database:
        found = []
        for name, chosen in settings.select(job).items():
            require_own(database, name, chosen)
            found.append(Status.of(database, name, chosen, runs))
        others = unowned(database, settings)
    fresh, failed = all(one.fresh for one in found), any(one.failed for one in found)
    if json:
        jobs = {one.job: asdict(one) for one in found}
        left = {one.job: one.has for one in others}
        _print_json({"fresh": fresh, "failed": failed, "jobs": jobs, "unowned": left})
    else:
        say(line for one in found for line in one.lines())
        say(one.line() for one in others)
    raise Exit(failed or not fresh)


def query(
    context: Context,
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Leave out to list them.")] = None,
    job: o.JobName = None,
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    id: Annotated[str | None, Option(help="The key of a person.")] = None,
    other: Annotated[str | None, Option(help="The key of the person suggested to them.")] = None,
    limit: Annotated[int, Option(min=1, max=2**31 - 1, help="The most rows or names.")] = 20,
    hours: Annotated[float, Option(min=0, help="The age at which a list is stale.")] = 30,
    attribute: Annotated[str | None, Option(help="One of several protected attributes.")] = None,
    show: Annotated[bool, Option("--print", help="Print the statement; run nothing.")] = False,
    json: o.Json = False,
) -> None:
    """Run a statement of the query pack, with the job's own labels and keys."""
    given = {"id": id, "other": other, "limit": limit, "hours": hours, "attribute": attribute}
    from unbubble.connector.neo4j.database import Database
    from unbubble.cypher.pack import find_query, queries
    from unbubble.jobs.query import ask, fit
    from unbubble.settings.config import load_config

    if name is None:
        _refuse_unused(context, [*given, "show"], "without the NAME of a query")
        rows: list[dict[str, Any]] = [
            {
                "query": one.name,
                "options": " ".join(f"--{p}" for p in one.parameters if p in given),
                "purpose": one.purpose,
            }
            for one in queries().values()
        ]
    else:
        chosen, settings = find_query(name), load_config(config)
        job, its_settings = settings.one(job)
        unused = [option for option in given if option not in _options(chosen)]
        _refuse_unused(context, unused, f"in the query {name}")
        if show:
            _refuse_unused(context, [*chosen.parameters, "json"], "with --print")
            echo(fit(chosen, its_settings, attribute), nl=False)
            return
        with Database(settings.neo4j) as database:
            rows = ask(database, job, its_settings, chosen, given)
    (_print_json if json else _print_table)(rows)


def _options(query: "Query") -> list[str]:
    return [*query.parameters, "attribute"] if query.is_about_groups else query.parameters


def _refuse_unused(context: Context, names: list[str], where: str) -> None:
    for option in context.command.params:
        source = context.get_parameter_source(option.name) if option.name in names else None
        if source and source.name == "COMMANDLINE":
            raise UnbubbleError(f"{option.opts[0]} has no effect {where}. Leave it out.")


def clean(
    job: Annotated[str, Argument(help="A job of the config, or one that it once had.")],
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    force: Annotated[
        bool, Option("--force", help="Remove it even if it last ran for other people.")
    ] = False,
) -> None:
    """Remove all that a job wrote. Dismissals stay, since they are the application's."""
    from unbubble.connector.neo4j.cleaner import clean_job, stored_jobs
    from unbubble.connector.neo4j.database import Database
    from unbubble.jobs.nightly.metrics import write_metrics
    from unbubble.jobs.nightly.ownership import require_own
    from unbubble.settings.config import Job, load_config

    settings = load_config(config)
    with Database(settings.neo4j) as database:
        if job in settings.jobs:
            if not force:
                require_own(database, job, settings.jobs[job])
        elif job not in (known := {*stored_jobs(database), *settings.jobs}):
            raise UnbubbleError(
                f"Neither the config nor the database has a job {job!r}. {near_match(job, known)}"
            )
        if not yes and not sys.stdin.isatty():
            raise UnbubbleError(
                "There is no terminal to ask on, so nothing was removed. Pass --yes."
            )
        if not yes:
            question = f"Remove the suggestions, inferences and run history of {job!r}"
            confirm(f"{question} from {settings.neo4j.uri}?", abort=True)
        usual = Job.model_fields["lease_seconds"].default
        with working():
            counts = clean_job(
                database, job, getattr(settings.jobs.get(job), "lease_seconds", usual)
            )
    write_metrics(settings)
    removed = ", ".join(f"{count:,} {what.replace('_', ' ')}" for what, count in counts.items())
    say([f"Removed job {job}: {removed}."])


def _print_json(value: object) -> None:
    from pydantic_core import to_json

    echo(to_json(value, indent=2, inf_nan_mode="null"))


def _print_table(rows: list[dict[str, Any]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    if not rows:
        echo("No rows.")
        return
    filled = [name for name in rows[0] if any(row[name] is not None for row in rows)] or [*rows[0]]
    table = Table(*(Column(name, overflow="fold") for name in filled), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(_cell(row[name]) for name in filled))
    width = None if sys.stdout.isatty() else 10_000
    Console(width=width, markup=False, emoji=False, highlight=False).print(table)


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.4f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S} UTC"
        case list():
            return ", ".join(map(_cell, value))
    # A key could hold codes that a terminal would obey.
    return str(value) if str(value).isprintable() else repr(value)


COMMANDS = (schedule, status, query, clean)
