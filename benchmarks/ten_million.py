"""A whole `suggest` on ten million people and a hundred million edges. It needs about 20 GB."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.files import command
from benchmarks.graphs import generated_files
from benchmarks.harness import Row


def measure(data: Path) -> Iterator[Row]:
    words = "suggest --predictor resource-allocation"
    yield command("10M people", generated_files(10_000_000), words, repeats=1)
