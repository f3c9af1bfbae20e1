"""Options that several commands share. One left at None takes the settings' own default."""

import inspect
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from unbubble.algorithms.fairness import RERANKERS
from unbubble.algorithms.inference import METHODS
from unbubble.algorithms.predictors import PREDICTORS
from unbubble.errors import UnbubbleError

if TYPE_CHECKING:
    from unbubble.graph import Graph
    from unbubble.settings import Settings

DEFAULT_CONFIG, _CONFIG_VARIABLE = Path("config.toml"), "UNBUBBLE_CONFIG"
JobName = Annotated[str | None, Argument(metavar="[JOB]", help="A job of the config.")]
ConfigFile = Annotated[Path, Option("--config", envvar=_CONFIG_VARIABLE, help="The config file.")]
Out = Annotated[Path, Option(help="The CSV to write.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Plot = Annotated[
    Path | None, Option("--plot", "--out", help="The plot to draw: .png, .svg or .pdf.")
]
Command = Callable[..., None]


def _option(kind: Any, text: str, *flags: str, metavar: str | None = None) -> Any:
    return Annotated[kind | None, Option(*flags, help=text, metavar=metavar)]


def _parameters(of: str) -> Any:
    return _option(list[str], "A parameter of that method.", f"--{of}-option", metavar="NAME=VALUE")


JOB = {
    "job": JobName,
    "config": _option(
        Path, f"Read a job's graph from Neo4j, not files.  [env var: {_CONFIG_VARIABLE}]"
    ),
}
FILES = {
    "nodes": _option(Path, "CSV of people: id, then any attributes."),
    "edges": _option(Path, "CSV of links: source,target."),
    "protected": _option(list[str], "The protected column. Repeat for several."),
    "numeric": _option(list[str], "A column that is a number, not a set of groups."),
    "declined": _option(list[str], "A value that means 'prefer not to say'."),
    "directed": _option(bool, "Links point from source to target.", "--directed"),
}
MODEL = {
    "properties": _option(list[str], "A column that models may use.", "--properties", "--property"),
    "weight": _option(str, "The column of link weights."),
    "time": _option(str, "The column that says when each link formed."),
    "infer": _option(str, f"Estimate undeclared values: {', '.join(METHODS)}.  [default: off]"),
    "infer_options": _parameters("infer"),
    "target_modred": _option(
        list[str],
        "The modred to aim for, or one column's.  [default: 1]",
        metavar="[COLUMN=]NUMBER",
    ),
    "max_accuracy_loss": _option(
        float, "The share of hits that fairness may cost.  [default: 0.1]"
    ),
    "seed": _option(int, "Seeds every random choice.  [default: 0]"),
}
METHOD = {
    "predictor": _option(str, f"{', '.join(PREDICTORS)}.  [default: learned]"),
    "predictor_options": _parameters("predictor"),
    "fairness": _option(str, f"{', '.join(RERANKERS)}.  [default: modred]"),
    "fairness_options": _parameters("fairness"),
}
LISTS = {
    "public": _option(list[str], "A protected column that profiles show anyway."),
    "top_k": _option(int, "Suggestions for each person.  [default: 10]"),
    "max_exposure": _option(
        str, "The most lists that one person may be in, or off.  [default: auto]"
    ),
    "exclude": _option(Path, "CSV of pairs never to suggest: source,target."),
}
DASK = {"dask": _option(str, "The address of a Dask scheduler to score on.")}


def takes(shared: Mapping[str, Any]) -> Callable[[Command], Command]:
    """Offer these options ahead of a command's own. It gets them in its `**given`."""

    def extend(command: Command) -> Command:
        *own, _ = inspect.signature(command).parameters.values()
        kind = inspect.Parameter.KEYWORD_ONLY
        added = [inspect.Parameter(n, kind, default=None, annotation=a) for n, a in shared.items()]
        command.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [*added, *(parameter.replace(kind=kind) for parameter in own)]
        )
        return command

    return extend


def open_graph(given: Mapping[str, Any]) -> tuple["Graph", "Settings"]:
    """Read the graph that a command's arguments name: files, or a job's graph in Neo4j.

    Those named like settings override a job's own.
    """
    from unbubble.jobs.inputs.sources import Files, load, load_job
    from unbubble.settings import Settings
    from unbubble.settings.config import load_config
    from unbubble.settings.validation import validated

    chosen = {name: given[name] for name in Settings.model_fields if given.get(name) is not None}
    for name in ("predictor_options", "fairness_options", "infer_options"):
        if name in chosen:
            chosen[name] = _assignments(chosen[name])
    if aims := chosen.get("target_modred"):
        chosen["target_modred"] = (
            aims[0] if len(aims) == 1 and "=" not in aims[0] else _assignments(aims)
        )
    nodes, edges, job = given.get("nodes"), given.get("edges"), given.get("job")
    config = given.get("config")
    named = config or job or ("config" in given and os.environ.get(_CONFIG_VARIABLE))
    if named and not (nodes or edges):
        return load_job(load_config(config_path(config)), job, chosen, given.get("exclude"))
    if config or job or not (nodes and edges):
        either = ", or else a job or --config" if "config" in given else ""
        raise UnbubbleError(f"Name one graph: pass both --nodes and --edges{either}.")
    if "protected" not in chosen:
        raise UnbubbleError("No protected attribute was named. Pass --protected COLUMN.")
    settings = validated(Settings, chosen, "Options")
    return load(Files(nodes, edges, given.get("exclude")), settings), settings


def config_path(given: Path | None) -> Path:
    return given or Path(os.environ.get(_CONFIG_VARIABLE) or DEFAULT_CONFIG)


def check_output(path: Path, *given: object) -> None:
    """Refuse, before any work, an output that cannot be written or that is among the inputs."""
    from unbubble.connector.files.output import check_writable

    check_writable(path, [value for value in given if isinstance(value, Path)])


def _assignments(texts: list[str]) -> dict[str, str]:
    for text in texts:
        if "=" not in text:
            raise UnbubbleError(f"{text!r} does not say what it sets. Write it as NAME=VALUE.")
    return {name: value for name, _, value in (text.rpartition("=") for text in texts)}
