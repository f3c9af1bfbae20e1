"""Jobs run from what the Dockerfile's steps make, as a user who can write to none of it."""

import os
import platform
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from tests.conftest import on_one_server
from tests.support.image import Image, build
from tests.support.neo import assert_whole
from unbubble.algorithms.simulation.synthetic import generate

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

        def run(command=None, env=(), **settings):
            config = folder / "config.toml"
            config.write_text(neo.config(**settings).read_text())
            config.chmod(0o644)
            given = {
                "NEO4J_PASSWORD": neo.server.password,
                "UNBUBBLE_CONFIG": str(config),
                "NUMBA_CACHE_DIR": name,
                **dict(env),
            }
            done = image.run(command or [*image.config["ENTRYPOINT"], "run"], given)
            assert done.returncode == 0, done.stderr
            return sorted(file.name for file in folder.rglob("*.nbi"))

        yield run


@pytest.mark.parametrize("settings", [{}, EVERYTHING], ids=["bare", "with everything"])
def test_two_nights_of_the_default_job_compile_nothing(run, neo, settings):
    assert run(predictor="learned", **settings) == []
    assert_whole(neo.lists())
    neo.query(UNLINK)
    assert run(predictor="learned", **settings) == []
    assert [record["fitted"] for record in neo.runs()] == [True, False]


def test_a_job_and_the_health_check_with_nowhere_to_write(run, image, neo):
    closed = {"NUMBA_CACHE_DIR": image.config["ENV"]["NUMBA_CACHE_DIR"]}
    for folder in (image.home, image.root / "opt/unbubble/lib"):
        assert image.run(["touch", folder / "file"], {}).returncode
    # The image has no kernels for this method.
    run(env=closed, fairness="greedy")
    assert_whole(neo.lists())
    run(image.config["HEALTHCHECK"], env=closed, fairness="greedy")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other images suit every processor")
def test_an_older_processor_compiles_for_itself(run):
    code = (
        "import numpy as np; from unbubble.graph import Edges; ends = np.int32([[0], [1]]); "
        "assert list(Edges(*ends).rows(2, directed=False).indices) == [1, 0]"
    )
    assert run(["python", "-c", code]) == []
    assert run(["python", "-c", code], {"NUMBA_CPU_NAME": "generic"}) != []
