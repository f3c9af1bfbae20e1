"""Neo4j Graph Data Science as a peer: its link prediction pipeline and its node similarity.

Needs Maven, and the Java that Maven runs on (17 or 21) on the path.
"""

import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock
from neo4j import Driver

from unbubble.connector.local_server.server import LocalServer
from unbubble.connector.local_server.settings import OLDEST
from unbubble.errors import UnbubbleError
from unbubble.graph import Graph
from unbubble.runtime.progress import step

POM = Path(__file__).with_name("pom.xml")
CACHE = POM.parents[1] / ".cache"
PAGE_CACHE = {"server.memory.pagecache.size": "4g"}
OPTIONS = {"concurrency": 2, "k": 10}

PROJECT = """CALL gds.graph.project('people', 'Person', {KNOWS: {orientation: 'UNDIRECTED'}},
    {readConcurrency: $concurrency})"""
PIPELINE = (
    PROJECT,
    "CALL gds.beta.pipeline.linkPrediction.create('links')",
    """CALL gds.beta.pipeline.linkPrediction.addNodeProperty('links', 'fastRP',
        {mutateProperty: 'embedding', embeddingDimension: 256, randomSeed: 0})""",
    """CALL gds.beta.pipeline.linkPrediction.addFeature('links', 'hadamard',
        {nodeProperties: ['embedding']})""",
    "CALL gds.beta.pipeline.linkPrediction.addLogisticRegression('links')",
    """CALL gds.beta.pipeline.linkPrediction.train('people', {pipeline: 'links', modelName: 'model',
        targetRelationshipType: 'KNOWS', randomSeed: 0, concurrency: $concurrency})""",
    """CALL gds.beta.pipeline.linkPrediction.predict.mutate('people', {modelName: 'model',
        mutateRelationshipType: 'PREDICTED', sampleRate: 0.5, topK: $k,
        concurrency: $concurrency})""",
    """CALL gds.graph.relationship.write('people', 'PREDICTED', 'probability',
        {concurrency: $concurrency})""",
)
SIMILARITY = """CALL gds.nodeSimilarity.mutate('people', {similarityMetric: 'JACCARD', topK: $k,
    mutateRelationshipType: 'SIMILAR', mutateProperty: 'score', concurrency: $concurrency})"""
PREDICTED = """MATCH (a:Person)-[r:PREDICTED]->(b)
    WITH a, b, max(r.probability) AS probability ORDER BY probability DESC, b.id
    RETURN a.id, collect(b.id)"""
CLEAR = (
    "CALL gds.graph.drop('people', false) YIELD graphName RETURN graphName",
    "CALL gds.pipeline.drop('links', false)",
    "CALL gds.model.drop('model', false)",
    "MATCH ()-[r:PREDICTED]->() CALL (r) { DELETE r } IN TRANSACTIONS",
)


@contextmanager
def gds_server(graph: Graph, heap: str = "4g") -> Iterator[LocalServer]:
    """Run a local Neo4j that has GDS and holds the graph."""
    java, maven = shutil.which("java"), shutil.which("mvn")
    if not (java and maven):
        raise UnbubbleError("The GDS benchmarks need java and mvn. Install Java 17 and Maven.")
    jars = _fetch(maven)
    server = LocalServer(
        OLDEST,
        heap=heap,
        settings={"dbms.security.procedures.unrestricted": "gds.*", **PAGE_CACHE},
        plugins=jars.glob("org.neo4j.gds.*"),
        java=Path(java),
        jars=jars,
    )
    with server.preload(graph):
        yield server


def pipeline(server: LocalServer) -> tuple[float, list[tuple[int | str, int | str]]]:
    """Return the seconds from projection to write, and the written pairs of keys.

    Each person's pairs come best first. GDS writes every prediction both ways, so a person can
    have more than ten: keep the first ten to compare with a top-10 list.
    """
    with server.driver() as driver:
        _run(driver, *CLEAR)
        seconds = _run(driver, *PIPELINE)
        lists = driver.execute_query(PREDICTED).records
    return seconds, [(source, target) for source, targets in lists for target in targets]


def clear(server: LocalServer) -> None:
    """Drop what the pipeline made."""
    with server.driver() as driver:
        _run(driver, *CLEAR)


def node_similarity(server: LocalServer) -> float:
    """Return the seconds that top-10 Jaccard takes in memory, without projection or write."""
    with server.driver() as driver:
        _run(driver, *CLEAR, PROJECT)
        return _run(driver, SIMILARITY)


def _run(driver: Driver, *statements: str) -> float:
    started = time.perf_counter()
    with driver.session(database="neo4j") as session:
        for statement in statements:
            list(session.run(statement, OPTIONS))
    return time.perf_counter() - started


def _fetch(maven: str) -> Path:
    jars = CACHE / "gds"
    CACHE.mkdir(exist_ok=True)
    with FileLock(CACHE / "gds.lock"):
        if not jars.is_dir():
            with step("Downloading GDS, once"), TemporaryDirectory(dir=CACHE) as scratch:
                draft = Path(scratch, "jars")
                command = [maven, "-q", "-B", "-f", str(POM), "dependency:copy-dependencies"]
                command += ["-DincludeScope=runtime", "-Dmdep.prependGroupId=true"]
                subprocess.run([*command, f"-DoutputDirectory={draft}"], check=True)
                draft.rename(jars)
    return jars
