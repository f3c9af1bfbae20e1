"""Turn whatever holds a graph into the one graph type, with the columns that settings name."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Union

from unbubble.connector.builder import Schema
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.jobs.inputs.pairs import load_pairs
from unbubble.settings import Settings
from unbubble.settings.config import Config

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
    _refuse_unread(source, settings, attributes)
    if isinstance(source, Graph):
        protected, properties = (
            tuple(map(source.attribute, names))
            for names in (settings.protected, settings.properties)
        )
        return replace(source, protected=protected, properties=properties)
    named = asdict(Schema.of(settings))
    if isinstance(source, Files):
        from unbubble.connector.files.reader import read_graph

        exclude = Path(source.exclude) if source.exclude else None
        nodes, edges = Path(source.nodes), Path(source.edges)
        return read_graph(nodes, edges, exclude, **named)
    from unbubble.connector.memory import from_matrix, from_networkx

    if hasattr(source, "is_directed"):
        return from_networkx(source, **named)
    return from_matrix(source, attributes or {}, **named)


def load_job(
    config: Config, name: str | None, changes: Mapping[str, Any], exclude: Path | None = None
) -> tuple[Graph, Settings]:
    """Read a job's graph from Neo4j, with some of its settings changed. Nothing is written.

    The pairs in the file `exclude` join those that the job excludes.
    """
    from unbubble.connector.neo4j.database import Database
    from unbubble.connector.neo4j.preflight import preflight
    from unbubble.connector.neo4j.reader import read_graph

    name, job = config.one(name)
    job = job.changed(changes)
    _refuse_idle_options(job, changes)
    with Database(config.neo4j) as database:
        preflight(database, job)
        graph = read_graph(database, name, job)
    if exclude:
        pairs = graph.excluded.joined(load_pairs(exclude, graph))
        graph = replace(graph, excluded=pairs.simple(directed=False))
    return graph, job


def _refuse_unread(source: GraphLike, settings: Settings, attributes: Columns | None) -> None:
    """Refuse what this kind of graph would ignore."""
    _refuse_idle_options(settings, settings.model_fields_set)
    is_directed = getattr(source, "is_directed", None)
    matrix = not (is_directed or isinstance(source, Graph | Files))
    if attributes is not None and not matrix:
        raise UnbubbleError(
            "`attributes` is for a matrix, and this graph has its own. Put the values on its nodes."
        )
    if matrix and settings.time:
        raise UnbubbleError("A matrix holds no times. Leave `time` out, or pass files or networkx.")
    if (
        is_directed
        and "directed" in settings.model_fields_set
        and settings.directed != is_directed()
    ):
        raise UnbubbleError(
            "`directed` contradicts the networkx graph's own kind. Leave it out, and convert the "
            "graph with to_directed() or to_undirected()."
        )


def _refuse_idle_options(settings: Settings, given: Container[str]) -> None:
    if "infer_options" in given and settings.infer_options and settings.infer == "off":
        raise UnbubbleError("`infer_options` has no effect with inference off. Set `infer` too.")
