"""The protected values as a run works with them: checked, and filled in if asked."""

from dataclasses import replace

from unbubble.graph import Graph
from unbubble.graph.attribute.checks import require_usable
from unbubble.runtime.progress import step
from unbubble.settings import Settings


def infer_groups(graph: Graph, settings: Settings) -> tuple[Graph, list[str]]:
    """Return the graph with inferred values, if the settings ask, and a note on each attribute."""
    for attribute in graph.protected:
        require_usable(attribute, mixing=settings.mixes)
    if settings.infer == "off":
        return graph, []
    with step("Inferring undeclared values"):
        return inferred(graph, settings)


def inferred(graph: Graph, settings: Settings) -> tuple[Graph, list[str]]:
    from unbubble.algorithms.inference.calibrated import infer

    found = [
        infer(graph, a.declared_only(), settings.infer, settings.seed, **settings.infer_options)
        for a in graph.protected
    ]
    return replace(graph, protected=tuple(f.attribute for f in found)), [f.note for f in found]
