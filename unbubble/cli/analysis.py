"""Commands that measure and explain: audit, simulate and report."""

import os
from pathlib import Path
from typing import Annotated

from typer import Option, echo

from unbubble.cli import options as o
from unbubble.cli.console import say, show, working
from unbubble.errors import UnbubbleError


def audit(
    job: o.JobName = None,
    nodes: o.Nodes = None,
    edges: o.Edges = None,
    config: o.MaybeConfig = None,
    protected: o.Protected = None,
    suggestions: Annotated[
        Path | None,
        Option(help="CSV of any system's suggestions: source,target.  [default: the job's own]"),
    ] = None,
    formed: Annotated[
        Path | None, Option(help="CSV of the links that formed afterwards: source,target.")
    ] = None,
    directed: o.Directed = None,
    numeric: o.Numeric = None,
    declined: o.Declined = None,
    json: o.Json = False,
) -> None:
    """Measure segregation today, and what any system's suggestions would do to it."""
    given = dict(locals())
    from unbubble.config import load_config
    from unbubble.connector.files import read_pairs
    from unbubble.graph import Edges
    from unbubble.jobs import audit as auditing
    from unbubble.jobs.audit_text import describe_audit

    with working():
        graph, _ = o.open_graph(given)
        offered, later = (
            Edges(*read_pairs(p, graph)) if p else None for p in (suggestions, formed)
        )
        if offered is None and nodes is None:
            offered = auditing.stored_suggestions(
                load_config(config or o.DEFAULT_CONFIG), job, graph
            )
        found = auditing.audit(graph, offered, later)
    if json:
        echo(found.model_dump_json(indent=2))
    else:
        show(describe_audit(found))


def simulate(
    job: o.JobName = None,
    nodes: o.Nodes = None,
    edges: o.Edges = None,
    config: o.MaybeConfig = None,
    protected: o.Protected = None,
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
    plot: Annotated[
        Path | None, Option("--plot", "--out", help="The plot to draw: .png, .svg or .pdf.")
    ] = None,
    top_k: o.TopK = None,
    predictor: o.Predictor = None,
    fairness: o.Fairness = None,
    infer: o.Infer = None,
    target_modred: o.TargetModred = None,
    max_accuracy_loss: o.MaxAccuracyLoss = None,
    max_exposure: o.MaxExposure = None,
    directed: o.Directed = None,
    weight: o.Weight = None,
    time: o.Time = None,
    exclude: o.Exclude = None,
    numeric: o.Numeric = None,
    declined: o.Declined = None,
    properties: o.Properties = None,
    predictor_options: o.PredictorOptions = None,
    fairness_options: o.FairnessOptions = None,
    infer_options: o.InferOptions = None,
    seed: o.Seed = None,
    json: o.Json = False,
) -> None:
    """Follow segregation through many rounds of suggest-and-accept, against Adamic-Adar."""
    given = dict(locals())
    from unbubble.jobs import simulation
    from unbubble.jobs.plots import plot_format
    from unbubble.jobs.simulation_views import describe_simulation, plot_simulation

    plan = simulation.plan_of(**{name: given[name] for name in simulation.Plan.model_fields})
    if plot:
        plot_format(plot)
        o.check_outputs(given, "plot")
    with working():
        result = simulation.simulate(*o.open_graph(given), plan)
    if json:
        echo(result.model_dump_json(indent=2))
    else:
        show(describe_simulation(result))
    if plot:
        plot_simulation(result, plot)
        echo(f"Wrote {plot}.", err=json)


def report(
    job: o.JobName = None,
    config: Annotated[
        Path | None, Option(help="The config of the job.  [default: config.toml]")
    ] = None,
    out: Annotated[Path, Option(help="The page to write.")] = Path("report.html"),
    nodes: o.Nodes = None,
    edges: o.Edges = None,
    protected: o.Protected = None,
    top_k: o.TopK = None,
    predictor: o.Predictor = None,
    fairness: o.Fairness = None,
    infer: o.Infer = None,
    target_modred: o.TargetModred = None,
    max_accuracy_loss: o.MaxAccuracyLoss = None,
    max_exposure: o.MaxExposure = None,
    directed: o.Directed = None,
    weight: o.Weight = None,
    time: o.Time = None,
    exclude: o.Exclude = None,
    numeric: o.Numeric = None,
    declined: o.Declined = None,
    properties: o.Properties = None,
    predictor_options: o.PredictorOptions = None,
    fairness_options: o.FairnessOptions = None,
    infer_options: o.InferOptions = None,
    dask: o.Dask = None,
    seed: o.Seed = None,
) -> None:
    """Write one HTML page on a job's last published run, or on a new run on files."""
    given = dict(locals())
    from unbubble.config import load_config
    from unbubble.jobs.report import on_graph, on_job, write_report

    if nodes or edges:
        o.check_outputs(given, "out")
        with working():
            subject = on_graph(*o.open_graph(given), source="/".join(Path(edges or "").parts[-2:]))
    else:
        if stray := [n for n, v in given.items() if v is not None and n not in _JOB_REPORT]:
            raise UnbubbleError(
                f"A job's report shows a past run, whose `{stray[0]}` cannot be changed. Leave "
                "that option out, or pass --nodes and --edges for a new run on files."
            )
        config = config or Path(os.environ.get("UNBUBBLE_CONFIG", o.DEFAULT_CONFIG))
        o.check_outputs({"config": config, "out": out}, "out")
        subject = on_job(load_config(config), job)
    say([*write_report(subject, out), f"Wrote {out}."])


_JOB_REPORT = ("job", "config", "out")
COMMANDS = (audit, simulate, report)
