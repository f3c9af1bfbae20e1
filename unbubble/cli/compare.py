"""Commands that judge pairs and methods: score and evaluate."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, echo

from unbubble.cli import options as o
from unbubble.cli.console import say, show, working


@o.takes(o.FILES | o.METHOD | o.MODEL)
def score(
    pairs: Annotated[Path, Option(help="CSV of pairs to score: source,target.")],
    out: o.Out,
    train: Annotated[
        Path | None, Option(help="CSV of pairs to learn from: source,target,label.")
    ] = None,
    store_inferred: Annotated[
        bool | None,
        Option("--store-inferred", help="With --infer, keep `score`, which reveals the values."),
    ] = None,
    json: o.Json = False,
    **given: Any,
) -> None:
    """Score given pairs, and predict which are links."""
    from unbubble.connector.files.output import write_table
    from unbubble.jobs.inputs.pairs import load_examples, load_pairs
    from unbubble.jobs.score import score_pairs

    o.check_output(out, pairs, train, *given.values())
    with working():
        graph, settings = o.open_graph(given | {"store_inferred": store_inferred})
        result = score_pairs(graph, settings, load_pairs(pairs, graph), load_examples(train, graph))
        write_table(out, result.table())
    if json:
        echo(result.summary.model_dump_json(indent=2))
    else:
        say([*result.summary.describe(), f"Wrote {out}."])


def _several(flag: str, what: str, default: str) -> Any:
    return Option(flag, help=f"{what}. Repeat for several.  [default: {default}]")


@o.takes(o.JOB | o.FILES | o.LISTS | o.MODEL)
def evaluate(
    protocol: Annotated[str, Option(help="ranking, paper or inference.")] = "ranking",
    predictors: Annotated[
        list[str] | None,
        _several("--predictor", "A predictor, such as flip:alpha=0.2", "adamic-adar, learned"),
    ] = None,
    post_processors: Annotated[
        list[str] | None,
        _several("--fairness", "A re-ranker, such as greedy:share=0.1", "off, greedy, modred"),
    ] = None,
    methods: Annotated[list[str] | None, _several("--method", "An inference method", "all")] = None,
    shares: Annotated[
        list[float] | None, _several("--share", "A labelled share", "0.1, 0.2, 0.5, 0.9")
    ] = None,
    repeats: Annotated[int | None, Option(help="How many splits to test on.  [default: 3]")] = None,
    plot: o.Plot = None,
    json: o.Json = False,
    **given: Any,
) -> None:
    """Compare methods on links, or values, that are hidden from them."""
    from unbubble.jobs import evaluate as evaluation
    from unbubble.jobs.inputs.relevance import refuse_unused
    from unbubble.jobs.report.plots import plot_format

    plan = evaluation.plan_of(
        protocol=protocol,
        predictors=predictors,
        fairness=post_processors,
        methods=methods,
        shares=shares,
        repeats=repeats,
    )
    refuse_unused(f"the {plan.protocol} protocol", (n for n in given if given[n] is not None))
    if plot:
        plot_format(plot)
        o.check_output(plot, *given.values())
    with working():
        result = evaluation.evaluate(*o.open_graph(given), plan)
    if json:
        echo(result.model_dump_json(indent=2))
    else:
        show(result.describe())
    if plot:
        result.plot(plot)
        echo(f"Wrote {plot}.", err=json)


COMMANDS = (score, evaluate)
