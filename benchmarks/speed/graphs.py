"""Generated graphs on disk. Large ones take minutes to make, so they are kept."""

from hashlib import sha256
from pathlib import Path

import numpy as np
import polars as pl

from unbubble.algorithms.simulation import synthetic
from unbubble.connector.files.reader import read_graph
from unbubble.connector.neo4j.database import Database
from unbubble.graph import Edges, Graph

_RECIPE = sha256(Path(synthetic.__file__).read_bytes()).hexdigest()[:8]
CACHE = Path(__file__).parents[1] / ".cache" / f"graphs-{_RECIPE}"


def generated_files(n: int, *, hub: bool = False) -> tuple[Path, Path]:
    """Return the nodes and edges of n people, with 30% undeclared. A hub knows all the others."""
    nodes, edges = (CACHE / f"{n}{'-hub' * hub}-{kind}.csv" for kind in ("nodes", "edges"))
    if not nodes.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        graph = synthetic.generate(n, undeclared=0.3, lean=0.08)
        links = graph.edges.joined(
            Edges(np.zeros(n * hub, np.int32), np.arange(n * hub, dtype="i4"))
        )
        pl.DataFrame({"source": links.sources, "target": links.targets}).write_csv(edges)
        gender = pl.Series(graph.protected[0].codes).replace(-1, None)
        pl.DataFrame({"id": graph.keys, "gender": gender}).write_csv(nodes)
    return nodes, edges


def generated(n: int, *, hub: bool = False) -> Graph:
    return read_graph(*generated_files(n, hub=hub), protected=["gender"])


def without(graph: Graph, share: float, seed: int) -> Graph:
    return graph.with_edges(
        graph.edges.take(np.random.default_rng(seed).random(graph.edges.size) >= share)
    )


def add_links(database: Database, keys: np.ndarray, links: Edges) -> None:
    """Store more links, as an application would between two runs."""
    times = [None] * links.size if links.times is None else links.times.tolist()
    rows = list(zip(keys[links.sources].tolist(), keys[links.targets].tolist(), times, strict=True))
    for at in range(0, len(rows), 10_000):
        database.write(
            "UNWIND $rows AS row MATCH (a:Person {id: row[0]}) MATCH (b:Person {id: row[1]}) "
            "CREATE (a)-[:KNOWS {time: row[2]}]->(b)",
            rows=rows[at : at + 10_000],
        )
