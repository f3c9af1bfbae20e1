"""Flags, made from the declared settings, and the graph that a command's arguments name."""

import inspect
import os
import re
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args, get_origin

from typer import Argument, Option

import unbubble
from unbubble.errors import UnbubbleError
from unbubble.settings.kinds import REQUIRED, Setting, alternatives

DEFAULT_CONFIG, _CONFIG_VARIABLE = Path("config.toml"), "UNBUBBLE_CONFIG"
JobName = Annotated[str | None, Argument(metavar="[JOB]", help="A job of the config.")]
ConfigFile = Annotated[Path, Option("--config", envvar=_CONFIG_VARIABLE, help="The config file.")]
Out = Annotated[Path, Option(help="The CSV to write.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Plot = Annotated[
    Path | None, Option("--plot", "--out", help="The plot to draw: .png, .svg or .pdf.")
]
Command = Callable[..., None]


def file(text: str) -> Any:
    return Annotated[Path | None, Option(help=text)]


FILES = {
    "nodes": file("The people: id, then any attributes. Optional if none is used."),
    "edges": file("The links: source,target."),
}
JOB = {
    "job": JobName,
    "config": file(f"Take a job's graph in Neo4j, not files.  [env var: {_CONFIG_VARIABLE}]"),
}
EXCLUDE = {"exclude": file("CSV of pairs never to suggest: source,target.")}


def takes(
    settings: Iterable[Setting], shared: dict[str, Any] | None = None, but: Iterable[str] = ()
) -> Callable[[Command], Command]:
    """Give a command the `shared` options and the settings' flags, ahead of its own options.

    Its `**given` gets the shared options, and those settings that were given.
    """
    flagged = {s.name: s for s in settings if s.about.flags != () and s.name not in but}
    added = (shared or {}) | {name: _flag(setting) for name, setting in flagged.items()}

    def extend(command: Command) -> Command:
        @wraps(command)
        def parsed(**given: Any) -> None:
            for name, setting in flagged.items():
                if (value := given.pop(name)) is not None:
                    shapes = _shapes(setting)
                    given[name] = _table(value, len(shapes) > 1) if dict in shapes else value
            command(**given)

        *own, _ = inspect.signature(command).parameters.values()
        kind = inspect.Parameter.KEYWORD_ONLY
        first = [inspect.Parameter(n, kind, default=None, annotation=a) for n, a in added.items()]
        parsed.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
            [*first, *(parameter.replace(kind=kind) for parameter in own)]
        )
        return parsed

    return extend


def graph(given: dict[str, Any], *, job_by_default: bool = False) -> Any:
    """Take the options that name a graph out of `given`, and return files or a job's graph."""
    takes_job, variable = "config" in given, os.environ.get(_CONFIG_VARIABLE)
    nodes, edges, job, config, exclude = (given.pop(name, None) for name in FILES | JOB | EXCLUDE)
    if takes_job and (config or job or variable or job_by_default) and not (nodes or edges):
        return unbubble.JobGraph(config or Path(variable or DEFAULT_CONFIG), job, exclude)
    if config or job or not edges:
        either = ", or else a job or --config" * takes_job
        raise UnbubbleError(f"Name one graph: pass --edges, with --nodes if you have them{either}.")
    return unbubble.Files(nodes, edges, exclude)


def _shapes(setting: Setting) -> list[Any]:
    return [get_origin(kind) or kind for kind in alternatives(setting.kind)]


def _flag(setting: Setting) -> Any:
    """Return the option. It is None unless given, so that a job's own value stands."""
    shapes, about, metavar = _shapes(setting), setting.about, None
    kind = shapes[0] if shapes in ([bool], [int], [float]) else Path if Path in shapes else str
    text = re.sub(r"`|\[|\]\(.*?\)", "", about.help).partition(". ")[0] + "."
    if dict in shapes:
        kind, metavar = list[str], "NAME=VALUE" if shapes == [dict] else "[NAME=]VALUE"
    elif list in shapes:
        (item,) = get_args(next(alternatives(setting.kind)))
        kind = list[float] if [*alternatives(item)] == [float] else list[str]
        text += " Repeat for several."
    if kind is not bool and setting.default not in (None, REQUIRED, [], {}):
        text += f"  [default: {setting.default}]"
    flags = about.flags or [f"--{setting.name.replace('_', '-')}"]
    option = Option(*flags, help=text, metavar=metavar, envvar=list(about.env) or None)
    return Annotated[kind | None, option]


def _table(texts: list[str], or_one_value: bool) -> dict[str, str] | str:
    for text in texts:
        if "=" not in text:
            if or_one_value and len(texts) == 1:
                return text
            raise UnbubbleError(f"{text!r} does not say what it sets. Write it as NAME=VALUE.")
    return {name: value for name, _, value in (text.rpartition("=") for text in texts)}
