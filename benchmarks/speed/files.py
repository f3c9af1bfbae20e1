"""Whole commands on files, from process start, with the kernels already compiled."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.datasets import files
from benchmarks.harness import Finished, Row, unbubble
from benchmarks.speed.graphs import generated_files


def measure() -> Iterator[Row]:
    yield Row("`--help`", "", min(unbubble("--help").seconds for _ in range(5)), None, "0.3 s")
    yield command("1,000 generated people", generated_files(1000), "suggest", target="3 s")
    yield command("reed98", files("reed98"), "suggest", target="3 s")
    cornell = files("cornell5")
    for words in ("suggest", "suggest --predictor resource-allocation", "infer", "audit", "report"):
        yield command("cornell5", cornell, words, repeats=2)


def command(
    name: str, graph: tuple[Path, Path], words: str, target: str = "", repeats: int = 3
) -> Row:
    best = min(on_files(graph, words) for _ in range(repeats))
    return Row(f"`{words}`, {name}", "", best.seconds, None, target, f"{best.megabytes:,.0f} MB")


def on_files(graph: tuple[Path, Path], words: str) -> Finished:
    with TemporaryDirectory() as scratch:
        verb = words.split()[0]
        options = ["--attribute" if verb == "infer" else "--protected", "gender"]
        if verb != "audit":
            options += ["--out", f"{scratch}/out.{'html' if verb == 'report' else 'csv'}"]
        return unbubble(*words.split(), *options, "--nodes", graph[0], "--edges", graph[1])
