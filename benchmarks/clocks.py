"""What a messy clock costs: python -m benchmarks.clocks [GRAPH ...]

The newest tenth of the links are hidden, and the times of the rest are spoilt in one way at a time.
Each cell is the hits at default settings with fairness off, as a multiple of the clean graph's.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import polars as pl

import unbubble
from benchmarks.datasets import load
from benchmarks.harness import print_markdown
from benchmarks.holdout import Hidden
from unbubble.graph import Edges


def spoilt(events: Edges, n: int) -> Iterator[tuple[str, Edges]]:
    rng, times = np.random.default_rng(0), events.times
    some, oldest = rng.random(events.size) < 0.1, times <= np.quantile(times, 0.4)
    cohort = n + rng.integers(events.size // 200, size=(2, events.size // 19))
    late = times[-1] + 1 + np.arange(cohort.shape[1])
    yield "Clean", events
    joined = events.joined(Edges(*cohort))._replace(times=np.append(times, late))
    yield "The newest 5% are a new cohort", joined
    for fault, rows, value in (
        ("The oldest 40% share one time", oldest, times[oldest][-1]),
        ("A random 10% share the newest time", some, times[-1] + 60),
        ("10% have no time", some, np.nan),
        ("10% lie in the future", some, 4102444800),
        ("10% lie in 1970", some, 0),
        ("10% are in milliseconds", some, times * 1000),
    ):
        yield fault, events._replace(times=np.where(rows, value, times))


def hits(name: str) -> dict[str, int]:
    hidden, found = Hidden(load(name, time="timestamp")), {}
    n = hidden.graph.n
    for fault, rows in spoilt(hidden.graph.events, n):
        edges = pl.DataFrame({"source": rows.sources, "target": rows.targets, "time": rows.times})
        table = unbubble.suggest(edges.fill_nan(None), fairness="off").suggestions.table()
        old = (table["source"] < n) & (table["target"] < n)
        found[fault] = hidden.links.contains(table["source"][old], table["target"][old]).sum()
    return found


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=["bitcoin-otc", "collegemsg", "mathoverflow"])
    graphs = parser.parse_args().graphs
    found = list(map(hits, graphs))
    rows = [[fault, *(f"{one[fault] / one['Clean']:.2f}" for one in found)] for fault in found[0]]
    print_markdown([["Times", *graphs], ["Hits", *(f"{f['Clean']:,}" for f in found)], *rows[1:]])
