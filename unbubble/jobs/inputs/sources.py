"""Turn whatever holds a graph into the one graph type, with the columns that settings name."""

import os
from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Any, NamedTuple, Union

from unbubble.connector.builder import Schema, Tables, build_graph
from unbubble.connector.table_like import TableLike, is_frame, is_table
from unbubble.errors import UnbubbleError
from unbubble.graph import Edges, Graph
from unbubble.jobs.inputs.pairs import load_pairs
from unbubble.runtime.progress import step
from unbubble.settings import Settings
from unbubble.settings.config import ConfigLike, Job, load_config
from unbubble.settings.declared import TASKS, Tabular, refuse, used_by
from unbubble.settings.kinds import settings_of
from unbubble.settings.validation import validated

if TYPE_CHECKING:
    import networkx as nx
    from neo4j import Driver
    from scipy.sparse import sparray, spmatrix

    from unbubble.connector.neo4j.database import Database


class Files(NamedTuple):
    """A graph in files or data frames: `id,...`, `source,target` and any pairs never to suggest.

    With None for `nodes`, the people are those who have a link, a signal or a membership.
    """

    nodes: TableLike | None
    edges: TableLike
    exclude: TableLike | None = None


class JobGraph(NamedTuple):
    """A job's graph in Neo4j, and optionally a file or frame of more pairs never to suggest."""

    config: ConfigLike
    job: str | None = None
    exclude: TableLike | None = None
    driver: "Driver | None" = None

    def connect(self) -> tuple["Database", str, Job]:
        from unbubble.connector.neo4j.database import Database

        config = load_config(self.config)
        name, job = config.one(self.job)
        return Database(config.neo4j, self.driver), name, job

    def read(self, changes: Mapping[str, Any]) -> tuple[Graph, Settings]:
        """Return the graph, and the job's settings with these changes."""
        from unbubble.connector.neo4j.preflight import preflight
        from unbubble.connector.neo4j.reader import read_graph

        database, name, job = self.connect()
        with database:
            job = job.changed(changes)
            _refuse_idle_options(job, changes)
            preflight(database, job)
            graph = read_graph(database, name, job)
        if self.exclude is not None:
            pairs = graph.excluded.joined(load_pairs(self.exclude, graph))
            graph = replace(graph, excluded=pairs.simple(directed=False))
        return graph, job

    def published(self, graph: Graph) -> Edges | None:
        """Return the job's standing suggestions among the graph's people, if it has any."""
        from unbubble.connector.neo4j.standing_lists import read_standing_lists

        database, name, job = self.connect()
        with database, step("Reading the stored suggestions"):
            pairs = Edges(*read_standing_lists(database, name, job, graph.keys).pairs[:2])
        return pairs if pairs.size else None


GraphLike = Union[Graph, Files, JobGraph, TableLike, tuple, "nx.Graph", "sparray", "spmatrix"]
Columns = Mapping[str, Sequence[Any]]
_EVIDENCE = {"signals", "memberships"}


def open_graph(
    task: str, source: GraphLike, attributes: Columns | None, options: Mapping[str, Any]
) -> tuple[Graph, Settings]:
    """Return the graph and the settings for one of `TASKS`. Options override a job's own."""
    tabular = {setting.name for setting in settings_of(Tabular)}
    used = {setting.name for setting in used_by(task)}
    refuse((options.keys() & {*Settings.model_fields, *tabular}) - used, task)
    if isinstance(source, JobGraph):
        refuse(
            (options.keys() & tabular) | (set() if attributes is None else {"attributes"}), "a job"
        )
        graph, job = source.read(options)
        _require_protected(task, job.protected)
        return graph, job
    _require_protected(task, options.get("protected"))
    tables = {name: options[name] for name in tabular if options.get(name) is not None}
    settings = validated(Settings, {n: v for n, v in options.items() if n not in tabular})
    # A task that has no use for time must not stumble over a time column.
    reading = settings if "time" in used else settings.model_copy(update={"time": "off"})
    graph = load(source, reading, attributes, **tables)
    if not graph.secret and (secret := os.environ.get("UNBUBBLE_SECRET")):
        graph = replace(graph, secret=secret)
    return graph, settings


def _require_protected(task: str, protected: object) -> None:
    if not protected and (task == "simulate" or "predicting" not in TASKS[task]):
        raise UnbubbleError(
            f"No protected attribute was named, and {task} needs one. Pass --protected COLUMN, or "
            "`protected` in Python."
        )


def load(
    source: GraphLike, settings: Settings, attributes: Columns | None = None, **tables: Any
) -> Graph:
    """Return the graph. A matrix has no columns of its own, and takes them from `attributes`.

    `tables` are those of the `Tabular` settings that were given.
    """
    source = as_files(source, attributes) or source
    _refuse_unread(source, settings, attributes, tables)
    if isinstance(source, Graph):
        protected, properties = (
            tuple(map(source.attribute, names))
            for names in (settings.protected, settings.properties)
        )
        if settings.time == "off":
            source = replace(source, edges=source.edges._replace(times=None), events=None)
        return replace(source, properties=properties).protecting(protected)
    named = asdict(Schema.of(settings))
    if isinstance(source, Files):
        from unbubble.connector.files.reader import read_graph

        return read_graph(source.nodes, source.edges, source.exclude, **named, **tables)
    from unbubble.connector.memory import from_matrix, from_networkx

    def build(fetched: Tables, schema: Schema) -> Graph:
        from unbubble.connector.files.reader import with_evidence

        evidence = tables.keys() & _EVIDENCE
        return build_graph(
            with_evidence(fetched, schema, **tables) if evidence else fetched, schema
        )

    if hasattr(source, "is_directed"):
        return from_networkx(source, build, **named)
    columns: Any = {} if attributes is None else attributes
    if is_frame(columns):
        columns = {name: columns[name].to_list() for name in columns.columns}
    return from_matrix(source, columns, build, **named)


def as_files(source: Any, attributes: Columns | None) -> Files | None:
    """Return the tables that a source stands for: `Files`, (nodes, edges), or edges alone.

    A frame that comes with `attributes` is an adjacency matrix.
    """
    if isinstance(source, Files):
        return source
    if isinstance(source, tuple) and len(source) in (2, 3) and is_table(source[1]):
        return Files(*source)
    if is_table(source) and (attributes is None or not is_frame(source)):
        return Files(None, source)
    return None


def _refuse_unread(
    source: GraphLike, settings: Settings, attributes: Columns | None, tables: Mapping[str, Any]
) -> None:
    """Refuse what this kind of graph would ignore."""
    if not isinstance(source, Files):
        refuse(tables.keys() & {"id_column"}, "a graph that has its own keys")
    if isinstance(source, Graph):
        rules = {
            name for name in ("within", "suggestable", "recipients") if getattr(settings, name)
        }
        refuse(rules | (tables.keys() & _EVIDENCE), "a graph that is built already")
    _refuse_idle_options(settings, settings.model_fields_set)
    is_directed = getattr(source, "is_directed", None)
    matrix = not (is_directed or isinstance(source, Graph | Files))
    if attributes is not None and not matrix:
        raise UnbubbleError(
            "`attributes` is for a matrix, and this graph has its own. Put the values on its nodes."
        )
    if matrix and settings.time not in (None, "off"):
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
