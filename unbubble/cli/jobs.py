"""Commands for a config's jobs."""

import re
import sys
from contextlib import ExitStack, suppress
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Exit, Option, confirm, echo

import unbubble
from unbubble.cli import options as o
from unbubble.cli.console import fail, interrupted_by_signals, print_json, print_table, say, working
from unbubble.errors import UnbubbleError
from unbubble.settings.declared import Connecting, Querying
from unbubble.settings.kinds import settings_of

if TYPE_CHECKING:
    from unbubble.settings.config import Config

STOPPED = 130


@o.takes(settings_of(Connecting))
def init(
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    label: Annotated[str | None, Option(help="The label of people, in place of a guess.")] = None,
    protected: Annotated[str | None, Option(help="The attribute, in place of a guess.")] = None,
    force: Annotated[bool, Option("--force", help="Replace an existing config.")] = False,
    **given: Any,
) -> None:
    """Inspect a database and write a starting config. The password comes from NEO4J_PASSWORD."""
    with working():
        drafted = unbubble.init(config, label=label, protected=protected, force=force, **given)
    first = "Settle what is under `undecided` in" if drafted.undecided else "Read"
    say(
        [
            f"Wrote {config}. These are guesses:",
            *drafted.guesses,
            *(f"Undecided: {question}" for question in drafted.undecided),
            f"{first} the file, then run: unbubble check --config {config}",
        ]
    )


def check(job: o.JobName = None, config: o.ConfigFile = o.DEFAULT_CONFIG) -> None:
    """Test the config against the database, and estimate each job's time and memory."""
    from unbubble.jobs.report.words import counted

    with working():
        checked = unbubble.check(config, job)
    for name, found in checked.jobs.items():
        needs = found.needs
        say(
            [
                f"Job {name} is ready: {counted(found.people, 'person')} and "
                f"{counted(found.links, 'link')}.",
                f"Expect about {_duration(needs.compute_seconds)} to compute, "
                f"{_duration(needs.write_seconds)} to write, and {needs.bytes / 1e9:.1f} GB.",
                f"It adds up to {found.most_relationships:,} relationships and "
                f"{found.most_nodes:,} nodes to the database, and a node for each person on whom "
                "the application calls `seen` or `refresh`.",
                *(f"Warning: {warning}" for warning in found.warnings),
            ]
        )
    say(f"Warning: {stored.line()}" for stored in checked.unowned)


def _duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def run(
    job: o.JobName = None,
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    dry_run: Annotated[bool, Option("--dry-run", help="Do everything but write.")] = False,
    out: Annotated[
        Path | None, Option(help="With --dry-run: a CSV for the lists that would stand.")
    ] = None,
    full: Annotated[bool, Option("--full", help="Fit anew and rewrite every list.")] = False,
    force: Annotated[
        bool,
        Option("--force", help="Publish even if the graph or recall halved, or the people differ."),
    ] = False,
    # For the scheduler: run only if this due time is still owed, and say by exit code how it ended.
    due: Annotated[datetime | None, Option(hidden=True, parser=datetime.fromisoformat)] = None,
) -> None:
    """Run a job once, or with no name every job."""
    from unbubble.settings.config import load_config

    settings = load_config(config)
    names = list(settings.select(job))
    if out and len(names) > 1:
        raise UnbubbleError(f"--out takes one job's lists. Name one of {', '.join(names)}.")
    how = {"dry_run": dry_run, "out": out, "full": full, "force": force}
    try:
        with interrupted_by_signals():
            codes = [_run_one(settings, n, len(names) > 1, due, **how) for n in names]
    except KeyboardInterrupt:
        fail("The run was stopped. Every list is whole; run again to finish.")
        raise Exit(STOPPED) from None
    raise Exit(max(codes) if due else any(codes))


