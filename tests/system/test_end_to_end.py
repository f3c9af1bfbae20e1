"""The product as a new user meets it: installed from a wheel, the demo, real data and the docs."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.conftest import on_one_server
from tests.support import datasets
from tests.support.neo import assert_whole

ROOT = Path(__file__).parents[2]


def test_the_demo_runs_and_ignores_other_databases():
    elsewhere = {"NEO4J_PASSWORD": "not the demo's", "UNBUBBLE_CONFIG": "missing.toml"}
    done = subprocess.run(
        [sys.executable, "-m", "unbubble", "demo", "--people", "600"],
        env=os.environ | elsewhere,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert len(re.findall(r"^  1\. person \d+ ", done.stdout, re.MULTILINE)) == 3
    assert "Accepted modred is" in done.stdout
    assert "with decoupled" in done.stdout
    # The write drops any pair that the rules forbid, so none was made.
    assert "Made 6,000 suggestions" in done.stdout and " 6,000 written" in done.stderr


@on_one_server
def test_the_default_job_on_a_real_school(neo):
    graph = datasets.load("amherst41", "gender")
    neo.load(graph)
    neo.config(predictor="learned")
    done = neo.cli("run")
    assert done.returncode == 0, done.stderr
    lists = neo.lists()
    assert_whole(lists)
    assert len(lists) == graph.n
    query = re.search(r"```cypher\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    assert [row["id"] for row in neo.query(query, id=7)] == [row["target"] for row in lists[7]]
    (run,) = neo.runs()
    assert run["q_before"] == pytest.approx(0.0298, abs=1e-4)
    assert run["accepted_modred_high"] > 1


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    uv = shutil.which("uv", path=Path(sys.executable).parent)
    subprocess.run([uv, "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())
    files = (path for path in (ROOT / "unbubble").rglob("*") if path.is_file())
    assert {p.relative_to(ROOT).as_posix() for p in files if "__pycache__" not in p.parts} <= packed
