"""People you may know, for Neo4j: accurate suggestions that reduce segregation."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from unbubble.algorithms.inference import make_model
    from unbubble.algorithms.simulation.synthetic import generate
    from unbubble.api.explain import explain
    from unbubble.api.graphs import audit, evaluate, infer, report, score, simulate, suggest
    from unbubble.api.jobs import check, clean, init, query, query_text, run, schedule, status
    from unbubble.errors import UnbubbleError
    from unbubble.jobs.inputs.sources import Files, JobGraph

_HOMES = {
    "algorithms.inference": ["make_model"],
    "algorithms.simulation.synthetic": ["generate"],
    "api.explain": ["explain"],
    "api.graphs": ["audit", "evaluate", "infer", "report", "score", "simulate", "suggest"],
    "api.jobs": ["check", "clean", "init", "query", "query_text", "run", "schedule", "status"],
    "errors": ["UnbubbleError"],
    "jobs.inputs.sources": ["Files", "JobGraph"],
}
__all__ = [
    "Files",
    "JobGraph",
    "UnbubbleError",
    "audit",
    "check",
    "clean",
    "evaluate",
    "explain",
    "generate",
    "infer",
    "init",
    "make_model",
    "query",
    "query_text",
    "report",
    "run",
    "schedule",
    "score",
    "simulate",
    "status",
    "suggest",
]


def __getattr__(name: str) -> Any:
    # The API is imported on first use, so that `unbubble --help` does not load numba.
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"unbubble.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
