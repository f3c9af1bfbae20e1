"""Commands that write a table: suggest and infer."""

from typing import Annotated, Any

from typer import Option, echo

from unbubble.algorithms.inference import METHODS
from unbubble.cli import options as o
from unbubble.cli.console import say, working


@o.takes(o.FILES | o.LISTS | o.METHOD | o.MODEL | o.DASK)
def suggest(
    out: o.Out,
    store_inferred: Annotated[
        bool | None,
        Option("--store-inferred", help="With --infer, keep columns that reveal inferred values."),
    ] = None,
    json: o.Json = False,
    **given: Any,
) -> None:
    """Make fair suggestions for a graph in CSV files."""
    from unbubble.connector.files.output import write_table
    from unbubble.jobs.report.wording import describe
    from unbubble.jobs.suggest import recommend

    o.check_output(out, *given.values())
    with working():
        result = recommend(*o.open_graph(given | {"store_inferred": store_inferred}))
        write_table(out, result.suggestions.table())
    if json:
        echo(result.summary.model_dump_json(indent=2))
    else:
        say([*describe(result.summary), f"Wrote {out}."])


_INFERRING = ("nodes", "edges", "numeric", "declined", "properties", "infer_options", "seed")


@o.takes(o.JOB | {name: (o.FILES | o.MODEL)[name] for name in _INFERRING})
def infer(
    out: o.Out,
    attribute: Annotated[str, Option(help="The column to fill in.")],
    method: Annotated[str, Option(help=f"{', '.join(METHODS)}.")] = "auto",
    **given: Any,
) -> None:
    """Estimate an attribute for people who did not declare it."""
    from unbubble.connector.files.output import write_table
    from unbubble.jobs.infer import infer_attribute

    o.check_output(out, *given.values())
    with working():
        inferred = infer_attribute(
            *o.open_graph(given | {"protected": [attribute], "infer": method})
        )
        write_table(out, inferred.table())
    say([inferred.note, f"Wrote {out}. It is as sensitive as the attribute itself."])


COMMANDS = (suggest, infer)
