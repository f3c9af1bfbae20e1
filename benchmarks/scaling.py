"""What ten times the edges cost each method, with and without a hub that knows everyone.

Each measurement is a process of its own. It times fitting and everyone's top 10, or inference with
its calibration, once the kernels are loaded. Memory is the process's peak, reading included.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.graphs import generated, generated_files
from benchmarks.harness import Row, timed
from unbubble.algorithms.inference import METHODS
from unbubble.algorithms.inference.calibrated import infer
from unbubble.algorithms.predictors import PREDICTORS, make_predictor
from unbubble.algorithms.sieve import Sieve
from unbubble.graph import Graph

LARGE = {"deepwalk": 30_000, "flip": 10_000}


def measure(data: Path) -> Iterator[Row]:
    for method in [*PREDICTORS, *METHODS]:
        n = LARGE.get(method, 1_000_000)
        for hub in (False, True):
            (small, small_mb), (large, large_mb) = (
                cost(method, size, hub) for size in (n // 10, n)
            )
            note = f"{large / small:.1f}x the time, {large_mb / small_mb:.1f}x the memory"
            note += f" ({large_mb:,.0f} MB)"
            yield Row(
                f"{method}, {n:,} people{' and a hub' * hub}", "", large, None, "13x, 11x", note
            )


def cost(method: str, n: int, hub: bool) -> tuple[float, float]:
    generated_files(n, hub=hub)
    done = timed([sys.executable, "-m", __spec__.name, method, n, int(hub)])
    return float(done.log.split()[-1]), done.megabytes


def work(method: str, graph: Graph) -> None:
    if method in METHODS:
        infer(graph, graph.protected[0], method)
    else:
        make_predictor(method).fit(graph).candidates(Sieve.top(10))


if __name__ == "__main__":
    name, people, with_hub = sys.argv[1:]
    work(name, generated(200))
    loaded = generated(int(people), hub=with_hub == "1")
    started = time.perf_counter()
    work(name, loaded)
    print(time.perf_counter() - started, file=sys.stderr)
