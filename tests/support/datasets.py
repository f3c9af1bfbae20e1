"""The published graphs, from the folder that UNBUBBLE_DATA names."""

import os
from functools import cache
from pathlib import Path

import networkx as nx
import numpy as np
import polars as pl
import pytest

from unbubble.algorithms.predictors.base import Examples
from unbubble.graph import Edges, Graph
from unbubble.graph.attribute import Attribute

WHERE = (
    "Set UNBUBBLE_DATA to a folder of graphs. docs/research/data.md gives the layout and where "
    "each is published (Facebook100: arXiv:1102.2166; "
    "snap.stanford.edu/data; the FLIP authors' repository)"
)


def folder(name):
    """Return a data set's folder. Without it, skip the test; in CI, fail it."""
    root = os.environ.get("UNBUBBLE_DATA")
    if not root or not (Path(root) / name).is_dir():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No data set {name}. {WHERE}")
    return Path(root).resolve() / name


def files(name):
    """Return the paths of a data set's nodes and edges."""
    return tuple(next(folder(name).glob(f"{kind}.csv*")) for kind in ("nodes", "edges"))


def load(name, *protected, directed=False, numeric=(), properties=(), time=False):
    """Read a data set without the product's file reader."""
    nodes, edges = (pl.read_csv(path, infer_schema_length=None) for path in files(name))
    nodes = nodes.sort("id")
    ends = (nodes["id"].search_sorted(edges[end]).to_numpy() for end in ("source", "target"))
    timed = time and "timestamp" in edges

    def columns(names):
        return [Attribute.from_values(c, nodes[c].to_list(), numeric=c in numeric) for c in names]

    return Graph.build(
        nodes["id"].to_numpy(),
        Edges(*ends, times=edges["timestamp"].cast(float).to_numpy() if timed else None),
        directed=directed,
        protected=columns(protected),
        properties=columns(properties),
    )


@cache
def school(name):
    """Return the largest component of those who declared a gender, as the published studies do."""
    whole = load(name, "gender")
    (gender,) = whole.protected
    twin = nx.Graph(np.column_stack(whole.edges[:2]).tolist())
    twin.remove_nodes_from(np.flatnonzero(~gender.known))
    people = np.sort(list(max(nx.connected_components(twin), key=len)))
    ends = np.searchsorted(people, list(twin.edges(people.tolist())))
    return Graph.build(whole.keys[people], Edges(*ends.T), protected=[gender.take(people)])


def examples(name):
    """Return the links and non-links that a data set's authors test on, in the file's order."""
    u, v, label = pl.read_csv(folder(name) / "examples.csv").cast(pl.Int32).to_numpy().T.copy()
    return Examples(u, v, label == 1)
