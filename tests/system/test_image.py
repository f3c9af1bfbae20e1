"""Jobs run from what the Dockerfile's steps make, as a user who can write to none of it."""

import os
import platform
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.conftest import on_one_server
from tests.support.image import Image, build
from tests.support.neo import assert_whole
from tests.support.operating import wait_for
from unbubble.algorithms.simulation.synthetic import generate
from unbubble.cypher.pack import find_query

pytestmark = on_one_server
GRAPH = generate(400, undeclared=0.2, seed=1)
EVERYTHING = {
    "time": "at",
    "signals": ["MESSAGED"],
    "memberships": ["MEMBER_OF"],
    "within": ["tenant"],
    "suggestable": "findable",
    "infer": "decoupled",
    "holdout": 0.1,
    "control": 0.1,
}
APPLICATION = """
MATCH (a:Person) SET a.tenant = a.id % 10 = 0, a.findable = a.id % 9 > 0
MERGE (c:Club {name: a.city * 100 + toInteger(a.age)}) CREATE (a)-[:MEMBER_OF]->(c)
WITH a MATCH (a)-[r:KNOWS]->(b) SET r.at = 1700000000 + (a.id * 7919 + b.id * 104729) % 1000003
WITH a, r, b WHERE r.at % 2 = 0 CREATE (a)-[:MESSAGED {at: r.at - 200000}]->(b)
"""
REFRESHED = "MATCH ()-[s:SUGGESTED]->() RETURN count(s.refreshed_at)"
UNLINK = "MATCH (a:Person)-[r:KNOWS]->() WHERE a.id % 100 = 0 DELETE r"


@pytest.fixture(scope="module")
def image():
    with TemporaryDirectory() as scratch:
        if not (folder := os.environ.get("UNBUBBLE_IMAGE")):
            build(Path(folder := scratch))
        yield Image(Path(folder))


@pytest.fixture
def run(image, neo):
    """Load a graph. Return a function that runs a job, and names the kernels that it compiled."""
    neo.load(GRAPH)
    neo.query(APPLICATION)
    with TemporaryDirectory(dir=image.root / "tmp") as name:
        folder = Path(name)
        folder.chmod(0o777)

        def run(command=None, env=(), until=None, **settings):
            config = folder / "config.toml"
            config.write_text(neo.config(**settings).read_text())
            config.chmod(0o644)
            given = {
                "NEO4J_PASSWORD": neo.server.password,
                "UNBUBBLE_CONFIG": str(config),
                "NUMBA_CACHE_DIR": name,
                **dict(env),
            }
            with image.start(command or [*image.config["ENTRYPOINT"], "run"], given) as process:
                try:
                    if until:
                        wait_for(until)
                        process.terminate()
                    said = process.communicate(timeout=600)[0]
                finally:
                    process.kill()
            assert process.returncode == 0, said
            return sorted(file.name for file in folder.rglob("*.nbi"))

        yield run


@pytest.mark.parametrize("settings", [{}, EVERYTHING], ids=["bare", "with everything"])
def test_two_nights_and_a_refresh_of_the_default_job_compile_nothing(run, image, neo, settings):
    assert run(predictor="learned", **settings) == []
    assert_whole(neo.lists())
    neo.query(UNLINK)
    assert run(predictor="learned", **settings) == []
    assert [record["fitted"] for record in neo.runs()] == [True, False]

    neo.query(find_query("refresh").text, job="friends", id=min(neo.lists()))
    scheduler = [*image.config["ENTRYPOINT"], *image.config["CMD"]]
    assert run(scheduler, until=lambda: neo.value(REFRESHED), predictor="learned", **settings) == []


def test_a_job_and_the_health_check_with_nowhere_to_write(run, image, neo):
    closed = {"NUMBA_CACHE_DIR": image.config["ENV"]["NUMBA_CACHE_DIR"]}
    for folder in (image.home, image.root / "opt/unbubble/lib"):
        with image.start(["touch", folder / "file"], {}) as process:
            assert process.wait()
    # The image has no kernels for this method.
    run(env=closed, infer="auto")
    assert_whole(neo.lists())
    run(image.config["HEALTHCHECK"], env=closed, infer="auto")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other images suit every processor")
def test_an_older_processor_compiles_for_itself(run):
    code = (
        "import numpy as np; from unbubble.graph import Edges; ends = np.int32([[0], [1]]); "
        "assert list(Edges(*ends).rows(2, directed=False).indices) == [1, 0]"
    )
    assert run(["python", "-c", code]) == []
    assert run(["python", "-c", code], {"NUMBA_CPU_NAME": "generic"}) != []
