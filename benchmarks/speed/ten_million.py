"""The plain predictors on files, from one million people to ten million. It needs 10 GB."""

from collections.abc import Iterator

from benchmarks.harness import Row
from benchmarks.speed.files import on_files
from benchmarks.speed.graphs import generated_files
from benchmarks.speed.scaling import grown, growth
from unbubble.algorithms.predictors.learned import Learned

PEOPLE = 10_000_000


def measure() -> Iterator[Row]:
    words = "suggest --predictor resource-allocation"
    small, large = (on_files(generated_files(n), words) for n in (PEOPLE // 10, PEOPLE))
    yield grown(f"`{words}`, {PEOPLE:,} people", small, large)
    for predictor in Learned.alternatives:
        yield growth(predictor, PEOPLE, hub=False)
