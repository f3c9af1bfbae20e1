"""What `time` costs `learned`, from process start, and how that grows with the events."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.datasets import files
from benchmarks.harness import Row, unbubble
from benchmarks.speed.graphs import generated_files

_OFF = ["--time", "off"]


def measure() -> Iterator[Row]:
    for name in ("collegemsg", "facebook-wosn"):
        edges = files(name)[1]
        # The first run of the first graph may compile.
        repeats = 2 if name == "collegemsg" else 1
        timed, untimed = (min(seconds(edges, *o) for _ in range(repeats)) for o in ([], _OFF))
        yield _against_untimed(name, timed, untimed)
    with TemporaryDirectory() as scratch:
        small, large = (with_times(n, Path(scratch)) for n in (20_000, 200_000))
        few, many = seconds(small), seconds(large)
        yield _against_untimed("200,000 generated people", many, seconds(large, *_OFF))
    yield Row("The same", "A tenth of the events", many, few, "13x the time", f"{many / few:.1f}x")


def _against_untimed(name: str, timed: float, untimed: float) -> Row:
    note = f"{timed / untimed:.1f}x the time"
    return Row(f"`suggest` with time, {name}", "`--time off`", timed, untimed, "0.5x", note)


def seconds(edges: Path, *options: str) -> float:
    with TemporaryDirectory() as scratch:
        words = ["suggest", "--edges", edges, "--fairness", "off", "--out", f"{scratch}/out.csv"]
        return unbubble(*words, *options).seconds


def with_times(n: int, folder: Path) -> Path:
    links = pl.read_csv(generated_files(n)[1])
    times = np.random.default_rng(0).permutation(len(links))
    links.with_columns(time=times).write_csv(path := folder / f"{n}.csv")
    return path
