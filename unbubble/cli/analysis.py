"""Commands that measure and explain: audit, simulate and report."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

from unbubble.cli import options as o
from unbubble.cli.console import say, show, working
from unbubble.errors import UnbubbleError


@o.takes(o.JOB | o.FILES)
def audit(
    suggestions: Annotated[
        Path | None,
        Option(help="CSV of any system's suggestions: source,target.  [default: the job's own]"),
    ] = None,
    formed: Annotated[
        Path | None, Option(help="CSV of the links that formed afterwards: source,target.")
    ] = None,
    json: o.Json = False,
    **given: Any,
) -> None:
    """Measure segregation today, and what any system's suggestions would do to it."""
    from unbubble.jobs import audit as auditing
    from unbubble.jobs.inputs.pairs import load_pairs
    from unbubble.jobs.report.audit import describe_audit
    from unbubble.settings.config import load_config

    with working():
        graph, _ = o.open_graph(given)
        offered, later = (load_pairs(p, graph) if p else None for p in (suggestions, formed))
        if offered is None and given["nodes"] is None:
            config = load_config(o.config_path(given["config"]))
            offered = auditing.stored_suggestions(config, given["job"], graph)
        found = auditing.audit(graph, offered, later)
    if json:
        echo(found.model_dump_json(indent=2))
    else:
        show(describe_audit(found))


@o.takes(o.JOB | o.FILES | o.LISTS | o.METHOD | o.MODEL)
def simulate(
    rounds: Annotated[int | None, Option(help="Rounds of suggestions.  [default: 10]")] = None,
    acceptance: Annotated[
        str | None, Option(help="mutual-friends, hidden-links or flat.  [default: mutual-friends]")
    ] = None,
    acceptance_rate: Annotated[
        float | None, Option(help="The highest chance of acceptance.  [default: 0.2]")
    ] = None,
    cross_acceptance: Annotated[
        list[float] | None,
        Option(help="Multiplies the chance between groups. Repeatable.  [default: 1 and 0.5]"),
    ] = None,
    plot: o.Plot = None,
    json: o.Json = False,
    **given: Any,
) -> None:
    """Follow segregation through many rounds of suggest-and-accept, against Adamic-Adar."""
    from unbubble.jobs import simulate as simulation
    from unbubble.jobs.report.plots import plot_format
    from unbubble.jobs.report.simulation import describe_simulation, plot_simulation

    plan = simulation.plan_of(
        rounds=rounds,
        acceptance=acceptance,
        acceptance_rate=acceptance_rate,
        cross_acceptance=cross_acceptance,
    )
    if plot:
        plot_format(plot)
        o.check_output(plot, *given.values())
    with working():
        result = simulation.simulate(*o.open_graph(given), plan)
    if json:
        echo(result.model_dump_json(indent=2))
    else:
        show(describe_simulation(result))
    if plot:
        plot_simulation(result, plot)
        echo(f"Wrote {plot}.", err=json)


@o.takes(o.FILES | o.LISTS | o.METHOD | o.MODEL | o.DASK)
def report(
    job: o.JobName = None,
    config: Annotated[
        Path | None, Option(help="The config of the job.  [default: config.toml]")
    ] = None,
    out: Annotated[Path, Option(help="The page to write.")] = Path("report.html"),
    **given: Any,
) -> None:
    """Write one HTML page on a job's last published run, or on a new run on files."""
    from unbubble.jobs.report.page import on_graph, on_job, write_report
    from unbubble.settings.config import load_config

    if given["nodes"] or given["edges"]:
        o.check_output(out, *given.values())
        with working():
            graph, settings = o.open_graph(given | {"config": config, "job": job})
            subject = on_graph(graph, settings, source="/".join(given["edges"].parts[-2:]))
    else:
        if stray := [name for name, value in given.items() if value is not None]:
            raise UnbubbleError(
                f"A job's report shows a past run, whose `{stray[0]}` cannot be changed. Leave "
                "that option out, or pass --nodes and --edges for a new run on files."
            )
        config = o.config_path(config)
        o.check_output(out, config)
        subject = on_job(load_config(config), job)
    say([*write_report(subject, out), f"Wrote {out}."])


COMMANDS = (audit, simulate, report)
