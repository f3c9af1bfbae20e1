"""What the first `suggest` takes beyond the second, with an empty cache of kernels.

To compare with another version, set UNBUBBLE_EARLIER to a checkout of it.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.datasets import files
from benchmarks.harness import Row, unbubble


def measure() -> Iterator[Row]:
    earlier = os.environ.get("UNBUBBLE_EARLIER")
    for work, name, options in (
        ("Compiling at first use", "reed98", ["--protected", "gender"]),
        ("The same with time", "collegemsg", ["--fairness", "off"]),
    ):
        ours = compiling(Path(__file__).parents[2], name, options)
        peer = compiling(Path(earlier), name, options) if earlier and name == "reed98" else None
        yield Row(work, "An earlier version" if peer else "", ours, peer, "2x")


def compiling(checkout: Path, name: str, options: list[str]) -> float:
    nodes, edges = files(name)
    with TemporaryDirectory() as scratch:
        env = {"NUMBA_CACHE_DIR": scratch, "PYTHONPATH": str(checkout), "PYTHONSAFEPATH": "1"}
        words = ["suggest", "--nodes", nodes, "--edges", edges, "--out", f"{scratch}/out.csv"]
        first, second = (unbubble(*words, *options, env=env).seconds for _ in range(2))
    return first - second
