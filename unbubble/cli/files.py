"""Commands that write a table: suggest and infer."""

from typing import Annotated

from typer import Option, echo

from unbubble.algorithms.inference import METHODS
from unbubble.cli import options as o
from unbubble.cli.console import say, working


def suggest(
    out: o.Out,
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
    store_inferred: Annotated[
        bool | None,
        Option("--store-inferred", help="With --infer, keep columns that reveal inferred values."),
    ] = None,
    predictor_options: o.PredictorOptions = None,
    fairness_options: o.FairnessOptions = None,
    infer_options: o.InferOptions = None,
    dask: o.Dask = None,
    seed: o.Seed = None,
    json: o.Json = False,
) -> None:
    """Make fair suggestions for a graph in CSV files."""
    given = dict(locals())
    from unbubble.connector.output import write_table
    from unbubble.jobs.recommend import recommend
    from unbubble.jobs.wording import describe

    o.check_outputs(given, "out")
    with working():
        result = recommend(*o.open_graph(given))
        write_table(out, result.suggestions.table())
    if json:
        echo(result.summary.model_dump_json(indent=2))
    else:
        say([*describe(result.summary), f"Wrote {out}."])


def infer(
    out: o.Out,
    attribute: Annotated[str, Option(help="The column to fill in.")],
    job: o.JobName = None,
    nodes: o.Nodes = None,
    edges: o.Edges = None,
    config: o.MaybeConfig = None,
    method: Annotated[str, Option(help=f"{', '.join(METHODS)}.")] = "auto",
    numeric: o.Numeric = None,
    declined: o.Declined = None,
    properties: o.Properties = None,
    infer_options: o.InferOptions = None,
    seed: o.Seed = None,
) -> None:
    """Estimate an attribute for people who did not declare it."""
    given = dict(locals(), protected=[attribute], infer=method)
    from unbubble.connector.output import write_table
    from unbubble.jobs.inference import infer_attribute

    o.check_outputs(given, "out")
    with working():
        inferred = infer_attribute(*o.open_graph(given))
        write_table(out, inferred.table())
    say([inferred.note, f"Wrote {out}. It is as sensitive as the attribute itself."])


COMMANDS = (suggest, infer)
