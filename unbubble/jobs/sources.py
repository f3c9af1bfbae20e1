"""Turn whatever holds a graph into the one graph type, with the columns that settings name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Union

from unbubble.config import Config
from unbubble.errors import UnbubbleError, near_match
from unbubble.graph import Graph
from unbubble.settings import Settings

if TYPE_CHECKING:
    import networkx as nx
    from scipy.sparse import sparray, spmatrix


class Files(NamedTuple):
    """A graph in CSV files: `id,...` and `source,target`, and optionally pairs never to suggest."""

    nodes: Path | str
    edges: Path | str
    exclude: Path | str | None = None


GraphLike = Union[Graph, Files, "nx.Graph", "sparray", "spmatrix"]
Columns = Mapping[str, Sequence[Any]]


def load(source: GraphLike, settings: Settings, attributes: Columns | None = None) -> Graph:
    """Return the graph. A matrix has no columns of its own, and takes them from `attributes`."""
    if isinstance(source, Graph):
        protected, properties = (
            tuple(map(source.attribute, names))
            for names in (settings.protected, settings.properties)
        )
        return replace(source, protected=protected, properties=properties)
    shared = settings.model_dump(include={"numeric", "declined"})
    named = shared | settings.model_dump(include={"protected", "properties", "weight", "time"})
    if isinstance(source, Files):
        from unbubble.connector.files import read_graph

        exclude = Path(source.exclude) if source.exclude else None
        nodes, edges = Path(source.nodes), Path(source.edges)
        return read_graph(nodes, edges, exclude=exclude, directed=settings.directed, **named)
    from unbubble.connector.memory import from_matrix, from_networkx

    if hasattr(source, "is_directed"):
        return from_networkx(source, **named)
    return from_matrix(
        source,
        protected=_chosen(attributes or {}, settings.protected),
        properties=_chosen(attributes or {}, settings.properties),
        directed=settings.directed,
        weighted=settings.weight is not None,
        **shared,
    )


def load_job(
    config: Config, name: str | None, changes: Mapping[str, Any]
) -> tuple[Graph, Settings]:
    """Read a job's graph from Neo4j, with some of its settings changed. Nothing is written."""
    from unbubble.connector.database import Database
    from unbubble.connector.preflight import preflight
    from unbubble.connector.reader import read_graph

    name, job = config.one(name)
    job = job.changed(changes)
    with Database(config.neo4j) as database:
        preflight(database, job)
        return read_graph(database, name, job), job


def _chosen(attributes: Columns, names: list[str]) -> Columns:
    for name in names:
        if name not in attributes:
            raise UnbubbleError(
                f"A matrix needs attributes={{{name!r}: a value for each row}}. "
                + near_match(name, attributes)
            )
    return {name: attributes[name] for name in names}
