"""Options that several commands share. One left at None takes the settings' own default."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from unbubble.algorithms.fairness import RERANKERS
from unbubble.algorithms.inference import METHODS
from unbubble.algorithms.predictors import PREDICTORS
from unbubble.errors import UnbubbleError

if TYPE_CHECKING:
    from unbubble.config import Settings
    from unbubble.graph import Graph

DEFAULT_CONFIG = Path("config.toml")
JobName = Annotated[str | None, Argument(metavar="[JOB]", help="A job of the config.")]
ConfigFile = Annotated[Path, Option("--config", envvar="UNBUBBLE_CONFIG", help="The config file.")]
MaybeConfig = Annotated[
    Path | None, Option("--config", help="Read a job's graph from Neo4j, in place of files.")
]
Nodes = Annotated[Path | None, Option(help="CSV of people: id, then any attributes.")]
Edges = Annotated[Path | None, Option(help="CSV of links: source,target.")]
Exclude = Annotated[Path | None, Option(help="CSV of pairs never to suggest: source,target.")]
Out = Annotated[Path, Option(help="The CSV to write.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Protected = Annotated[list[str] | None, Option(help="The protected column. Repeat for several.")]
Numeric = Annotated[
    list[str] | None, Option(help="A column that is a number, not a set of groups.")
]
Declined = Annotated[list[str] | None, Option(help="A value that means 'prefer not to say'.")]
Properties = Annotated[
    list[str] | None, Option("--properties", "--property", help="A column that models may use.")
]
Directed = Annotated[bool | None, Option("--directed", help="Links point from source to target.")]
Weight = Annotated[str | None, Option(help="The column of link weights.")]
Time = Annotated[str | None, Option(help="The column that says when each link formed.")]
TopK = Annotated[int | None, Option(help="Suggestions for each person.  [default: 10]")]
Predictor = Annotated[str | None, Option(help=f"{', '.join(PREDICTORS)}.  [default: learned]")]
Fairness = Annotated[str | None, Option(help=f"{', '.join(RERANKERS)}.  [default: modred]")]
Infer = Annotated[
    str | None, Option(help=f"Estimate undeclared values: {', '.join(METHODS)}.  [default: off]")
]
TargetModred = Annotated[
    list[str] | None,
    Option(metavar="[COLUMN=]NUMBER", help="The modred to aim for, or one column's.  [default: 1]"),
]
MaxAccuracyLoss = Annotated[
    float | None, Option(help="The share of hits that fairness may cost.  [default: 0.1]")
]
MaxExposure = Annotated[
    str | None, Option(help="The most lists that one person may be in, or off.  [default: auto]")
]
Seed = Annotated[int | None, Option(help="Seeds every random choice.  [default: 0]")]
Dask = Annotated[str | None, Option(help="The address of a Dask scheduler to score on.")]


def _parameters(of: str) -> Any:
    return Option(f"--{of}-option", metavar="NAME=VALUE", help="A parameter of that method.")


PredictorOptions = Annotated[list[str] | None, _parameters("predictor")]
FairnessOptions = Annotated[list[str] | None, _parameters("fairness")]
InferOptions = Annotated[list[str] | None, _parameters("infer")]


def open_graph(given: Mapping[str, Any]) -> tuple["Graph", "Settings"]:
    """Read the graph that a command's arguments name: files, or a job's graph in Neo4j.

    `given` is the command's `locals()`. Those named like settings override a job's own.
    """
    from unbubble.config import Settings, load_config, validated
    from unbubble.jobs.sources import Files, load, load_job

    chosen = {name: given[name] for name in Settings.model_fields if given.get(name) is not None}
    for name in ("predictor_options", "fairness_options", "infer_options"):
        if name in chosen:
            chosen[name] = _assignments(chosen[name])
    if aims := chosen.get("target_modred"):
        chosen["target_modred"] = (
            aims[0] if len(aims) == 1 and "=" not in aims[0] else _assignments(aims)
        )
    nodes, edges, config = given.get("nodes"), given.get("edges"), given.get("config")
    if (config or given.get("job")) and not (nodes or edges):
        return load_job(load_config(config or DEFAULT_CONFIG), given.get("job"), chosen)
    if config or not (nodes and edges):
        either = ", or else --config" if "config" in given else ""
        raise UnbubbleError(f"Name one graph: pass both --nodes and --edges{either}.")
    if "protected" not in chosen:
        raise UnbubbleError("No protected attribute was named. Pass --protected COLUMN.")
    settings = validated(Settings, chosen, "Options")
    return load(Files(nodes, edges, given.get("exclude")), settings), settings


def check_outputs(given: Mapping[str, Any], *outputs: str) -> None:
    """Refuse, before any work, output arguments that cannot be written or that name an input."""
    from unbubble.connector.output import check_writable

    for name in outputs:
        if given[name] is not None:
            others = [v for other, v in given.items() if isinstance(v, Path) and other != name]
            check_writable(given[name], others)


def _assignments(texts: list[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise UnbubbleError(f"{text!r} does not say what it sets. Write it as NAME=VALUE.")
    return {name: value for name, _, value in (text.rpartition("=") for text in texts)}
