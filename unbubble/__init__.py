"""People you may know, for Neo4j: accurate suggestions that reduce segregation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from unbubble.errors import UnbubbleError

if TYPE_CHECKING:
    from unbubble.api.analysis import audit, simulate
    from unbubble.api.compare import evaluate, score
    from unbubble.api.core import infer, run, suggest
    from unbubble.jobs.inputs.sources import Files

__all__ = [
    "Files",
    "UnbubbleError",
    "audit",
    "evaluate",
    "infer",
    "run",
    "score",
    "simulate",
    "suggest",
]

_HOMES = {
    "Files": "jobs.inputs.sources",
    **dict.fromkeys(["audit", "simulate"], "api.analysis"),
    **dict.fromkeys(["evaluate", "score"], "api.compare"),
    **dict.fromkeys(["infer", "run", "suggest"], "api.core"),
}


def __getattr__(name: str) -> Any:
    # The API is imported on first use, so that `unbubble --help` does not load numba.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"unbubble.{_HOMES[name]}"), name)
