"""Commands that judge pairs and methods: score and evaluate."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from unbubble.cli import options as o
from unbubble.cli.console import say, working


def score(
    pairs: Annotated[Path, Option(help="CSV of pairs to score: source,target.")],
    out: o.Out,
    nodes: o.Nodes = None,
    edges: o.Edges = None,
    train: Annotated[
        Path | None, Option(help="CSV of pairs to learn from: source,target,label.")
    ] = None,
    protected: o.Protected = None,
    predictor: o.Predictor = None,
    fairness: o.Fairness = None,
    infer: o.Infer = None,
    target_modred: o.TargetModred = None,
    max_accuracy_loss: o.MaxAccuracyLoss = None,
    directed: o.Directed = None,
    weight: o.Weight = None,
    time: o.Time = None,
    numeric: o.Numeric = None,
    declined: o.Declined = None,
    properties: o.Properties = None,
    store_inferred: Annotated[
        bool | None,
        Option("--store-inferred", help="With --infer, keep `score`, which reveals the values."),
    ] = None,
    predictor_options: o.PredictorOptions = None,
    fairness_options: o.FairnessOptions = None,
    infer_options: o.InferOptions = None,
    seed: o.Seed = None,
    json: o.Json = False,
) -> None:
    """Score given pairs, and predict which are links."""
    given = dict(locals())
    from unbubble.connector.output import write_table
    from unbubble.jobs.pairs import load_examples, load_pairs
    from unbubble.jobs.scoring import score_pairs

    o.check_outputs(given, "out")
    with working():
        graph, settings = o.open_graph(given)
        result = score_pairs(graph, settings, load_pairs(pairs, graph), load_examples(train, graph))
        write_table(out, result.table())
    if json:
        echo(result.summary.model_dump_json(indent=2))
    else:
        say([*result.summary.describe(), f"Wrote {out}."])


COMMANDS = (score,)