def _run_one(settings: "Config", name: str, several: bool, due: datetime | None, **how: Any) -> int:
    from unbubble.connector.neo4j.lease import LeaseError
    from unbubble.jobs.nightly.launcher import Ending, enforce_time_limit
    from unbubble.jobs.nightly.ownership import NameTaken
    from unbubble.jobs.nightly.run import AlreadyDone
    from unbubble.jobs.nightly.store import Refused
    from unbubble.jobs.report.wording import describe

    if due:
        enforce_time_limit(settings.jobs[name])
    try:
        with working():
            result = unbubble.run(settings, name, due=due, **how)
    except AlreadyDone as done:
        say([str(done)])
        return Ending.PUBLISHED
    except UnbubbleError as error:
        fail(f"{name}: {error}" if several or due else str(error))
        if isinstance(error, LeaseError):
            return Ending.BUSY
        return Ending.REFUSED if isinstance(error, Refused | NameTaken) else 1
    verdict = f"published as run {result.id}" if result.id else "passed; nothing was written"
    if how["out"]:
        verdict += f" to the database. Its lists are in {how['out']}"
    say([*(describe(result.summary) if result.summary else ()), *result.notes])
    say(result.changes.lines() if result.changes else ())
    say([f"Job {name} {verdict}."])
    return Ending.PUBLISHED


def schedule(
    context: Context,
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    poll_seconds: Annotated[
        float, Option(min=0.1, max=3600, help="How often to look for requests and missed runs.")
    ] = 5,
) -> None:
    """Run every job when it is due or requested, until stopped."""
    json_logs = context.find_root().params["log_format"] == "json"
    with suppress(KeyboardInterrupt), interrupted_by_signals():
        unbubble.schedule(config, poll_seconds=poll_seconds, json_logs=json_logs)


def status(
    job: o.JobName = None,
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    runs: Annotated[int, Option(min=0, max=10_000, help="How many runs to show.")] = 5,
    json: o.Json = False,
) -> None:
    """Show last runs, freshness and the next run. Exits with 1 if a job is stale or failed."""
    found = unbubble.status(config, job, runs=runs)
    if json:
        overall = {"fresh": found.fresh, "failed": found.failed, "jobs": found.jobs}
        print_json(overall | {"unowned": {one.job: one.has for one in found.unowned}})
    else:
        say(line for one in found.jobs.values() for line in one.lines())
        say(one.line() for one in found.unowned)
    raise Exit(found.failed or not found.fresh)


@o.takes(settings_of(Querying))
def query(
    name: Annotated[str | None, Argument(metavar="[NAME]", help="Leave out to list them.")] = None,
    job: o.JobName = None,
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    show: Annotated[bool, Option("--print", help="Print the statement; run nothing.")] = False,
    json: o.Json = False,
    **given: Any,
) -> None:
    """Run a statement of the query pack, with the job's own labels and keys."""
    from unbubble.cypher.pack import queries

    if name is None:
        _refuse([*given, *["print"] * show], "without the NAME of a query")
        rows: list[dict[str, Any]] = [
            {
                "query": one.name,
                "options": " ".join(f"--{p}" for p in one.parameters if hasattr(Querying, p)),
                "purpose": one.purpose,
            }
            for one in queries().values()
        ]
    elif show:
        text = unbubble.query_text(config, name, job, attribute=given.pop("attribute", None))
        _refuse([*given, *["json"] * json], "with --print")
        echo(text, nl=False)
        return
    else:
        if "others" in given:
            # A key that holds a comma goes in double quotes.
            given["others"] = re.findall(
                r'"[^"]*"|[^,\s](?:[^,]*[^,\s])?', ",".join(given["others"])
            )
        rows = unbubble.query(config, name, job, **given)
    (print_json if json else print_table)(rows)


def _refuse(flags: list[str], where: str) -> None:
    if flags:
        raise UnbubbleError(f"--{flags[0]} has no effect {where}. Leave it out.")


def clean(
    job: Annotated[str, Argument(help="A job of the config, or one that it once had.")],
    config: o.ConfigFile = o.DEFAULT_CONFIG,
    yes: Annotated[bool, Option("--yes", help="Do not ask first.")] = False,
    force: Annotated[
        bool, Option("--force", help="Remove it even if it last ran for other people.")
    ] = False,
) -> None:
    """Remove all that a job wrote. Dismissals stay, since they are the application's."""

    def agreed(question: str) -> bool:
        if not sys.stdin.isatty() and not yes:
            raise UnbubbleError(
                "There is no terminal to ask on, so nothing was removed. Pass --yes."
            )
        if not yes:
            confirm(question, abort=True)
        # The bars start only here, since they would draw over the question.
        bars.enter_context(working())
        return True

    with ExitStack() as bars:
        counts = unbubble.clean(config, job, force=force, confirm=agreed)
    removed = ", ".join(f"{count:,} {what.replace('_', ' ')}" for what, count in counts.items())
    say([f"Removed job {job}: {removed}."])


COMMANDS = (init, check, run, schedule, status, query, clean)
