"""What ten times the edges cost each method, with and without a hub that knows everyone.

Each measurement is a process of its own. It times fitting and everyone's top 10, or inference with
its calibration, once the kernels are loaded. Memory is the process's peak, reading included.
"""

import sys
import time
from collections.abc import Iterator

from benchmarks.harness import Finished, Row, timed
from benchmarks.speed.graphs import generated, generated_files
from unbubble.algorithms.inference import METHODS
from unbubble.algorithms.inference.calibrated import infer
from unbubble.algorithms.lists.candidates import Quota
from unbubble.algorithms.predictors import PREDICTORS, TIMED_PREDICTORS, make_predictor
from unbubble.graph import Graph

LARGE = {"deepwalk": 30_000, "flip": 30_000}


def measure() -> Iterator[Row]:
    for method in [*(name for name in PREDICTORS if name not in TIMED_PREDICTORS), *METHODS]:
        for hub in (False, True):
            yield growth(method, LARGE.get(method, 1_000_000), hub)


def growth(method: str, n: int, hub: bool) -> Row:
    small, large = (cost(method, size, hub) for size in (n // 10, n))
    return grown(f"{method}, {n:,} people{' and a hub' * hub}", small, large)


def grown(work: str, small: Finished, large: Finished) -> Row:
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    note = f"{time:.1f}x the time, {memory:.1f}x the memory ({large.megabytes:,.0f} MB)"
    return Row(work, "", large.seconds, None, "13x, 11x", note)


def cost(method: str, n: int, hub: bool) -> Finished:
    """Return the best of five runs, or of as many as begin within fifteen seconds of work."""
    generated_files(n, hub=hub)
    runs = []
    while len(runs) < 5 and sum(run.seconds for run in runs) < 15:
        done = timed([sys.executable, "-m", __spec__.name, method, n, int(hub)])
        runs.append(done._replace(seconds=float(done.log.split()[-1])))
    return min(runs)


def work(method: str, graph: Graph) -> None:
    if method in METHODS:
        infer(graph, graph.protected[0], method)
    else:
        make_predictor(method).fit(graph).candidates(Quota.top(10))


if __name__ == "__main__":
    name, people, with_hub = sys.argv[1:]
    work(name, generated(200))
    loaded = generated(int(people), hub=with_hub == "1")
    started = time.perf_counter()
    work(name, loaded)
    print(time.perf_counter() - started, file=sys.stderr)
